"""Searches PTX outside its comments and strings, without copying or changing it.

StringZilla searches a view in place, and ten times faster than `re` or `bytes.find` do.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice, repeat

import stringzilla

from ...binary.cursor import Bytes
from ...binary.search import occurrences
from ...errors import ReadError

# Comments, strings and line markers must be found in one pass: each can hold what starts another.
_NON_CODE = re.compile(rb'//[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)|#[^\r\n]*+|("(?:[^"\\\r\n]|\\.)*+"?)')
# No search can match in a comment such as "// begin inline asm", so it is not indexed. CUTLASS writes millions.
_MISLEADING_COMMENT = rb'/(?=\*|/(?:\S|[^\r\n/*"{};.\xc2]*+[^\r\n]))'
_SOURCE_QUOTE = rb"//\S+\.\w+:\d+ "  # nvcc -src-in-ptx writes "//file:line text".
_WORD_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$%")
_LINKAGES = (b".visible", b".weak", b".extern")  # ptxas needs no space after these.
_QUOTE = ord('"')
_NO_BREAK_SPACE = b"\xc2\xa0"
_UNUSUAL = b"\0*" + _NO_BREAK_SPACE[:1]
_LONGEST_OPERANDS = 4096  # This allows for comments among the operands.


class PtxText:
    """PTX text with an index of its strings and of the comments that could be mistaken for code."""

    def __init__(self, data: Bytes) -> None:
        self.data = data
        self.quotes_source = False
        self._starts: list[int] = []  # These are the offsets of the strings and the misleading comments.
        self._ends: list[int] = []
        is_usual = stringzilla.find_first_of(data, _UNUSUAL) < 0  # This takes one pass instead of three.
        if not is_usual and (nul := stringzilla.find(data, b"\0")) >= 0:
            raise ReadError("expected text, found a NUL byte", nul, "PTX")
        self._find_non_code(is_usual)
        if not is_usual and (space := next(self.find(_NO_BREAK_SPACE), None)) is not None:
            raise ReadError("expected a space, found a no-break space as web pages have them", space, "PTX")

    def find(self, what: bytes, start: int = 0, end: int | None = None) -> Iterator[int]:
        """Yield the offsets of `what` outside strings and comments.

        Unless `what` has a dot, a brace or a semicolon, it is also found in a comment of plain words.
        """
        found = occurrences(self.data, what, start, end)
        return filter(self._is_code, found) if self._starts else found

    def directives(self, word: bytes, start: int = 0, end: int | None = None) -> Iterator[int]:
        """Yield the offsets of the directive `word` as a whole word, so that `.loc` does not match `.local`."""
        for at in self.find(word, start, end):
            before, after = bytes(self.data[max(0, at - 8) : at]), self.data[at + len(word) : at + len(word) + 1]
            starts_word = not before or before[-1] not in _WORD_BYTES or before.endswith(_LINKAGES)
            if starts_word and not (after and after[0] in _WORD_BYTES):
                yield at

    def has_directive(self, word: bytes, unlike: bytes) -> bool:
        """Return whether the directive `word` occurs.

        `unlike` is a longer directive that starts with `word`. It can be so frequent that its occurrences are counted
        rather than examined.
        """
        found = stringzilla.count(self.data, word)
        return bool(found and found > stringzilla.count(self.data, unlike) and next(self.directives(word), None))

    def operands(
        self, word: bytes, pattern: re.Pattern[bytes], start: int = 0, end: int | None = None
    ) -> Iterator[tuple[int, re.Match[bytes]]]:
        """Yield the offset of each directive `word`, with the match of `pattern` on the text after it."""
        for at in self.directives(word, start, end):
            rest = bytes(self.data[at + len(word) : at + _LONGEST_OPERANDS])
            if found := pattern.match(rest) or pattern.match(_NON_CODE.sub(rb" \1", rest)):
                yield at, found

    def before_strings(self) -> list[tuple[int, int]]:
        """Return the ranges in which a directive with a string operand can start."""
        ranges: list[tuple[int, int]] = []
        for at in self._starts:
            if self.data[at] == _QUOTE:
                is_joined = ranges and at - _LONGEST_OPERANDS <= ranges[-1][1]
                ranges.append((ranges.pop()[0] if is_joined else max(0, at - _LONGEST_OPERANDS), at))
        return ranges

    def plain(self, start: int, end: int) -> bytes:
        """Return the text from `start` to `end`, with a space in place of each comment, string and line marker."""
        part = bytes(self.data[start:end])
        return _NON_CODE.sub(b" ", part) if b"/" in part or b'"' in part or b"#" in part else part

    def searchable(self, start: int, end: int) -> bytes:
        """Return the text as `plain` does, but far sooner, since comments of plain words stay."""
        non_code = range(bisect_right(self._ends, start), bisect_right(self._starts, end - 1))
        starts = [start, *(self._ends[index] for index in non_code)]
        ends = [*(self._starts[index] for index in non_code), end]
        return b" ".join(self.data[at:stop] for at, stop in zip(starts, ends, strict=True))

    def open_braces(self, start: int, end: int) -> int:
        """Return how many more braces are opened than closed from `start` to `end`."""
        non_code = range(bisect_right(self._ends, start), bisect_right(self._starts, end - 1))
        hidden = b"".join(self.data[self._starts[index] : self._ends[index]] for index in non_code)
        return _open_braces(self.data[start:end]) - _open_braces(hidden)

    def size_of_lines(self, start_of_each: bytes, start: int, end: int) -> int:
        """Return the total size from each occurrence of `start_of_each` to the end of its line.

        Occurrences in comments count too. `re` would take 2.5 times as long.
        """
        rests = islice(stringzilla.split_iter(self.data[start:end], start_of_each), 1, None)
        sizes: list[int] = list(map(stringzilla.find, rests, repeat(b"\n")))
        return sum(sizes) + len(start_of_each) * len(sizes)

    def last_statement_end(self) -> int:
        """Return the offset after the last semicolon or closing brace."""
        return max(self._after_last(b";"), self._after_last(b"}"))

    def _after_last(self, mark: bytes) -> int:
        at: int = len(self.data)
        while (at := stringzilla.rfind(self.data, mark, 0, at)) >= 0 and not self._is_code(at):
            pass
        return at + 1

    def _is_code(self, offset: int) -> bool:
        after = bisect_right(self._starts, offset)
        return not after or self._ends[after - 1] <= offset

    def _find_non_code(self, is_usual: bool) -> None:
        end = 0
        for start in sorted([*self._misleading_comments(is_usual), *occurrences(self.data, b'"')]):
            if start < end or not (found := _NON_CODE.match(self.data, start)):
                continue
            token, end = found[0], found.end()
            self._starts.append(start)
            self._ends.append(end)
            if token.startswith(b"//") and b":" in token:
                self.quotes_source = self.quotes_source or re.match(_SOURCE_QUOTE, token) is not None
            elif token.startswith(b"/*") and not token[2:].endswith(b"*/"):
                raise ReadError("expected the end of a comment", start, "PTX")

    def _misleading_comments(self, is_usual: bool) -> Iterator[int]:
        data = self.data
        # fatbinary empties every comment. Detecting that avoids a search that takes as long as all the rest.
        has_blocks = not is_usual and stringzilla.find(data, b"/*") >= 0
        if not has_blocks and stringzilla.count(data, b"//") == stringzilla.count(data, b"//\n"):
            return iter(())
        return (found.start() for found in re.finditer(_MISLEADING_COMMENT, data))


def _open_braces(text: Bytes) -> int:
    return int(stringzilla.count(text, b"{") - stringzilla.count(text, b"}"))
