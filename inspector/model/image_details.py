"""Defines what an audit learns about an image beyond its levels."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from ...parsers.images.view import SourceFile
from ...parsers.model import Defect, ParameterCounts, ScopeBytes, VariableCounts
from ...parsers.privacy import Folder, Sentence, Symbol


class FunctionDetail(NamedTuple):
    """The line and variable statistics of one function."""

    line_coverage: float
    variables: VariableCounts | None
    """The counts, or None if no variables are described or, as in bitcode, they have no locations yet."""
    distinct_lines: int = 0
    scope_bytes: ScopeBytes | None = None
    """The code bytes in the variables' scopes, or None in IR, which has no addresses."""
    gone_variables: tuple[Symbol, ...] | None = None
    """The variables that were optimised out. They are listed only for kernels that were selected by name."""
    own_parameters: ParameterCounts | None = None
    """The counts of the function's own parameters, without those of the calls that were inlined into it."""


class LtoOnlyLine(NamedTuple):
    """A function with one line, whose source was compiled without lines."""

    function: Symbol
    source: str


class FileToCheck(NamedTuple):
    """A source file that a line table refers to, with the highest line number that has code."""

    file: SourceFile
    last_line: int


class SourceState(StrEnum):
    """The outcome of looking for a source file on this machine."""

    FOUND = "found"
    MISSING = "missing"
    CHANGED = "changed"


class Substitution(NamedTuple):
    """A rule as for gdb's `set substitute-path`."""

    old: Folder
    new: Folder


class SourceCheck(NamedTuple):
    """The result of looking for one source file that a line table refers to."""

    path: str
    """The path as the debug info records it."""
    state: SourceState
    is_toolchain_file: bool = False
    found_at: str | None = None
    """Where the file is. A missing file has this if it is at its recorded path, and a source map leads elsewhere."""
    difference: Sentence | None = None
    """How the file differs from the one that was built, or for a missing one, where a source map led."""
    substitution: Substitution | None = None
    """A rule that would lead a debugger to the file, if it is missing and was found elsewhere."""
    wrong_line: Sentence | None = None
    """The evidence, if the file is unchanged and the line table still points past its end."""


class ImageDetails(NamedTuple):
    """The facts about an image that take more reading than its levels do."""

    statistics: Mapping[Symbol, FunctionDetail] | None = None
    """The statistics of each function, or None if the debug info was not checked."""
    is_deep: bool = False
    """Whether the user asked for the checks with `--deep`, and so wants their figures and their mildest findings."""
    defects: tuple[Defect, ...] = ()
    line_files: tuple[str, ...] = ()
    files_to_check: tuple[FileToCheck, ...] = ()
    """The files that are still to be looked for. `SourceFinder` replaces them with `sources`."""
    sources: tuple[SourceCheck, ...] | None = None
    """The result for each source file, or None without `--sources`."""
    lto_only_lines: tuple[LtoOnlyLine, ...] = ()

    @property
    def by_function(self) -> Mapping[str, FunctionDetail] | None:
        """The statistics that a report shows, or None without `--deep`."""
        return self.statistics if self.is_deep else None
