"""Finds the device frame in a line of compute-sanitizer or cuda-memcheck."""

import re
from typing import NamedTuple

from ...symbols.signatures import split_at_open_parenthesis
from .queries import OffsetQuery

HEX = r"0x[0-9a-fA-F]{1,16}"
# In "threads starting at (0,0,0) ... at kernel+0x40", the first "at" leads to a thread.
_START = re.compile(r"(?P<caller>Device Frame:)\s*|\bat (?!\(\d)\s*")
_HAZARDS = re.compile(r" \[\d+ hazards?\]$")
_SOURCE = r"(?P<file>(?:[A-Za-z]:)?[^:]+):(?P<line>\d{1,10})"
_NAME_FIRST = (
    re.compile(rf"(?P<name>.+)[+:](?P<offset>{HEX})(?: in (?:{_SOURCE}$)?.*)?"),
    re.compile(rf"(?:{_SOURCE}:(?!:))?(?P<name>.+) \[(?P<offset>{HEX})\](?: in .*)?"),  # a caller, before CUDA 12.3
)
_OFFSET_FIRST = re.compile(rf"(?P<offset>{HEX}) in (?:{_SOURCE}:(?!:))?(?P<name>.+)")  # before CUDA 12.3
# After other words, as in "Barrier at 0x400 in CTA 0", the number is an address of data.
_BEFORE_AN_OFFSET = ("  ", "access ", ") ", ": ", "] ")
_MEMCHECK_CALLER = re.compile(rf"(.*) : ({HEX})\)")  # cuda-memcheck prints NAME (HOLDER : 0xa0).
_CLONE = re.compile(r"\[clone (.+)\] \S")


class SanitizerFrame(NamedTuple):
    """One device frame of a sanitizer's report."""

    query: OffsetQuery
    is_caller: bool
    source: tuple[str, int] | None = None
    """The file and line that the tool printed, if any."""


def frame_in(text: str) -> SanitizerFrame | None:
    """Return the frame in a line, or None. The line may start with a prefix of the user's choice."""
    if "Host Frame" in text or not (start := _START.search(text)):
        return None
    is_caller, before, rest = bool(start["caller"]), text[: start.start()], _HAZARDS.sub("", text[start.end() :])
    if caller := _MEMCHECK_CALLER.fullmatch(rest):
        _, holder = split_at_open_parenthesis(caller[1])
        return SanitizerFrame(_query(holder, caller[2]), is_caller)
    may_start_with_offset = is_caller or not before.strip() or before.endswith(_BEFORE_AN_OFFSET)
    forms = (_OFFSET_FIRST, *_NAME_FIRST) if may_start_with_offset else _NAME_FIRST
    if not (found := next(filter(None, (form.fullmatch(rest) for form in forms)), None)):
        return None
    source = (found["file"], int(found["line"])) if found["file"] else None
    return SanitizerFrame(_query(found["name"], found["offset"]), is_caller, source)


def _query(name: str, offset: str) -> OffsetQuery:
    """Return the query for a frame. In code that ptxas placed inside a kernel, the offset counts from that kernel."""
    if clone := _CLONE.match(name):
        return OffsetQuery(clone[1], int(offset, 16), in_full=True)
    return OffsetQuery(name, int(offset, 16), in_full=True, from_kernel=name.startswith("$"), may_be_from_kernel=True)
