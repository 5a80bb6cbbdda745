"""Finds the locations in the output of compute-sanitizer, cuda-memcheck, cuda-gdb and the ROCm debug agent."""

import re
from enum import Enum, auto
from typing import NamedTuple

from ...symbols.signatures import split_at_open_parenthesis
from .queries import AddressQuery, OffsetQuery

SANITIZER_MARGIN = "========="
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_HEX = r"0x[0-9a-fA-F]{1,16}"
_SANITIZER = re.compile(r"\s*+(?:(?P<caller>Device Frame:)|(?!Host Frame)(?:[^:]*: )?[\w (),]*?\bat )\s*(.*)")
_HAZARDS = re.compile(r" \[\d+ hazards?\]$")
_SOURCE = r"(?P<file>(?:[A-Za-z]:)?[^:]+):(?P<line>\d{1,10})"
_SANITIZER_FORMS = [
    re.compile(form)
    for form in (
        rf"(?P<offset>{_HEX}) in (?:{_SOURCE}:(?!:))?(?P<name>.+)",  # before CUDA 12.3
        rf"(?P<name>.+)\+(?P<offset>{_HEX})(?: in (?:{_SOURCE}$)?.*)?",
        rf"(?:{_SOURCE}:(?!:))?(?P<name>.+) \[(?P<offset>{_HEX})\](?: in .*)?",  # a caller, before CUDA 12.3
    )
]
_MEMCHECK_CALLER = re.compile(rf"(.*) : ({_HEX})\)")  # cuda-memcheck prints NAME (HOLDER : 0xa0).
_LISTING = re.compile(r"(?:Disassembly|Dump of assembler code) for function (.+):")
_LOADED = re.compile(rf"loaded at: \[({_HEX})-({_HEX})\]")
_CURRENT = re.compile(rf"=>\s*({_HEX})(?: <\+(\d{{1,10}})>)?:")
_WAVE = re.compile(rf"wave_\d+: pc=({_HEX})(?: \(kernel_code_entry=({_HEX}) <(.+)>[,)])?")
_BARE_PC = re.compile(r"triggered at PC 0x")
_SYMBOLIC = re.compile(rf"(?>.*?{_HEX} <)(?!\+)(.+?)(?:\+(\d{{1,10}}))?>(?=:(?!:)|\.?$| and ends| but contains)")
_INFO_SYMBOL = re.compile(r"(?:\(cuda-gdb\) )?(\S.*?)(?: \+ (\d{1,10}))? in section \.text\.")


class LogLineKind(Enum):
    """The role of the log line in which a location was found."""

    FAULT = auto()
    """The first frame of a sanitizer's report."""
    CALLER = auto()
    """A later frame of a sanitizer's report."""
    SINGLE = auto()
    """A device location that is not part of a backtrace."""
    MAYBE_HOST = auto()
    """A location that may be host code, since a debugger prints the host's symbols in the same way."""


class LogLocation(NamedTuple):
    """A code location that was found in a log."""

    query: OffsetQuery | AddressQuery
    kind: LogLineKind
    source: tuple[str, int] | None = None
    """The file and line that the tool printed, if any."""
    address: int | None = None
    """The address within the code object, if the log gives its load address."""

    @property
    def text(self) -> str:
        """The location as one would type it on the command line."""
        query = self.query
        return f"{query.address:#x}" if isinstance(query, AddressQuery) else f"{query.name}{query.offset:+#x}"


class LogParser:
    """A parser for one log. It must be given the lines in order, since a disassembly names its function only once."""

    def __init__(self) -> None:
        self.bare_addresses = 0  # This counts program counters, which need the load address to be resolved.
        self._function: str | None = None
        self._loaded = range(0)

    def __call__(self, line: str) -> LogLocation | None:
        """Return the location in this line, or None if it has none."""
        line = _COLOUR.sub("", line).strip()
        if SANITIZER_MARGIN in line:
            return _sanitizer_location(line.rpartition(SANITIZER_MARGIN)[2]) if "0x" in line else None
        if listing := _LISTING.search(line):
            self._function, self._loaded = listing[1], range(0)
        elif symbol := " in section " in line and _INFO_SYMBOL.match(line):
            return LogLocation(OffsetQuery(symbol[1], int(symbol[2] or 0), in_full=True), LogLineKind.MAYBE_HOST)
        elif "0x" in line:
            return self._with_address(line)
        return None

    def _with_address(self, line: str) -> LogLocation | None:
        if loaded := _LOADED.search(line):
            self._loaded = range(int(loaded[1], 16), int(loaded[2], 16))
        elif (wave := _WAVE.search(line)) and wave[2]:
            self._function = None
            offset = int(wave[1], 16) - int(wave[2], 16)
            return LogLocation(OffsetQuery(wave[3], offset, in_full=True, may_leave=True), LogLineKind.SINGLE)
        elif wave or _BARE_PC.search(line):
            self._function = None
            self.bare_addresses += 1
        elif current := _CURRENT.search(line):
            return self._in_listing(int(current[1], 16), current[2])
        elif symbol := _SYMBOLIC.match(line):
            return LogLocation(OffsetQuery(symbol[1], int(symbol[2] or 0), in_full=True), LogLineKind.MAYBE_HOST)
        return None

    def _in_listing(self, pc: int, offset: str | None) -> LogLocation | None:
        address = pc - self._loaded.start if pc in self._loaded else None
        if self._function and offset:
            kind = LogLineKind.MAYBE_HOST if address is None else LogLineKind.SINGLE
            return LogLocation(OffsetQuery(self._function, int(offset), in_full=True), kind, address=address)
        return None if address is None else LogLocation(AddressQuery(address), LogLineKind.SINGLE)


def _sanitizer_location(text: str) -> LogLocation | None:
    if not (start := _SANITIZER.match(text)):
        return None
    kind, rest = LogLineKind.CALLER if start["caller"] else LogLineKind.FAULT, _HAZARDS.sub("", start[2])
    if caller := _MEMCHECK_CALLER.fullmatch(rest):
        _, holder = split_at_open_parenthesis(caller[1])
        return LogLocation(OffsetQuery(holder, int(caller[2], 16), in_full=True), kind)
    if not (found := next(filter(None, (form.fullmatch(rest) for form in _SANITIZER_FORMS)), None)):
        return None
    source = (found["file"], int(found["line"])) if found["file"] else None
    return LogLocation(OffsetQuery(found["name"], int(found["offset"], 16), in_full=True), kind, source)
