"""The facts that readers return. They hold no buffer, so they are cheap to keep and to send between processes."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from .errors import Problem
from .privacy import Folder, Producer, Public, Sentence, Symbol
from .provenance import KnownProducer, RecordedOptions, ToolVersion


class Level(StrEnum):
    """A debug level. Levels compare by rank; like NaN, `UNKNOWN` is neither above nor below any other."""

    NONE = "none"
    LINE_DIRECTIVES = "line-directives"
    LINE_TABLES = "line-tables"
    FULL = "full"
    UNKNOWN = "unknown"

    def __lt__(self, other: str) -> bool:
        return _RANK[self] < _RANK[other]

    def __le__(self, other: str) -> bool:
        return _RANK[self] <= _RANK[other]

    def __gt__(self, other: str) -> bool:
        return _RANK[self] > _RANK[other]

    def __ge__(self, other: str) -> bool:
        return _RANK[self] >= _RANK[other]


_RANK: dict[str, float] = {level: float("nan") if level is Level.UNKNOWN else rank for rank, level in enumerate(Level)}


def highest(levels: Iterable[Level]) -> Level:
    distinct = set(levels)
    return Level.UNKNOWN if Level.UNKNOWN in distinct else max(distinct, default=Level.NONE)


class Format(StrEnum):
    CUBIN = "cubin"
    PTX = "ptx"
    AMDGCN = "amdgcn"
    SPIRV = "spirv"
    BITCODE = "bitcode"
    LLVM_TEXT = "llvm-text"
    DXIL = "dxil"
    TILE_IR = "tile-ir"
    ZEBIN = "zebin"
    CPU_ELF = "cpu-elf"
    NVVM_LTO = "nvvm-lto"
    OPTIX_IR = "optix-ir"
    METALLIB = "metallib"
    GCC_LTO = "gcc-lto"
    UNKNOWN = "unknown"


LLVM_IR = (Format.BITCODE, Format.LLVM_TEXT)


class EmbeddedText(StrEnum):
    """Text that ships inside an image, and shows more of the source than its level does."""

    SOURCE_TEXT = "source text"
    PTX_TEXT = "PTX text"
    TILE_IR_TEXT = "Tile IR text"
    REGISTER_MAPS = "register maps"


class StaleDebugData(StrEnum):
    """Debug data of a copy that the device link discarded is tied to a function's code."""

    MISLEADING = "misleading"  # it is fuller than what really describes the code, so a debugger prefers it
    SPARE = "spare"  # the code's own is there too, and as full
    UNDECIDED = "undecided"  # nothing shows which copy was kept, and the level is that of the fullest


class UnreachableReason(StrEnum):
    """Why a debugger does not find a function's rows."""

    NO_UNIT = "no-unit"
    BESIDE_UNITS = "beside-units"  # they have no unit, in a cubin in which other code has one
    UNIT_WITHOUT_RANGE = "unit-without-range"
    OUTSIDE_UNIT_RANGE = "outside-unit-range"  # a line still leads to an address, but no address to a line
    SPLIT_UNIT_MISSING = "split-unit-missing"


class FunctionGroup(NamedTuple):
    """Functions that differ only in name. A library can have 100,000 kernels and few kinds of them."""

    kernel: bool
    runtime: bool
    level: Level
    source: str | None
    names: tuple[Symbol, ...]
    stale: StaleDebugData | None = None
    unreachable: UnreachableReason | None = None
    included_source: str | None = None  # defines them, where their unit includes other sources as a unity build does


class VariableCounts(NamedTuple):
    parameters: int = 0
    located_parameters: int = 0
    locals: int = 0
    located_locals: int = 0


class ScopeBytes(NamedTuple):
    """Over a function's variables: the bytes of code in their scopes, and those in which they have a location."""

    total: int = 0
    located: int = 0


class DefectKind(StrEnum):
    DANGLING_REFERENCE = "dangling-reference"
    UNDECLARED_SYMBOL = "undeclared-symbol"
    LINE_PAST_SOURCE = "line-past-source"
    MISPLACED_INSTRUCTION = "misplaced-instruction"
    INLINE_CONTEXT = "inline-context"
    LOST_CALLS = "lost-calls"  # only the chains of inlined calls are wrong, and no option causes it


class Defect(NamedTuple):
    """Something in the debug info that makes a debugger reject or misread the image."""

    kind: DefectKind
    seen: Sentence  # reads on from "in the sm_80 cubin of a.cu, "


class ShaderDebugFile(NamedTuple):
    """An image's debug info was split off into a file that only a debugger is given."""

    name: str | None  # None where a shader has only an id to match that file by


class DebugTarget(NamedTuple):
    """PTX's `.target` says `debug`, which turns optimisation off for all of its functions."""

    units: tuple[str, ...]  # the sources of the units with DWARF entries, any of which makes LLVM write the word


class Image(NamedTuple):
    format: Format
    level: Level = Level.NONE
    groups: tuple[FunctionGroup, ...] = ()
    arch: Public | None = None
    target_id: Public | None = None  # the processor with its features
    triple: Public | None = None
    size: int = 0
    debug_bytes: int = 0
    optimized: bool | None = None
    producers: tuple[Producer, ...] = ()  # as the image spells them
    tool_versions: tuple[ToolVersion, ...] = ()
    recorded: tuple[RecordedOptions, ...] = ()
    sources: tuple[str, ...] = ()  # one per translation unit
    absolute_paths: tuple[Folder, ...] = ()
    has_paths_in_locations: bool = False  # some of those are in OpenMP's location strings, and not debug info
    embedded_text: tuple[EmbeddedText, ...] = ()
    dated_files: tuple[tuple[str, int], ...] = ()  # each path with its recorded time, in seconds since 1970
    missing_dwo: tuple[str, ...] = ()
    companion: ShaderDebugFile | None = None
    debug_target: DebugTarget | None = None
    debug_sets: tuple[Public, ...] = ()  # the SPIR-V sets in use
    has_debug_unit: bool = False  # IR can describe a unit and still have no line
    unused_level: Level = Level.NONE  # of the units that give no function their level, such as those of variables
    unused_sources: tuple[str, ...] = ()  # of the units that make `unused_level` full
    is_split_dwarf: bool = False  # a .dwo or a .dwp
    remarks: tuple[Sentence, ...] = ()
    problem: Problem | None = None
    digest: Public | None = None  # of an image in a private format, to recognise the same bytes in another file

    @property
    def made_by(self) -> tuple[str, ...]:
        """For display."""
        return tuple(dict.fromkeys([*self.producers, *map(str, self.tool_versions)]))

    def version_of(self, writer: KnownProducer) -> ToolVersion | None:
        for tool_version in self.tool_versions:
            if tool_version.producer is writer:
                return tool_version
        return None


class ReadOptions(NamedTuple):
    """What a command wants of each image, besides its levels."""

    deep: bool = False  # the question touches everything, so skipping gains nothing and would hide damage
    shortcuts: bool = True
    visitor: Callable[[Any], object] | None = None  # put to each image's view; see `ReadImage.answer`
    needs_addresses: bool = False  # the question asks where code lies, even in an image without debug data
    decides: bool = False  # a verdict rests on the answer, so no shortcut may skip bytes that could be damaged

    @property
    def may_shortcut(self) -> bool:
        return self.shortcuts and not (self.deep or self.decides)


class HostUnit(NamedTuple):
    source: str
    level: Level | None  # None where the host's DWARF is gone or cannot be matched
    producer: Producer | None = None
    recorded: RecordedOptions | None = None
    generated_by: KnownProducer | None = (
        None  # set where the host compiler saw a file that this tool made from the source
    )


class Host(NamedTuple):
    description: Public  # "ELF x86-64 executable"
    linked: bool = False
    stripped: bool = False
    has_debug_info: bool | None = None  # None where the host's debug info is in a format that is not read
    soname: str | None = None
    producers: tuple[Producer, ...] = ()
    offload_kernels: int = 0  # kernels that the host lists, looked for only when it has no image
    external_code: "ExternalDeviceCode | None" = None
    has_codeview: bool = False  # an object has CodeView types, or a linked file names a PDB


class ExternalDeviceCode(NamedTuple):
    """Device code that belongs to a host file and is kept outside it."""

    kpack: bool  # otherwise the file is a debug companion
    places: tuple[str, ...] = ()
    build_id: Public | None = None
