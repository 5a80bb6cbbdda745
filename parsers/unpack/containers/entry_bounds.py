"""Checks a container's table of (offset, size) entries against its bounds."""

from collections.abc import Sequence
from itertools import pairwise

from ...binary.cursor import beyond_end
from ...errors import Problem, ReadError


def out_of_bounds(entries: Sequence[tuple[int, int]], start: int, end: int, what: str) -> dict[int, Problem]:
    """Return a problem, by index, for each entry that lies outside `start` to `end` or overlaps the next one.

    The other entries share no byte. Nested containers could otherwise multiply the work at each level.
    """
    problems = {}
    inside = []
    for index, (offset, size) in enumerate(entries):
        if offset + size > end:
            problems[index] = beyond_end(end, offset, size, what).problem
        elif offset < start:
            problems[index] = ReadError("points into the container's own header", offset, what).problem
        elif size:
            inside.append((offset, size, index))
    for (offset, size, index), (following, _, _) in pairwise(sorted(inside)):
        if offset + size > following:
            problems[index] = ReadError(f"overlaps the one at offset {following:#x}", offset, what).problem
    return problems
