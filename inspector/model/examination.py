"""What an audit learns of an image beyond its levels."""

from collections.abc import Mapping
from typing import NamedTuple

from ...parsers.model import Defect, ScopeBytes, Variables
from ...parsers.privacy import Symbol


class FunctionDetail(NamedTuple):
    line_coverage: float
    variables: Variables | None  # None where locations are not decided yet (bitcode) or there is no description
    distinct_lines: int = 0
    scope_bytes: ScopeBytes | None = None  # None in IR, which has no addresses
    gone_variables: tuple[Symbol, ...] | None = None  # only for the kernels selected by name


class Unlined(NamedTuple):
    """A function with one line, whose source was compiled without lines."""

    function: Symbol
    source: str


class Examination(NamedTuple):
    details: Mapping[Symbol, FunctionDetail] | None = None  # None without --deep
    defects: tuple[Defect, ...] = ()
    line_files: tuple[str, ...] = ()
    unlined: tuple[Unlined, ...] = ()
