"""Reads the function and the line of an OpenMP or OpenACC target region from the symbol of its kernel."""

import re
from typing import NamedTuple

# Clang writes the source's device and inode, the enclosing function, the line, and a count if the line has several.
_CLANG = r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_(?P<function>.+)_l(?P<line>\d+)(?:_\d+)?"
_GCC = r"(?P<function>.+?)[.$]_omp_fn[.$]\d+"


class TargetRegion(NamedTuple):
    """The place in the source from which the compiler outlined a kernel."""

    function: str
    """The symbol of the enclosing function."""
    line: str | None
    """The line of the directive. GCC does not record it."""


def target_region(symbol: str) -> TargetRegion | None:
    """Return the region that a kernel was made from, or None if it is another kind of kernel."""
    found = re.fullmatch(_CLANG, symbol) or re.fullmatch(_GCC, symbol) if "_omp_" in symbol else None
    return TargetRegion(found["function"], found.groupdict().get("line")) if found else None
