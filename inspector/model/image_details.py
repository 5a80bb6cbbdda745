"""What an audit learns of an image beyond its levels."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from ...parsers.images.view import SourceFile
from ...parsers.model import Defect, ScopeBytes, VariableCounts
from ...parsers.privacy import Folder, Sentence, Symbol


class FunctionDetail(NamedTuple):
    line_coverage: float
    variables: VariableCounts | None  # None where locations are not decided yet (bitcode) or there is no description
    distinct_lines: int = 0
    scope_bytes: ScopeBytes | None = None  # None in IR, which has no addresses
    gone_variables: tuple[Symbol, ...] | None = None  # only for the kernels selected by name


class LtoOnlyLine(NamedTuple):
    """A function with one line, whose source was compiled without lines."""

    function: Symbol
    source: str


class FileToCheck(NamedTuple):
    file: SourceFile
    last_line: int


class SourceState(StrEnum):
    FOUND = "found"
    MISSING = "missing"
    CHANGED = "changed"


class Substitution(NamedTuple):
    """A rule as for gdb's `set substitute-path`."""

    old: Folder
    new: Folder


class SourceCheck(NamedTuple):
    """A file that has lines, and what became of the search for it."""

    path: str  # as recorded
    state: SourceState
    is_toolchain_file: bool = False
    found_at: str | None = None
    difference: Sentence | None = None
    substitution: Substitution | None = None  # that leads to a missing file


class ImageDetails(NamedTuple):
    by_function: Mapping[Symbol, FunctionDetail] | None = None  # None without --deep
    defects: tuple[Defect, ...] = ()
    line_files: tuple[str, ...] = ()
    files_to_check: tuple[FileToCheck, ...] = ()  # to be looked for, which turns them into `sources`
    sources: tuple[SourceCheck, ...] | None = None  # None without --sources
    lto_only_lines: tuple[LtoOnlyLine, ...] = ()
