"""A PTX module: its target, files, functions and sections, and the signs that it is cut."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ...binary.cursor import Bytes, text_of
from ...errors import ReadError
from ..signatures import PTX_FILLER, PTX_START
from .text import Text

GCC_BANNER = b"// BEGIN PREAMBLE"
BOM = b"\xef\xbb\xbf"
NUMBER = rb"(\d\w{0,33}+)"
_STRING = rb'"((?:[^"\\\r\n]|\\.)*+)"'
_TARGET, _FILE = re.compile(rb"\.target\b"), re.compile(rb"\.file\b")
_TARGET_OPERANDS = re.compile(rb"%s\w++(?:%s,%s\w++)*+" % ((PTX_FILLER,) * 3))
_FILE_OPERANDS = re.compile(PTX_FILLER.join([b"", NUMBER, _STRING + b"(?:", _STRING + b")?"]))
_DEFINING = re.compile(rb"\.(?:entry|func|section)(?![\w$%])")
_DEFINING_OR_LOC = re.compile(rb"\.(?:entry|func|section|loc)(?![\w$%])")
_AFTER_A_WORD = re.compile(rb"(?<=[\w$%])(?<!\.visible)(?<!\.weak)(?<!\.extern)")  # ptxas needs no space after these
_OPENING, _CLOSING = re.compile(rb"\{"), re.compile(rb"\}")
_PARAMETERS = rb"(?:\([^)]*+\)\s*+)?"
_HEADER = rb"\s*+(?:\.attribute\s*+\((?:[^()]|\([^()]*+\))*+\)\s*+)?%s([\w$%%]++)\s*+%s" % (_PARAMETERS, _PARAMETERS)
# Only directives such as .maxntid and .pragma lead on to a body. A prototype need not end with a semicolon.
_DEFINITION = re.compile(_HEADER + rb"(?:\.pragma[\s,]*+;|[^;=])*+")
_SECTION = re.compile(rb"\s*+([\w.$]++)\s*+")
_LINE_DIRECTIVES = rb"\.(?:version|target|address_size|file|loc)\b(?:[\w\s,]|\.(?=\d|debug_str))*+"
_PROTOTYPE = rb"\.extern\s*+\.func(?:[\w\s$%]|\([^)]*+\)|\.noreturn)*+"
_TAIL = rb"\s*+(?:%s|%s)*+" % (_LINE_DIRECTIVES, _PROTOTYPE)
_NOT_TEXT = rb"[\x00-\x08\x0e-\x1f]"
_LONGEST_BANNER = 1 << 14


class Body(NamedTuple):
    """A function definition, or a `.section` block."""

    directive: bytes
    name: str
    start: int  # of the opening brace
    end: int  # of a section's closing brace; for a function, of the next definition or of the text


class Module:
    def __init__(self, data: Bytes) -> None:
        self.text = Text(data)
        self._check_complete()
        self.arch, self.is_debug = self._read_target()
        self.files = self._read_files()
        bodies = list(self._read_bodies())
        self.functions = [body for body in bodies if body.directive != b".section"]
        self.sections = [body for body in bodies if body.directive == b".section"]

    def code_of(self, function: Body) -> bytes:
        """Without comments."""
        return self.text.plain(function.start, function.end).rpartition(b"}")[0]

    def _check_complete(self) -> None:
        """PTX has no length field. Open braces or half a statement are the only signs of a cut."""
        text, size = self.text, len(self.text.data)
        if text.open_braces(0, size):
            raise ReadError("expected as many closing braces as opening ones", size, "PTX")
        if not re.fullmatch(_TAIL, text.plain(text.statement_start(size), size).removeprefix(BOM)):
            raise ReadError("expected the end of a statement", size, "PTX")

    def _read_target(self) -> tuple[str, bool]:
        """The processor, and whether the target says `debug`."""
        target = next(self.text.operands(_TARGET, _TARGET_OPERANDS), None)
        words = text_of(self.text.plain(*target.span())).replace(",", " ").split() if target else []
        arch = next((word for word in words if re.fullmatch(r"(?:sm|compute)_\d+[a-z]?", word)), None)
        if arch is None:
            raise ReadError("expected a .target with an sm_ number", 0, "PTX")
        return arch.replace("compute_", "sm_"), "debug" in words

    def _read_files(self) -> dict[int, str]:
        """They lie together, so the strings show which small part of the text to search."""
        text = self.text
        names = [at for at in text.strings if b".pragma" not in bytes(text.data[max(0, at.start - 8) : at.start])]
        if not names:
            return {}
        found = text.operands(_FILE, _FILE_OPERANDS, text.statement_start(names[0].start), names[-1].stop)
        return {number(file[1]): text_of(_unescape(b"/".join(filter(None, file.group(2, 3))))) for file in found}

    def _read_bodies(self) -> Iterator[Body]:
        text = self.text
        words = text.find(_DEFINING if self.files else _DEFINING_OR_LOC)  # one pass serves both ends
        marks = [(word.start(), word[0]) for word in words if not _AFTER_A_WORD.match(text.data, word.start())]
        if any(directive == b".loc" for _, directive in marks):
            raise ReadError("expected a .file for the .loc directives", len(text.data), "PTX")
        for (start, directive), (end, _) in pairwise([*marks, (len(text.data), b"")]):
            if body := self._read_body(directive, start + len(directive), end):
                yield body

    def _read_body(self, directive: bytes, start: int, end: int) -> Body | None:
        """None for a declaration."""
        opening = next(self.text.find(_OPENING, start, end), None)
        if opening is None:
            return None
        header = self.text.plain(start, opening.start())
        found = (_SECTION if directive == b".section" else _DEFINITION).match(header)
        if found is None:
            raise ReadError(f"expected a name after {text_of(directive)}", start, "PTX")
        if found.end() < len(header):
            return None
        if directive == b".section" and (closing := next(self.text.find(_CLOSING, opening.start(), end), None)):
            end = closing.start()
        return Body(directive, text_of(found[1]), opening.start(), end)


def _unescape(string: bytes) -> bytes:
    return re.sub(rb'\\([0-3][0-7]{2}|["\\])', lambda m: bytes([int(m[1], 8)]) if m[1].isdigit() else m[1], string)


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
        return range(start, end) if Module(raw).functions or raw.startswith(GCC_BANNER) else None
    except ReadError:
        return None
