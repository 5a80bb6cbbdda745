"""Reads the `.loc` directives of PTX."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .module import NUMBER, PtxBlock, PtxModule, number

_FILE_AND_LINE = re.compile(rb"\s++%s\s++%s" % (NUMBER, NUMBER))
_GAP = rb"(?:\s++|//[^\r\n]*+)++"
# The first alternative is what compilers write, and is matched sooner.
_LOC_OPERANDS = rb"\.loc(\t\d{1,9}+ \d\w{0,33}+|%s\d\w{0,33}+%s\d\w{0,33}+)" % (_GAP, _GAP)
# These two are for code without comments.
_PLACE = rb"\s++%s\s++%s(?:\s++%s)?" % (NUMBER, NUMBER, NUMBER)
_WHOLE_LOC = rb"\.loc%s(?:\s*+,\s*+function_name\s++([\w$.]++)[^,;]{0,64}+,\s*+inlined_at%s)?" % (_PLACE, _PLACE)
_DIRECTIVE = rb"(?:^|[\s{;])\.\w[^;]*+;"


class SourcePosition(NamedTuple):
    """A line and a column in the file with this `.file` number."""

    file: int
    line: int
    column: int = 0


class LocDirective(NamedTuple):
    """The operands of one `.loc` directive."""

    position: SourcePosition
    name_label: bytes  # This labels the name of the inlined function, and is empty if there is none.
    inlined_at: SourcePosition | None


def has_any(module: PtxModule) -> bool:
    """Return whether the module has any `.loc` directive."""
    return bool(module.files) and any(module.text.operands(b".loc", _FILE_AND_LINE))


def size_of_all(module: PtxModule) -> int:
    """Return the total size of the `.loc` directives, counting each to the end of its line."""
    if not module.functions:
        return 0
    start, end = module.functions[0].start, module.functions[-1].end
    return sum(module.text.size_of_lines(directive, start, end) for directive in (b".loc\t", b".loc "))


def first_with_line(module: PtxModule, function: PtxBlock) -> SourcePosition | None:
    """Return the position in the function's first `.loc` with a non-zero line, or None."""
    for at, found in module.text.operands(b".loc", _FILE_AND_LINE, function.start, function.end):
        if line := number(found[2], at):
            # The search runs on to the next definition, so the directive may lie after the closing brace.
            is_inside = module.text.open_braces(function.start, at) > 0
            return SourcePosition(number(found[1], at), line) if is_inside else None
    return None


def distinct_in(code: bytes) -> Iterator[LocDirective]:
    """Yield the distinct `.loc` directives in the order in which they first occur."""
    for found in dict.fromkeys(re.findall(_WHOLE_LOC, code)):
        yield LocDirective(_place(found[:3]), found[3], _place(found[4:]) if found[3] else None)


def positions_in(code: bytes) -> set[SourcePosition]:
    """Return the distinct positions of the `.loc` directives, ignoring `inlined_at`, which makes most differ."""
    return set(map(_place, set(re.findall(rb"\.loc" + _PLACE, code))))


def lines_in(module: PtxModule, functions: Iterable[PtxBlock]) -> list[tuple[int, int]]:
    """Return the distinct pairs of file number and line in the `.loc` directives of these functions."""
    pattern = re.compile(_LOC_OPERANDS)
    operands: set[bytes] = set()
    for function in functions:
        code = module.text.searchable(function.start, function.end)
        operands.update(pattern.findall(code, 0, code.rfind(b"}")))
    pairs = (re.split(_GAP, text)[1:] for text in operands)
    return [(number(file), number(line)) for file, line in pairs]


def coverage_of(code: bytes) -> float:
    """Return the share of instructions that follow a `.loc` with a line."""
    parts = re.split(rb"\.loc\s++\d\w*+\s++%s[^\r\n;.]*+" % NUMBER, code)
    counts = [part.count(b";") - len(re.findall(_DIRECTIVE, part[: part.rfind(b";") + 1])) for part in parts[::2]]
    covered = sum(count for count, line in zip(counts[1:], parts[1::2], strict=True) if number(line))
    return covered / max(1, sum(counts))


def _place(words: tuple[bytes, ...]) -> SourcePosition:
    return SourcePosition(*(number(word or b"0") for word in words))
