"""Lets a visitor say which images it needs, so that the others are not decoded.

A visitor is the function in `ReadOptions.visitor`. The reader calls it with the `DebugView` of each image while the
image's bytes are still in memory, and keeps what it returns. That is how `debugaudit where` looks up an address.
"""

from abc import ABC, abstractmethod

from .view import DebugView


class SelectiveVisitor(ABC):
    """A visitor that needs the debug info of only a few images, such as those that define a certain kernel.

    It is still called for the other images, but with their `DebugView.symbol_summary`, which has no debug info.
    """

    @abstractmethod
    def applies_to(self, view: DebugView) -> bool:
        """Return whether the visitor needs this image's debug info. The test itself must not decode any."""

    @abstractmethod
    def __call__(self, view: DebugView) -> object:
        """Return the visitor's result for one image."""
