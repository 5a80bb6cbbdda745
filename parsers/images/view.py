"""What every image format tells of its debug info. A view decodes only what it is asked for, and holds the bytes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..model import Defect, Image, Level, Stale, Unreachable, Variables
from ..provenance import Recorded


class Function(NamedTuple):
    """A defined function."""

    name: str
    kernel: bool
    level: Level
    source: str | None = None  # of its translation unit
    stale: Stale | None = None  # the level and the rows are those of the code that was kept
    unreachable: Unreachable | None = None


class CompileUnit(NamedTuple):
    level: Level
    source: str | None = None
    folder: str | None = None
    producer: str | None = None
    recorded: Recorded | None = None
    optimized: bool | None = None


class SourceFile(NamedTuple):
    """A file that the line info names. Not every one has a row."""

    path: str


class Row(NamedTuple):
    """Where the code from `offset` to the next row comes from. Line 0 means from no source line."""

    offset: int  # from the function's start; 0 in IR, which has no addresses
    file: str
    line: int
    column: int = 0
    is_statement: bool = True
    ends_prologue: bool = False


class DebugView(ABC):
    """The defaults are those of an image without debug info."""

    @abstractmethod
    def facts(self) -> Image:
        """What holds for the image as a whole. `summarize` adds the levels."""

    @abstractmethod
    def functions(self) -> Sequence[Function]: ...

    def units(self) -> Sequence[CompileUnit]:
        return ()

    def files(self) -> Sequence[SourceFile]:
        return ()

    def rows(self, function: Function) -> Sequence[Row]:
        return ()

    def line_coverage(self, function: Function) -> float:
        """The share of the function's code that has a source line."""
        return 0.0

    def variables(self, function: Function) -> Variables | None:
        """None where they are not described, or get their locations in a later step."""
        return None

    def gone_variables(self, function: Function) -> Sequence[str]:
        """The names of those that have a location nowhere."""
        return ()

    def defects(self) -> Iterable[Defect]:
        return ()


class BareView(DebugView):
    """An image of which nothing more is to be learnt."""

    def __init__(self, facts: Image, functions: Sequence[Function] = ()) -> None:
        self._facts, self._functions = facts, functions

    def facts(self) -> Image:
        return self._facts

    def functions(self) -> Sequence[Function]:
        return self._functions
