"""An `Inquiry.question` that concerns few of the images."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from .view import DebugView


class SelectiveQuestion(ABC):
    """Of an image that it does not concern, only the outline is read and put to it."""

    def in_symbols(self) -> Sequence[str]:
        """If there are any, an image whose symbols have none of these texts need not be read at all."""
        return ()

    @abstractmethod
    def concerns(self, view: DebugView) -> bool:
        """Must decode no debug info."""

    @abstractmethod
    def __call__(self, view: DebugView) -> object: ...
