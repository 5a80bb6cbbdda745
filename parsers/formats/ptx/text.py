"""PTX as text: where it ends, and its functions and sections once comments and strings are out of the way."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ...binary.cursor import Bytes, text_of
from ...errors import ReadError
from ..signatures import PTX_FILLER, PTX_START

GCC_BANNER = b"// BEGIN PREAMBLE"
BOM = b"\xef\xbb\xbf"
# Comments and strings must go in one pass: either can hold what starts the other.
_NOISE = re.compile(rb'//[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\\r\n]|\\.)*+"?')
_HEADER = re.compile(rb"\s*+(?:\.attribute\s*+\((?:[^()]|\([^()]*+\))*+\)\s*+)?(?:\([^()]*+\)\s*+)?([\w$%]++)")
_BODY_OR_END = re.compile(rb"[{;]")
_PRAGMA = re.compile(rb"\.pragma[^;{]*+;")
_WORD_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$%")
_LINKAGES = (b".visible", b".weak", b".extern")  # ptxas needs no space after these
_NOT_TEXT = rb"[\x00-\x08\x0e-\x1f]"
_LONGEST_BANNER = 1 << 14


class Body(NamedTuple):
    """A function definition, or a `.section` block."""

    directive: bytes
    name: str
    start: int  # of the opening brace
    end: int  # of the next definition, or of the text


class Text:
    """PTX with its comments and the insides of its strings blanked, so that every offset stays true."""

    def __init__(self, data: Bytes) -> None:
        self.code = bytearray(data)
        self.strings: dict[int, bytes] = {}  # by the offset of the opening quote
        self.quotes_source = False
        self._blank_noise()

    def _blank_noise(self) -> None:
        """`find` gets from one slash or quote to the next twenty times faster than a search for the pattern."""
        code, end = self.code, len(self.code)
        position, slash, quote = 0, -1, -1
        while True:
            if slash < position:
                slash = code.find(b"/", position) % (end + 1)  # the end, if there is none
            if quote < position:
                quote = code.find(b'"', position) % (end + 1)
            if (start := slash if slash < quote else quote) == end:
                return
            token = found[0] if (found := _NOISE.match(code, start)) else b""
            position = start + (len(token) or 1)
            if start == quote:
                self.strings[start] = token[1:-1]
                code[start + 1 : position - 1] = b" " * (len(token) - 2)
            elif token:
                if token[1:2] == b"*" or b":" in token:
                    self._inspect_comment(token, start)
                code[start:position] = b" " * len(token)

    def _inspect_comment(self, comment: bytes, start: int) -> None:
        if comment[:2] == b"/*" and (len(comment) < 4 or not comment.endswith(b"*/")):
            raise ReadError("expected the end of a comment", start, "PTX")
        # nvcc -src-in-ptx writes "//file:line text".
        self.quotes_source = self.quotes_source or re.match(rb"//\S+\.\w+:\d+ ", comment) is not None

    def find_word(self, word: bytes) -> Iterator[int]:
        """The offset after each whole occurrence of a directive: `.loc` is also how `.local` starts."""
        code = self.code
        for found in _ending_of(word).finditer(code):
            before, end = found.end() - len(word) - 1, found.end()
            starts_word = code[before] not in _WORD_BYTES or code.endswith(_LINKAGES, 0, before + 1)
            if end >= len(code) or (starts_word and code[end] not in _WORD_BYTES):
                yield end

    def has(self, pattern: re.Pattern[bytes], word: bytes) -> bool:
        """Whether `pattern`, which starts with `word`, occurs."""
        return any(pattern.match(self.code, found.end() - len(word)) for found in _ending_of(word).finditer(self.code))

    def bodies(self, with_sections: bool) -> list[Body]:
        code = self.code
        directives = (b".entry", b".func", b".section") if with_sections else (b".entry", b".func")
        marks = sorted((at, directive) for directive in directives for at in self.find_word(directive))
        ends = [at - len(directive) for at, directive in marks[1:]]
        found = (
            self._body(directive, at, end) for (at, directive), end in zip(marks, [*ends, len(code)], strict=False)
        )
        return [body for body in found if body]

    def _body(self, directive: bytes, start: int, end: int) -> Body | None:
        code = self.code
        header = (re.compile(rb"\s*+([\w.$]++)") if directive == b".section" else _HEADER).match(code, start, end)
        at = header.end() if header else end
        while (mark := _BODY_OR_END.search(code, at, end)) and mark[0] == b";":
            if not _PRAGMA.search(code, at, mark.end()):
                return None  # a declaration
            at = mark.end()
        if not header or not mark:
            raise ReadError(f"expected a name and a body after {text_of(directive)}", start, "PTX")
        return Body(directive, text_of(header[1]), mark.start(), end)

    def check_complete(self, count_braces: bool = True) -> None:
        """PTX has no length field. Open braces or half a statement are the only signs of a cut."""
        code = self.code
        if count_braces and code.count(b"{") != code.count(b"}"):
            raise ReadError("expected as many closing braces as opening ones", len(code), "PTX")
        tail = bytes(code[max(code.rfind(b"}"), code.rfind(b";")) + 1 :]).removeprefix(BOM)
        tail = re.sub(rb"#[^\r\n]*+", b"", tail)  # line markers that a preprocessor left
        line_directives = rb"(?:\s*+\.(?:version|target|address_size|file|loc|section)\b[\w\s.,\"]*+)?\s*+"
        if not re.fullmatch(line_directives, tail) or re.search(rb"\.(?:visible|extern|weak|global|const)\b", tail):
            raise ReadError("expected the end of a statement", len(code), "PTX")


@cache
def _ending_of(word: bytes) -> re.Pattern[bytes]:
    """Dots are everywhere in PTX, so to look for a directive's last letter is twice as fast as `find`."""
    return re.compile(rb"%s(?<=%s)(?<!\.loc(?=al))" % (word[-1:], re.escape(word)))


def number(word: bytes) -> int:
    """An integer constant: decimal, hexadecimal, octal or binary as in C, with an optional U."""
    digits = word.removesuffix(b"U")
    try:
        return int(digits, 8 if digits[:1] == b"0" and digits.isdigit() else 0)
    except ValueError:
        raise ReadError(f"expected a number, found {text_of(word[:32])}", part="PTX") from None


def embedded_range(data: memoryview, version: int, floor: int) -> range | None:
    """The PTX module whose `.version` is at this offset in a host's data, if it is one and not a fragment."""
    if not re.compile(rb"\.version\s+\d+\.\d+" + PTX_FILLER + rb"\.target\s+(?:sm|compute)_\d").match(data, version):
        return None
    before = bytes(data[max(floor, version - _LONGEST_BANNER) : version])
    stop = re.search(_NOT_TEXT, before[::-1])
    text_start = version - (stop.start() if stop else len(before))
    end_mark = re.compile(_NOT_TEXT).search(data, version)
    end = end_mark.start() if end_mark else len(data)
    if end_mark and end_mark[0] != b"\0":  # an array with no terminator, followed by other data
        end = version + bytes(data[version:end]).rfind(b"}") + 1
    start = text_start if re.match(PTX_START, data[text_start:end]) else version
    raw = bytes(data[start:end])
    try:
        text = Text(raw)
        text.check_complete()
        return range(start, end) if raw.startswith(GCC_BANNER) or text.bodies(with_sections=False) else None
    except ReadError:
        return None
