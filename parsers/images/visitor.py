"""An `ReadOptions.visitor` that concerns few of the images."""

from abc import ABC, abstractmethod

from .view import DebugView


class SelectiveVisitor(ABC):
    """Of an image that it does not concern, only the outline is read and put to it."""

    @abstractmethod
    def applies_to(self, view: DebugView) -> bool:
        """Must decode no debug info."""

    @abstractmethod
    def __call__(self, view: DebugView) -> object: ...
