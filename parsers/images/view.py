"""What every image format tells of its debug info. A view decodes only what it is asked for, and holds the bytes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from operator import add
from typing import NamedTuple

from ..model import Defect, Image, Level, ScopeBytes, StaleDebugData, UnreachableReason, VariableCounts
from ..paths import joined
from ..privacy import Public, Symbol
from ..provenance import RecordedOptions


class DefinedFunction(NamedTuple):
    """A defined function."""

    name: str
    kernel: bool
    level: Level
    source: str | None = None  # of its translation unit
    stale: StaleDebugData | None = None  # the level and the rows are those of the code that was kept
    unreachable: UnreachableReason | None = None


def functions_at(level: Level, named: Iterable[tuple[str, bool]]) -> list[DefinedFunction]:
    """From each name, and whether it is a kernel. Twice as fast as a call for each, and PyTorch has 200,000."""
    rest = DefinedFunction("", False, level)[2:]
    return list(map(DefinedFunction._make, map(add, named, repeat(rest))))


class CompileUnit(NamedTuple):
    level: Level
    source: str | None = None
    folder: str | None = None
    producer: str | None = None
    recorded: RecordedOptions | None = None
    optimized: bool | None = None


class SourceFile(NamedTuple):
    """A file that the line info names. Not every one has a row."""

    path: str
    size: int = 0  # 0 where it is not recorded
    checksum: tuple[Public, Public] | None = None  # the algorithm as hashlib names it, and the digest in hexadecimal
    folder: str = ""  # of the unit


class LineTableRow(NamedTuple):
    """Where the code from `offset` to the next row comes from. Line 0 means from no source line."""

    offset: int  # from the function's start; 0 in IR, which has no addresses
    file: str
    line: int
    column: int = 0
    is_statement: bool = True
    ends_prologue: bool = False


class CodeExtent(NamedTuple):
    """Where a function's machine code lies. In a cubin, a kernel's includes the helpers that follow it."""

    section: int
    start: int
    size: int
    is_address: bool = False  # otherwise `start` counts from its section, which only the loader places


class Frame(NamedTuple):
    """A function, and the line in it. What is not recorded is None."""

    function: Symbol
    file: str | None = None
    line: int | None = None
    column: int | None = None


class InlineRange(NamedTuple):
    """Machine code with one chain of inlined calls, the innermost first."""

    offset: int  # from the function's start
    end: int
    frames: tuple[Frame, ...]
    is_whole: bool = True  # False where the calls are recorded wrongly, so that frames may be missing


class DebugView(ABC):
    """The defaults are those of an image without debug info."""

    @abstractmethod
    def facts(self) -> Image:
        """What holds for the image as a whole. `summarize` adds the levels."""

    @abstractmethod
    def functions(self) -> Sequence[DefinedFunction]: ...

    def function_names(self) -> Sequence[str]:
        """Where a format can, without reading any debug info."""
        return [function.name for function in self.functions()]

    def symbol_summary(self) -> "DebugView":
        """The image without its debug info, where that saves decoding it. Levels that it would take are `unknown`."""
        return self

    def debug_size(self) -> int:
        """Roughly how many bytes a full decoding takes in."""
        return 0

    def may_have_inlined(self, text: str) -> bool:
        """False if no inlined function can have this text in its name. It decodes nothing."""
        return True

    def marks_inlining_in_rows(self) -> bool:
        """Whether some of its line programs tell of inlined calls by themselves."""
        return False

    def has_addresses(self) -> bool:
        """Whether its code lies at addresses of its own, as in a linked code object."""
        return False

    def extent(self, function: DefinedFunction) -> CodeExtent | None:
        """None in IR, which has no addresses."""
        return None

    def units(self) -> Sequence[CompileUnit]:
        return ()

    def units_with_data(self) -> Sequence[CompileUnit]:
        """Return the units that describe variables or types, whether or not they own a function."""
        return [unit for unit in self.units() if unit.level is Level.FULL]

    def files(self) -> Sequence[SourceFile]:
        return ()

    def rows(self, function: DefinedFunction) -> Sequence[LineTableRow]:
        return ()

    def defining_file(self, function: DefinedFunction) -> str | None:
        """Return the file of the function's own lines. Its code may start with a call that was inlined."""
        files = list(dict.fromkeys(row.file for row in self.rows(function) if row.line))
        outermost = (stretch.frames[-1].file for stretch in self.scopes(function)) if len(files) > 1 else ()
        return next(filter(None, chain(outermost, files)), None)

    def last_lines(self, functions: Iterable[DefinedFunction]) -> dict[SourceFile, int]:
        """The files in which these functions have lines, each under its unit's folder, with the highest line.

        That may be 0 for a file with a size or a checksum, which show a change better.
        """
        last: dict[str, int] = {}
        for row in (row for function in functions for row in self.rows(function) if row.line):
            last[row.file] = max(row.line, last.get(row.file, 0))
        folders = {unit.folder or "" for unit in self.units()}
        folder = folders.pop() if len(folders) == 1 else ""
        lined = (file for file in self.files() if file.path in last)
        return {file._replace(path=joined(folder, file.path), folder=folder): last[file.path] for file in lined}

    def scopes(self, function: DefinedFunction) -> Sequence[InlineRange]:
        """In the order of their offsets. Code that no row describes has none."""
        return ()

    def line_coverage(self, function: DefinedFunction) -> float:
        """The share of the function's code that has a source line."""
        return 0.0

    def distinct_lines(self, function: DefinedFunction) -> int:
        return len({(row.file, row.line) for row in self.rows(function) if row.line})

    def variables(self, function: DefinedFunction) -> VariableCounts | None:
        """None where they are not described, or get their locations in a later step."""
        return None

    def scope_bytes(self, function: DefinedFunction) -> ScopeBytes | None:
        """None where `variables` is, and in IR."""
        return None

    def gone_variables(self, function: DefinedFunction) -> Sequence[str]:
        """The names of those that have a location nowhere."""
        return ()

    def defects(self) -> Iterable[Defect]:
        return ()


class FactsOnlyView(DebugView):
    """An image of which nothing more is to be learnt."""

    def __init__(self, facts: Image, functions: Sequence[DefinedFunction] = ()) -> None:
        self._facts, self._functions = facts, functions

    def facts(self) -> Image:
        return self._facts

    def functions(self) -> Sequence[DefinedFunction]:
        return self._functions

    def may_have_inlined(self, text: str) -> bool:
        return False
