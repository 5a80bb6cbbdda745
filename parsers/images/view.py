"""Defines the interface that every image format implements. A view holds the image's bytes and decodes on demand."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, repeat
from operator import add
from typing import TYPE_CHECKING, NamedTuple

from ..model import Defect, Image, Level, ParameterCounts, ScopeBytes, StaleDebugData, UnreachableReason, VariableCounts
from ..paths import joined
from ..privacy import Public, Symbol
from ..provenance import RecordedOptions

if TYPE_CHECKING:
    from .debug_parts import DebugExtent
    from .machine_code import CodeReference, MachineCode, Resources


class DefinedFunction(NamedTuple):
    """A function that an image defines, with its debug level."""

    name: str
    kernel: bool
    level: Level
    source: str | None = None  # This is the main source of its translation unit.
    stale: StaleDebugData | None = None  # The level and the rows are still those of the code that was kept.
    unreachable: UnreachableReason | None = None


def functions_at(level: Level, named: Iterable[tuple[str, bool]]) -> list[DefinedFunction]:
    """Return functions of one level, from pairs of a name and whether it is a kernel.

    This is twice as fast as a constructor call for each, and PyTorch has 200,000 functions.
    """
    rest = DefinedFunction("", False, level)[2:]
    return list(map(DefinedFunction._make, map(add, named, repeat(rest))))


class CompileUnit(NamedTuple):
    """A compile unit, in the form that all image formats share."""

    level: Level
    source: str | None = None
    folder: str | None = None
    producer: str | None = None
    recorded: RecordedOptions | None = None
    optimized: bool | None = None


class SourceFile(NamedTuple):
    """A file that the line info names. Not every one has a row."""

    path: str
    size: int = 0  # This is 0 where it is not recorded.
    checksum: tuple[Public, Public] | None = None  # This is hashlib's name for the algorithm, and the hex digest.
    folder: str = ""  # This is the unit's compilation directory.


class LineTableRow(NamedTuple):
    """The source position of the code from `offset` to the next row. Line 0 means that there is none."""

    offset: int  # It counts from the function's start, and is 0 in IR, which has no addresses.
    file: str
    line: int
    column: int = 0
    is_statement: bool = True
    ends_prologue: bool = False


class CodeExtent(NamedTuple):
    """The position of a function's machine code. In a cubin, a kernel's extent includes the helpers that follow it."""

    section: int
    start: int
    size: int
    is_address: bool = False  # If False, `start` counts from its section, which only the loader places.


class Frame(NamedTuple):
    """One function in a chain of inlined calls, and the source position in it."""

    function: Symbol
    """The symbol of the function."""
    file: str | None = None
    """The source file, or None if it is not recorded."""
    line: int | None = None
    """The line, or None if it is not recorded. In an outer frame, it is the line of the inlined call."""
    column: int | None = None
    """The column, or None if it is not recorded."""


class InlineRange(NamedTuple):
    """A range of machine code with one chain of inlined calls, the innermost first."""

    offset: int  # It counts from the function's start.
    end: int
    frames: tuple[Frame, ...]
    is_whole: bool = True  # This is False where the calls are recorded wrongly, so that frames may be missing.


FileTest = Callable[[SourceFile], bool]


class DebugView(ABC):
    """The debug info of one image. The default methods describe an image that has none."""

    @abstractmethod
    def facts(self) -> Image:
        """Return what holds for the image as a whole. `summarize` adds the levels."""

    @abstractmethod
    def functions(self) -> Sequence[DefinedFunction]:
        """Return the functions that the image defines."""

    def function_names(self) -> Sequence[str]:
        """Return the names of the functions, without reading debug info if the format allows that."""
        return [function.name for function in self.functions()]

    def symbol_summary(self) -> "DebugView":
        """Return a view without the debug info, if that saves decoding it. Levels that depend on it are `unknown`."""
        return self

    def debug_size(self) -> int:
        """Return roughly how many bytes a full decoding reads."""
        return 0

    def debug_extents(self) -> "list[DebugExtent]":
        """Return where the debug data lies in the image, or nothing if it is spread among the code."""
        return []

    def may_have_inlined(self, text: str) -> bool:
        """Return False if no inlined function can have this text in its name. Nothing is decoded."""
        return True

    def marks_inlining_in_rows(self) -> bool:
        """Return whether a line program records inlined calls itself, by NVIDIA's extension."""
        return False

    def has_addresses(self) -> bool:
        """Return whether the code has been assigned addresses, as in a linked code object."""
        return False

    def extent(self, function: DefinedFunction) -> CodeExtent | None:
        """Return where the function's machine code lies, or None in IR, which has no addresses."""
        return None

    def padding_start(self, function: DefinedFunction) -> int | None:
        """Return the offset from the function at which only padding is left in its section, if there is any."""
        return None

    def machine_code(self, function: DefinedFunction) -> "MachineCode | None":
        """Return the code that holds the function, or None if this format's code cannot be compared between builds."""
        return None

    def references(self, function: DefinedFunction) -> "Sequence[CodeReference]":
        """Return what the function's `machine_code` refers to by a relocation or by a distance that is masked."""
        return ()

    def resources(self) -> "dict[str, Resources]":
        """Return the registers, stack and shared memory of each kernel, by name."""
        return {}

    def units(self) -> Sequence[CompileUnit]:
        """Return the compile units."""
        return ()

    def units_with_data(self) -> Sequence[CompileUnit]:
        """Return the units that describe variables or types, whether or not they own a function."""
        return [unit for unit in self.units() if unit.level is Level.FULL]

    def files(self) -> Sequence[SourceFile]:
        """Return the files that the line info names."""
        return ()

    def rows(self, function: DefinedFunction) -> Sequence[LineTableRow]:
        """Return the function's line table."""
        return ()

    def defining_file(self, function: DefinedFunction) -> str | None:
        """Return the file of the function's own lines. Its code may start with a call that was inlined."""
        files = list(dict.fromkeys(row.file for row in self.rows(function) if row.line))
        outermost = (inline_range.frames[-1].file for inline_range in self.scopes(function)) if len(files) > 1 else ()
        return next(filter(None, chain(outermost, files)), None)

    def lines_of(self, functions: Iterable[DefinedFunction]) -> Iterable[tuple[str, int]]:
        """Return the file and the line of these functions' rows, in any order and perhaps repeatedly."""
        return ((row.file, row.line) for function in functions for row in self.rows(function))

    def last_lines(self, functions: Iterable[DefinedFunction], needs_line: FileTest) -> dict[SourceFile, int]:
        """Return the highest line of these functions in each file, whose path is joined to its unit's folder.

        The line may be 0 for a file with a size or a checksum, which show a change better, unless `needs_line` is true
        of the file.
        """
        last: dict[str, int] = {}
        for path, line in self.lines_of(functions):
            if line:
                last[path] = max(line, last.get(path, 0))
        folders = {unit.folder or "" for unit in self.units()}
        folder = folders.pop() if len(folders) == 1 else ""
        with_lines = (file for file in self.files() if file.path in last)
        return {file._replace(path=joined(folder, file.path), folder=folder): last[file.path] for file in with_lines}

    def scopes(self, function: DefinedFunction) -> Sequence[InlineRange]:
        """Return the function's ranges and their inlined calls, by offset. Code without a row has no range."""
        return ()

    def line_coverage(self, function: DefinedFunction) -> float:
        """Return the fraction of the function's code that has a source line."""
        return 0.0

    def distinct_lines(self, function: DefinedFunction) -> int:
        """Return how many different source lines the function has."""
        return len({(row.file, row.line) for row in self.rows(function) if row.line})

    def variables(self, function: DefinedFunction) -> VariableCounts | None:
        """Count the function's variables. Return None if they are not described, or are located in a later step."""
        return None

    def own_parameters(self, function: DefinedFunction) -> ParameterCounts | None:
        """Count the function's parameters without those of its inlined calls, or return None without `variables`."""
        return None

    def scope_bytes(self, function: DefinedFunction) -> ScopeBytes | None:
        """Return how much of their scopes the variables' locations cover, or None in IR or without `variables`."""
        return None

    def gone_variables(self, function: DefinedFunction) -> Sequence[str]:
        """Return the names of the function's variables that have no location anywhere."""
        return ()

    def defects(self) -> Iterable[Defect]:
        """Return the faults in the debug info that would make a tool reject or misread it."""
        return ()


class FactsOnlyView(DebugView):
    """A view whose facts and functions are already known, and which has no debug info to decode."""

    def __init__(self, facts: Image, functions: Sequence[DefinedFunction] = ()) -> None:
        self._facts, self._functions = facts, functions

    def facts(self) -> Image:
        return self._facts

    def functions(self) -> Sequence[DefinedFunction]:
        return self._functions

    def may_have_inlined(self, text: str) -> bool:
        return False
