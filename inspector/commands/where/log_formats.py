"""Finds the locations in the output of sanitizers, debuggers, the ROCm debug agent and the GPU runtimes."""

import re
from enum import Enum, auto
from typing import NamedTuple

from .queries import AddressQuery, CodeQuery, NameQuery, OffsetQuery
from .sanitizer_lines import HEX, frame_in

SANITIZER_MARGIN = "========="
_DECORATION = re.compile(r"\x1b\[[\d;]*[A-Za-z]|\ufeff")
_SANITIZER_HEADLINE = re.compile(
    r"COMPUTE-SANITIZER|(?:Invalid|Uninitialized) __\w{1,16}__ |Race reported|Barrier error"
)
_LISTING = re.compile(r"(?:Disassembly|Dump of assembler code) for function (.+):")
_LOADED = re.compile(rf"loaded at: \[({HEX})-({HEX})\]")
_INSTRUCTION = re.compile(rf"(?:(?P<mark>\*=?>|=>)\s*|^)(?P<pc>{HEX})(?: <\+(?P<offset>\d{{1,10}})>)?:")
_WAVE = re.compile(rf"wave_\d+: pc=({HEX})(?: \(kernel_code_entry=({HEX}) <(.+)>[,)])?")
_MEMORY_FAULT = re.compile(r"reason: .*(?:MEMORY_VIOLATION|APERTURE_VIOLATION|ADDRESS_ERROR)")
_SYMBOLIC = re.compile(rf"(?>.*?{HEX} <)(?!\+)(.+?)(?:\+(\d{{1,10}}))?>(?=:(?!:)|\.?$| and ends| but contains)")
_INFO_SYMBOL = re.compile(r"(?:\(cuda-gdb\) )?(\S.*?)(?: \+ (\d{1,10}))? in section \.text\.")

# These lines name a function, and no offset in it.
_ERROR_PC = re.compile(
    rf"triggered at PC (?P<pc>{HEX})(?:\s+(?!\([^()]+:\d)(?P<name>\S.*?))?(?P<source>\s+\([^()]+:\d.*)?$"
)
_KERNEL_FRAME = re.compile(rf"(?>.*?{HEX} in |#\d+\s+)?(?P<name>.+?)<<<\(\d")
_DRIVER_FRAME = re.compile(rf"coredump:\s+#\d+\s+{HEX}\s+(?P<name>\S.*)")
_OFFLOAD_KERNEL = re.compile(r"Kernel (?:\d+: )?'omp target in .*\((?P<name>__omp_offloading_[^()]+)\)'")
_ASAN_FRAME = re.compile(rf"#\d+ {HEX} in (?P<name>.+) at .+?:(?P<line>\d+)(?::\d+)?$")
_ENDS_IN_SOURCE = re.compile(r" at \S+:\d+$")

_WARP_STOPPED = "the warp stopped here; an earlier instruction may have faulted, which cuda-gdb marks *>"
_WAVE_STOPPED = (
    "the wave stopped here, and the bad access was probably earlier: AMD reports it late, unless the debug agent has "
    "--precise-memory, or ROCgdb `set amdgpu precise-memory on`"
)
_ASK_CUDA_GDB = "if no later line has the offset, add the answer to `x/i $errorpc` or `x/i $pc` in cuda-gdb to the log"
_ASK_THE_DUMP = "the core dump has the offset: give that file to `debugaudit where`"
_ASK_A_TOOL = "for the offset, run the program under compute-sanitizer, or on AMD with the ROCm debug agent"
_ASK_ROCGDB = "for the offset, run `x/i ADDRESS` in ROCgdb, and add its answer to the log"


class LogLineKind(Enum):
    """The role of the log line in which a location was found."""

    FAULT = auto()
    """The first frame of a sanitizer's report."""
    CALLER = auto()
    """A later frame of a sanitizer's report."""
    SINGLE = auto()
    """A location that is not part of a sanitizer's report."""


class LogLocation(NamedTuple):
    """A code location that was found in a log. Its query is a NameQuery if the line gives no offset."""

    query: CodeQuery
    kind: LogLineKind = LogLineKind.SINGLE
    source: tuple[str, int] | None = None
    """The file and line that the tool printed, if any."""
    address: int | None = None
    """The address within the code object, if the log gives its load address."""
    is_optional: bool = False
    """Whether it is no error if no device function has the name, since the line may be about host or inlined code."""
    note: str = ""
    """What the reader must know about this kind of line, such as that it is only where a warp stopped."""

    @property
    def text(self) -> str:
        """The location as one would type it on the command line."""
        query = self.query
        if isinstance(query, NameQuery):
            return query.name
        return f"{query.address:#x}" if isinstance(query, AddressQuery) else f"{query.name}{query.offset:+#x}"


class LogParser:
    """A parser for one log. It must be given the lines in order, since a disassembly names its function only once."""

    def __init__(self) -> None:
        self.bare_addresses = 0  # This counts program counters, which need the load address to be resolved.
        self.symbolised_frames = 0  # This counts device frames that have their line, and no offset.
        self.has_amd_memory_fault = False  # The ROCm runtime reports one with the address of the data alone.
        self._function: str | None = None
        self._loaded = range(0)
        self._error_pc: int | None = None
        self._stop_note = ""  # This says how the instruction that `=>` marks relates to the fault.
        self._is_from_sanitizer = False
        self._is_from_device_asan = False

    def __call__(self, line: str) -> LogLocation | None:
        """Return the location in this line, or None if it has none."""
        line = _DECORATION.sub("", line).strip()
        if SANITIZER_MARGIN in line:
            return _sanitizer_location(line.rpartition(SANITIZER_MARGIN)[2], False) if "0x" in line else None
        self._read_context(line)
        if symbol := " in section " in line and _INFO_SYMBOL.match(line):
            return LogLocation(OffsetQuery(symbol[1], int(symbol[2] or 0), in_full=True), is_optional=True)
        if "0x" not in line:
            return self._kernel_in(line)
        return (
            self._with_address(line)
            or self._with_load_address_only(line)
            or self._kernel_in(line)
            # The sanitizer's --prefix replaces its margin.
            or _sanitizer_location(line, is_optional=not self._is_from_sanitizer)
        )

    def _read_context(self, line: str) -> None:
        """Remember what the line says about those that follow."""
        if listing := " for function " in line and _LISTING.search(line):
            self._function, self._loaded = listing[1], range(0)
        elif loaded := "loaded at" in line and _LOADED.search(line):
            self._loaded = range(int(loaded[1], 16), int(loaded[2], 16))
        elif "CUDA Exception:" in line or "CUDA_EXCEPTION_" in line:
            self._stop_note = _WARP_STOPPED
        elif "precise memory violation signal reporting is not enabled" in line:
            self._stop_note = _WAVE_STOPPED
        elif "Memory access fault by GPU" in line:
            self.has_amd_memory_fault = True
        elif "AddressSanitizer:" in line:
            self._is_from_device_asan = "on amdgpu device" in line
        elif not self._is_from_sanitizer:
            self._is_from_sanitizer = _SANITIZER_HEADLINE.search(line) is not None

    def _with_address(self, line: str) -> LogLocation | None:
        if wave := _WAVE.search(line):
            self._function, self._stop_note = None, _WAVE_STOPPED if _MEMORY_FAULT.search(line) else ""
            if not wave[2]:
                self.bare_addresses += 1
                return None
            offset = int(wave[1], 16) - int(wave[2], 16)
            return LogLocation(OffsetQuery(wave[3], offset, in_full=True, may_leave=True), note=self._stop_note)
        if instruction := _INSTRUCTION.search(line):
            return self._in_listing(instruction["mark"] or "", int(instruction["pc"], 16), instruction["offset"])
        if symbol := _SYMBOLIC.match(line):
            current = re.search(rf"(?<!\*)=>\s*({HEX}) <", line)
            note = self._stop_note if current and int(current[1], 16) != self._error_pc else ""
            return LogLocation(OffsetQuery(symbol[1], int(symbol[2] or 0), in_full=True), is_optional=True, note=note)
        return None

    def _in_listing(self, mark: str, pc: int, offset: str | None) -> LogLocation | None:
        """Return the location of an instruction in a disassembly, if it faulted or execution stopped at it."""
        if mark.startswith("*"):
            self._error_pc, self._stop_note = pc, _WARP_STOPPED
        if not mark and pc != self._error_pc:
            return None
        note = "" if pc == self._error_pc else self._stop_note
        address = pc - self._loaded.start if pc in self._loaded else None
        if self._function and offset:
            query = OffsetQuery(self._function, int(offset), in_full=True)
            return LogLocation(query, address=address, is_optional=address is None, note=note)
        return None if address is None else LogLocation(AddressQuery(address), note=note)

    def _with_load_address_only(self, line: str) -> LogLocation | None:
        """Return the function that a line names beside an address which only the running program can place."""
        if fault := "triggered at PC" in line and _ERROR_PC.search(line):
            self._function, self._error_pc, self._stop_note = None, int(fault["pc"], 16), _WARP_STOPPED
            self.bare_addresses += 1
            if fault["name"]:  # With line info, cuda-gdb may name an inlined function, which has no symbol.
                query = NameQuery(fault["name"], own_code_only=True)
                return LogLocation(query, is_optional=bool(fault["source"]), note=_ASK_CUDA_GDB)
        if frame := "coredump:" in line and _DRIVER_FRAME.search(line):
            return LogLocation(NameQuery(frame["name"], own_code_only=True), note=_ASK_THE_DUMP)
        if frame := self._is_from_device_asan and _ASAN_FRAME.search(line):
            if int(frame["line"]):
                self.symbolised_frames += 1
            elif frame["name"] != "??":
                return LogLocation(NameQuery(frame["name"], own_code_only=True), note=_ASK_ROCGDB)
        return None

    def _kernel_in(self, line: str) -> LogLocation | None:
        """Return the kernel that LLVM's offload runtime names, or a frame of cuda-gdb."""
        if kernel := "omp target in" in line and _OFFLOAD_KERNEL.search(line):
            return LogLocation(NameQuery(kernel["name"], own_code_only=True), note=_ASK_A_TOOL)
        if frame := "<<<(" in line and _KERNEL_FRAME.match(line):
            if self._stop_note or not _ENDS_IN_SOURCE.search(line):
                return LogLocation(
                    NameQuery(frame["name"], own_code_only=True), is_optional=not self._stop_note, note=_ASK_CUDA_GDB
                )
            self.symbolised_frames += 1
        return None


def _sanitizer_location(text: str, is_optional: bool) -> LogLocation | None:
    if not (frame := frame_in(text)):
        return None
    kind = LogLineKind.CALLER if frame.is_caller else LogLineKind.FAULT
    return LogLocation(frame.query, kind, frame.source, is_optional=is_optional)
