"""Reads the target, files, functions and sections of a PTX module, and detects truncation."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ...binary.cursor import Bytes, text_of
from ...errors import ReadError
from ...sentences import SymbolName, sentence
from .text import PtxText

GCC_BANNER = b"// BEGIN PREAMBLE"
BOM = b"\xef\xbb\xbf"
NUMBER = rb"(\d\w{0,33}+)"
_STRING = rb'"((?:[^"\\\r\n]|\\.)*+)"'
# A `.file` has a number, an optional folder, a name, and sometimes a time and a size.
_FILE_OPERANDS = re.compile(
    rb"\s++%s\s*+%s(?:\s*+%s)?(?:\s*+,\s*+%s(?:\s*+,\s*+%s)?)?" % (NUMBER, _STRING, _STRING, NUMBER, NUMBER)
)
_TARGET_OPERANDS = re.compile(rb"\.target\s++(\w++(?:\s*+,\s*+\w++)*+)")
_DEFINING = (b".entry", b".func", b".section")
_PARAMETERS = rb"(?:\([^)]*+\)\s*+)?"
_HEADER = rb"\s*+(?:\.attribute\s*+\((?:[^()]|\([^()]*+\))*+\)\s*+)?%s([\w$%%]++)\s*+%s" % (_PARAMETERS, _PARAMETERS)
# Only directives such as .maxntid and .pragma lead on to a body. A prototype need not end with a semicolon.
_DEFINITION = re.compile(_HEADER + rb"(?:\.pragma[\s,]*+;|[^;=])*+")
_SECTION = re.compile(rb"\s*+([\w.$]++)\s*+")
_LINE_DIRECTIVES = rb"\.(?:version|target|address_size|file|loc)\b(?:[\w\s,]|\.(?=\d|debug_str))*+"
_PROTOTYPE = rb"\.extern\s*+\.func(?:[\w\s$%]|\([^)]*+\)|\.noreturn)*+"
_TAIL = rb"\s*+(?:%s|%s)*+" % (_LINE_DIRECTIVES, _PROTOTYPE)
_LONGEST_TARGET = 1 << 10


class PtxBlock(NamedTuple):
    """A function definition, or a `.section` block."""

    directive: bytes
    name: str
    start: int  # This is the offset of the opening brace.
    end: int  # A section ends at its closing brace. A function ends at the next definition or at the end of the text.


class PtxModule:
    """A PTX module whose top-level directives have been read. Function bodies are only located."""

    def __init__(self, data: Bytes) -> None:
        self.text = PtxText(data)
        self._check_complete()
        self.arch, self.is_debug = self._read_target()
        self.files: dict[int, str] = {}
        self.file_sizes: dict[str, int] = {}  # A size that is not recorded is 0.
        self.file_times: dict[str, int] = {}  # A time that is not recorded is 0.
        self._read_files()
        bodies = list(self._read_bodies())
        self.functions = [body for body in bodies if body.directive != b".section"]
        self.sections = [body for body in bodies if body.directive == b".section"]

    def code_of(self, function: PtxBlock) -> bytes:
        """Return the text of the function's body, without comments."""
        return self.text.plain(function.start, function.end).rpartition(b"}")[0]

    def _check_complete(self) -> None:
        """Raise a `ReadError` if the text is truncated.

        PTX has no length field, so the only signs are unclosed braces and an incomplete statement.
        """
        text, size = self.text, len(self.text.data)
        if text.open_braces(0, size):
            raise ReadError("expected as many closing braces as opening ones", size, "PTX")
        if not re.fullmatch(_TAIL, text.plain(text.last_statement_end(), size).removeprefix(BOM)):
            raise ReadError("expected the end of a statement", size, "PTX")

    def _read_target(self) -> tuple[str, bool]:
        """Return the processor, and whether the `.target` directive has the `debug` option."""
        at = next(self.text.directives(b".target"), 0)
        target = _TARGET_OPERANDS.match(self.text.plain(at, at + _LONGEST_TARGET))
        return _target_of(target[1] if target else b"")

    def _read_files(self) -> None:
        for stretch in self.text.before_strings():
            for at, found in self.text.operands(b".file", _FILE_OPERANDS, *stretch):
                index = number(found[1], at)
                path = self.files[index] = text_of(_unescape(b"/".join(filter(None, found.group(2, 3)))))
                self.file_times[path], self.file_sizes[path] = (number(n, at) if n else 0 for n in found.group(4, 5))
        if not self.files and self.text.has_directive(b".loc", unlike=b".local"):
            raise ReadError("expected a .file for the .loc directives", len(self.text.data), "PTX")

    def _read_bodies(self) -> Iterator[PtxBlock]:
        marks = sorted((at, directive) for directive in _DEFINING for at in self.text.directives(directive))
        for (start, directive), (end, _) in pairwise([*marks, (len(self.text.data), b"")]):
            if body := self._read_body(directive, start + len(directive), end):
                yield body

    def _read_body(self, directive: bytes, start: int, end: int) -> PtxBlock | None:
        """Return the definition that starts here, or None if it is only a declaration."""
        opening = next(self.text.find(b"{", start, end), None)
        if opening is None:
            return None
        header = self.text.plain(start, opening)
        found = (_SECTION if directive == b".section" else _DEFINITION).match(header)
        if found is None:
            raise ReadError(f"expected a name after {text_of(directive)}", start, "PTX")
        if found.end() < len(header):
            return None
        if directive == b".section":
            end = next(self.text.find(b"}", opening, end), end)
        return PtxBlock(directive, text_of(found[1]), opening, end)


@lru_cache(maxsize=64)
def _target_of(operands: bytes) -> tuple[str, bool]:
    words = text_of(operands).replace(",", " ").split()
    arch = next((word for word in words if re.fullmatch(r"(?:sm|compute)_\d+[a-z]?", word)), None)
    if arch is None:
        raise ReadError("expected a .target with an sm_ number", 0, "PTX")
    return arch.replace("compute_", "sm_"), "debug" in words


def _unescape(string: bytes) -> bytes:
    if b"\\" not in string:
        return string
    return re.sub(rb'\\([0-3][0-7]{2}|["\\])', lambda m: bytes([int(m[1], 8)]) if m[1].isdigit() else m[1], string)


def number(word: bytes, offset: int | None = None) -> int:
    """Parse an integer constant, which is decimal, hexadecimal, octal or binary as in C, with an optional U."""
    digits = word.removesuffix(b"U")
    try:
        return int(digits, 8 if digits[:1] == b"0" and digits.isdigit() else 0)
    except ValueError:
        raise ReadError(
            sentence("expected a number, found {}", SymbolName(text_of(word[:32]))), offset, "PTX"
        ) from None
