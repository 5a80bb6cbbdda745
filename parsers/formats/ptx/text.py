"""Searches PTX outside its comments and strings, without copying or changing it."""

import heapq
import re
from bisect import bisect_right
from collections.abc import Iterator

from ...binary.cursor import Bytes
from ...errors import ReadError

# Comments and strings must be found in one pass: either can hold what starts the other.
_NOISE = re.compile(rb'//[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\\r\n]|\\.)*+"?')
_NOISE_OR_LINE_MARKER = re.compile(_NOISE.pattern + rb"|#[^\r\n]*+")
# No search can match in a comment such as "// begin inline asm", so it need not be known. CUTLASS writes millions,
# and to pass them over here makes its PTX three times faster to read.
_MISLEADING_COMMENT = re.compile(rb'/(?=\*|/(?:\S|[^\r\n/*"{};.]*+[^\r\n]))')
_SOURCE_QUOTE = re.compile(rb"//\S+\.\w+:\d+ ")  # nvcc -src-in-ptx writes "//file:line text"
_STATEMENT_END = re.compile(rb"[;}]")
_ALL_BUT_BRACES = bytes(set(range(256)) - set(b"{}"))
_PIECE, _STEP_BACK = 1 << 16, 1 << 10


class Text:
    def __init__(self, data: Bytes) -> None:
        self.data = data
        self.strings: list[range] = []  # with their quotes
        self.quotes_source = False
        self._starts: list[int] = []  # of the strings and the misleading comments
        self._ends: list[int] = []
        self._find_noise()

    def find(self, pattern: re.Pattern[bytes], start: int = 0, end: int | None = None) -> Iterator[re.Match[bytes]]:
        """`pattern` is for a directive, a brace or a semicolon."""
        for found in pattern.finditer(self.data, start, len(self.data) if end is None else end):
            after = bisect_right(self._starts, found.start())
            if not after or self._ends[after - 1] <= found.start():
                yield found

    def operands(
        self, directive: re.Pattern[bytes], pattern: re.Pattern[bytes], start: int = 0, end: int | None = None
    ) -> Iterator[re.Match[bytes]]:
        """The matches of `pattern` right after each directive."""
        return filter(None, (pattern.match(self.data, found.end()) for found in self.find(directive, start, end)))

    def plain(self, start: int, end: int) -> bytes:
        """That part, with a space for each comment, string and line marker."""
        part = bytes(self.data[start:end])
        return _NOISE_OR_LINE_MARKER.sub(b" ", part) if b"/" in part or b'"' in part or b"#" in part else part

    def open_braces(self, start: int, end: int) -> int:
        """How many more are opened than closed."""
        noise = range(bisect_right(self._ends, start), bisect_right(self._starts, end - 1))
        hidden = b"".join(self.data[self._starts[index] : self._ends[index]] for index in noise)
        return sum(_open_braces(piece) for _, piece in self._pieces(start, end)) - _open_braces(hidden)

    def statement_start(self, offset: int) -> int:
        """The offset after the last semicolon or closing brace before this one."""
        for end in range(offset, 0, -_STEP_BACK):
            if marks := list(self.find(_STATEMENT_END, max(0, end - _STEP_BACK), end)):
                return marks[-1].end()
        return 0

    def _find_noise(self) -> None:
        comments = (found.start() for found in _MISLEADING_COMMENT.finditer(self.data))
        end = 0
        for start in heapq.merge(comments, self._quotes()):
            if start < end or not (found := _NOISE.match(self.data, start)):
                continue
            token, end = found[0], found.end()
            self._starts.append(start)
            self._ends.append(end)
            if token.startswith(b'"'):
                self.strings.append(range(start, end))
            elif token.startswith(b"//"):
                self.quotes_source = self.quotes_source or _SOURCE_QUOTE.match(token) is not None
            elif not token[2:].endswith(b"*/"):
                raise ReadError("expected the end of a comment", start, "PTX")

    def _quotes(self) -> Iterator[int]:
        """A view has no `find`. To copy pieces for it is still four times faster than a pattern."""
        for start, piece in self._pieces(0, len(self.data)):
            if b"\0" in piece:
                raise ReadError("expected text, found a NUL byte", start + piece.index(b"\0"), "PTX")
            index = -1
            while (index := piece.find(b'"', index + 1)) >= 0:
                yield start + index

    def _pieces(self, start: int, end: int) -> Iterator[tuple[int, bytes]]:
        return ((at, bytes(self.data[at : min(at + _PIECE, end)])) for at in range(start, end, _PIECE))


def _open_braces(text: bytes) -> int:
    braces = text.translate(None, _ALL_BUT_BRACES)
    return braces.count(b"{") - braces.count(b"}")
