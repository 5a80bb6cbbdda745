"""Searches PTX outside its comments and strings, without copying or changing it.

StringZilla searches a view in place, and ten times faster than `re` or `bytes.find` do.
"""

import heapq
import re
from bisect import bisect_right
from collections.abc import Iterator

import stringzilla

from ...binary.cursor import Bytes
from ...errors import ReadError

# Comments, strings and line markers must be found in one pass: each can hold what starts another.
_NOISE = re.compile(rb'//[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)|#[^\r\n]*+|("(?:[^"\\\r\n]|\\.)*+"?)')
# No search can match in a comment such as "// begin inline asm", so it need not be known. CUTLASS writes millions.
_MISLEADING_COMMENT = rb'/(?=\*|/(?:\S|[^\r\n/*"{};.\xc2]*+[^\r\n]))'
_SOURCE_QUOTE = rb"//\S+\.\w+:\d+ "  # nvcc -src-in-ptx writes "//file:line text"
_WORD_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$%")
_LINKAGES = (b".visible", b".weak", b".extern")  # ptxas needs no space after these
_NO_BREAK_SPACE = b"\xc2\xa0"
_LONGEST_OPERANDS = 4096  # with comments among them


class Text:
    def __init__(self, data: Bytes) -> None:
        self.data = data
        self.quotes_source = False
        self._starts: list[int] = []  # of the strings and the misleading comments
        self._ends: list[int] = []
        if (nul := stringzilla.find(data, b"\0")) >= 0:
            raise ReadError("expected text, found a NUL byte", nul, "PTX")
        self._find_noise()
        if (space := next(self.find(_NO_BREAK_SPACE), None)) is not None:
            raise ReadError("expected a space, found a no-break space as web pages have them", space, "PTX")

    def find(self, what: bytes, start: int = 0, end: int | None = None) -> Iterator[int]:
        """Its offsets. Without a dot, a brace or a semicolon in it, it is also found in a comment of plain words."""
        return filter(self._is_code, self._occurrences(what, start, end))

    def directives(self, word: bytes, start: int = 0, end: int | None = None) -> Iterator[int]:
        """The offsets of whole ones: `.loc` is also how `.local` starts."""
        for at in self.find(word, start, end):
            before, after = bytes(self.data[max(0, at - 8) : at]), self.data[at + len(word) : at + len(word) + 1]
            starts_word = not before or before[-1] not in _WORD_BYTES or before.endswith(_LINKAGES)
            if starts_word and not (after and after[0] in _WORD_BYTES):
                yield at

    def operands(
        self, word: bytes, pattern: re.Pattern[bytes], start: int = 0, end: int | None = None
    ) -> Iterator[tuple[int, re.Match[bytes]]]:
        """The offset of each such directive, and the match of `pattern` after it."""
        for at in self.directives(word, start, end):
            rest = bytes(self.data[at + len(word) : at + _LONGEST_OPERANDS])
            if found := pattern.match(rest) or pattern.match(_NOISE.sub(rb" \1", rest)):
                yield at, found

    def plain(self, start: int, end: int) -> bytes:
        """That part, with a space for each comment, string and line marker."""
        part = bytes(self.data[start:end])
        return _NOISE.sub(b" ", part) if b"/" in part or b'"' in part or b"#" in part else part

    def open_braces(self, start: int, end: int) -> int:
        """How many more are opened than closed."""
        noise = range(bisect_right(self._ends, start), bisect_right(self._starts, end - 1))
        hidden = b"".join(self.data[self._starts[index] : self._ends[index]] for index in noise)
        return _open_braces(self.data[start:end]) - _open_braces(hidden)

    def last_statement_end(self) -> int:
        """The offset after the last semicolon or closing brace."""
        return max(self._after_last(b";"), self._after_last(b"}"))

    def _after_last(self, mark: bytes) -> int:
        at: int = len(self.data)
        while (at := stringzilla.rfind(self.data, mark, 0, at)) >= 0 and not self._is_code(at):
            pass
        return at + 1

    def _is_code(self, offset: int) -> bool:
        after = bisect_right(self._starts, offset)
        return not after or self._ends[after - 1] <= offset

    def _occurrences(self, what: bytes, start: int = 0, end: int | None = None) -> Iterator[int]:
        end = len(self.data) if end is None else end
        while (found := stringzilla.find(self.data, what, start, end)) >= 0:
            yield found
            start = found + len(what)

    def _find_noise(self) -> None:
        end = 0
        for start in heapq.merge(self._misleading_comments(), self._occurrences(b'"')):
            if start < end or not (found := _NOISE.match(self.data, start)):
                continue
            token, end = found[0], found.end()
            self._starts.append(start)
            self._ends.append(end)
            if token.startswith(b"//") and b":" in token:
                self.quotes_source = self.quotes_source or re.match(_SOURCE_QUOTE, token) is not None
            elif token.startswith(b"/*") and not token[2:].endswith(b"*/"):
                raise ReadError("expected the end of a comment", start, "PTX")

    def _misleading_comments(self) -> Iterator[int]:
        data = self.data
        # fatbinary empties every comment. To see that spares a search that takes as long as all the rest.
        if stringzilla.count(data, b"//") == stringzilla.count(data, b"//\n") and stringzilla.find(data, b"/*") < 0:
            return iter(())
        return (found.start() for found in re.finditer(_MISLEADING_COMMENT, data))


def _open_braces(text: Bytes) -> int:
    return int(stringzilla.count(text, b"{") - stringzilla.count(text, b"}"))
