"""Defines the facts that readers return. They hold no buffers, so they are cheap to keep and to send to a process."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from .errors import Problem
from .privacy import Folder, Producer, Public, Sentence, Symbol
from .provenance import KnownProducer, RecordedOptions, ToolVersion


class Level(StrEnum):
    """A debug level. Levels compare by rank; like NaN, `UNKNOWN` is neither above nor below any other."""

    NONE = "none"
    """No code has a source line."""
    LINE_DIRECTIVES = "line-directives"
    """The code has source lines but no compile unit describes it, as with `nvcc -lineinfo`."""
    LINE_TABLES = "line-tables"
    """The code has lines and a compile unit, but the unit describes no variable, parameter or type."""
    FULL = "full"
    """The code has lines, and its compile unit describes a variable, parameter or type, as with `nvcc -G`."""
    UNKNOWN = "unknown"
    """The level cannot be determined, because the image is damaged or in a format that cannot be read."""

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
    """Return the highest of the levels, `UNKNOWN` if any is unknown, or `NONE` if there are none."""
    distinct = set(levels)
    return Level.UNKNOWN if Level.UNKNOWN in distinct else max(distinct, default=Level.NONE)


class Format(StrEnum):
    """The file format of a device image."""

    CUBIN = "cubin"
    """An ELF file with machine code for an NVIDIA GPU."""
    PTX = "ptx"
    """NVIDIA's virtual assembly language, as text."""
    AMDGCN = "amdgcn"
    """An ELF code object with machine code for an AMD GPU."""
    SPIRV = "spirv"
    """A binary SPIR-V module."""
    BITCODE = "bitcode"
    """LLVM IR as bitcode."""
    LLVM_TEXT = "llvm-text"
    """LLVM IR as text, as in a `.ll` file."""
    DXIL = "dxil"
    """A DirectX shader in a DXBC container."""
    TILE_IR = "tile-ir"
    """CUDA Tile IR bytecode."""
    ZEBIN = "zebin"
    """Machine code for an Intel GPU, as a zebin or in the older patch token format."""
    """A binary with machine code for an Intel GPU."""
    CPU_ELF = "cpu-elf"
    """An ELF offload image whose target is a CPU."""
    NVVM_LTO = "nvvm-lto"
    """NVIDIA's private IR for link-time optimisation."""
    OPTIX_IR = "optix-ir"
    """NVIDIA's private IR for OptiX programs."""
    METALLIB = "metallib"
    """An Apple Metal library."""
    GCC_LTO = "gcc-lto"
    """GCC's intermediate code for an offload target."""
    UNKNOWN = "unknown"
    """A format that was not recognised."""


LLVM_IR = (Format.BITCODE, Format.LLVM_TEXT)


class EmbeddedText(StrEnum):
    """Text that ships inside an image, and shows more of the source than its level does."""

    SOURCE_TEXT = "source text"
    PTX_TEXT = "PTX text"
    TILE_IR_TEXT = "Tile IR text"
    REGISTER_MAPS = "register maps"


class StaleDebugData(StrEnum):
    """The effect of debug data that points at a function but describes a copy that the device link discarded."""

    MISLEADING = "misleading"  # It is fuller than the function's own debug data, so a debugger prefers it.
    SPARE = "spare"  # The function's own debug data is present too, and is as full.
    UNDECIDED = "undecided"  # Nothing shows which copy was kept, so the level is that of the fullest.


class UnreachableReason(StrEnum):
    """The reason why a debugger does not find a function's line table rows."""

    NO_UNIT = "no-unit"
    BESIDE_UNITS = "beside-units"  # The rows have no compile unit, although other code in the cubin has one.
    UNIT_WITHOUT_RANGE = "unit-without-range"
    OUTSIDE_UNIT_RANGE = "outside-unit-range"  # A line still maps to an address, but no address maps to a line.
    SPLIT_UNIT_MISSING = "split-unit-missing"


class FunctionGroup(NamedTuple):
    """A group of functions that differ only in name. A library can have 100,000 kernels and few kinds of them."""

    kernel: bool
    runtime: bool
    level: Level
    source: str | None
    names: tuple[Symbol, ...]
    stale: StaleDebugData | None = None
    unreachable: UnreachableReason | None = None
    # This is the source that defines them, if their compile unit includes other sources as a unity build does.
    included_source: str | None = None


class VariableCounts(NamedTuple):
    """The numbers of parameters and local variables, and how many of each have a location."""

    parameters: int = 0
    located_parameters: int = 0
    locals: int = 0
    located_locals: int = 0


class ParameterCounts(NamedTuple):
    """The number of parameters that a function declares, without those of inlined calls, and how many are located."""

    total: int = 0
    located: int = 0


class ScopeBytes(NamedTuple):
    """The bytes of code in the scopes of a function's variables, and those in which the variables have a location."""

    total: int = 0
    located: int = 0


class DefectKind(StrEnum):
    """A kind of fault in an image's debug info."""

    DANGLING_REFERENCE = "dangling-reference"
    UNDECLARED_SYMBOL = "undeclared-symbol"
    LINE_PAST_SOURCE = "line-past-source"
    MISPLACED_INSTRUCTION = "misplaced-instruction"
    INLINE_CONTEXT = "inline-context"
    REFUSED_SYNTAX = "refused-syntax"
    PARENT_WITHOUT_CODE = "parent-without-code"
    LOST_CALLS = "lost-calls"  # Only the chains of inlined calls are wrong, and no option causes it.


class Defect(NamedTuple):
    """Something in the debug info that makes a debugger reject or misread the image."""

    kind: DefectKind
    seen: Sentence  # This continues a sentence that starts like "in the sm_80 cubin of a.cu, ".


class SeparateDebugFile(NamedTuple):
    """The separate file into which a shader's debug info was split, and which only a debugger is given."""

    name: str | None  # This is None if the shader identifies the file only by an id.


class DebugTarget(NamedTuple):
    """The `debug` option of a PTX `.target` directive, which turns optimisation off for the whole module."""

    # These are the sources of the compile units with DIEs, any of which makes LLVM write the option.
    units: tuple[str, ...]


class Image(NamedTuple):
    """The facts that were read from one device image."""

    format: Format
    level: Level = Level.NONE
    groups: tuple[FunctionGroup, ...] = ()
    arch: Public | None = None
    target_id: Public | None = None  # This is the processor with its features.
    triple: Public | None = None
    size: int = 0
    debug_bytes: int = 0
    optimized: bool | None = None
    producers: tuple[Producer, ...] = ()  # These are spelled as in the image.
    # These are the producers of the compile units that cover code, without the idents of linked libraries.
    unit_producers: tuple[Producer, ...] = ()
    tool_versions: tuple[ToolVersion, ...] = ()
    recorded: tuple[RecordedOptions, ...] = ()
    sources: tuple[str, ...] = ()  # There is one for each translation unit.
    absolute_paths: tuple[Folder, ...] = ()
    # If true, some absolute paths are in OpenMP's location strings, which are not debug info.
    has_paths_in_locations: bool = False
    embedded_text: tuple[EmbeddedText, ...] = ()
    dated_files: tuple[tuple[str, int], ...] = ()  # Each path has its recorded time, in seconds since 1970.
    missing_dwo: tuple[str, ...] = ()
    companion: SeparateDebugFile | None = None
    debug_target: DebugTarget | None = None
    debug_sets: tuple[Public, ...] = ()  # These are the SPIR-V debug instruction sets in use.
    has_debug_unit: bool = False  # IR can have a compile unit and still have no line.
    # This is the level of the compile units that cover no function, such as those with only variables.
    unused_level: Level = Level.NONE
    unused_sources: tuple[str, ...] = ()  # These are the sources of the units that make `unused_level` full.
    is_split_dwarf: bool = False  # This is true for a .dwo or .dwp file.
    remarks: tuple[Sentence, ...] = ()
    problem: Problem | None = None
    # An image in a private format has this hash, so that the same bytes can be recognised in another file.
    digest: Public | None = None

    @property
    def made_by(self) -> tuple[str, ...]:
        """The distinct producers and tool versions, for display."""
        return tuple(dict.fromkeys([*self.producers, *map(str, self.tool_versions)]))

    def version_of(self, writer: KnownProducer) -> ToolVersion | None:
        """Return the recorded version of this tool, or None if the image does not name the tool."""
        for tool_version in self.tool_versions:
            if tool_version.producer is writer:
                return tool_version
        return None


class OtherTargets(NamedTuple):
    """How to read the images that the report is not about. Their levels are still needed, to compare the rest with."""

    is_wanted: Callable[[list[str]], bool]  # It is given the names of an image's target.
    visitor: Callable[[Any], object] | None


class ReadOptions(NamedTuple):
    """The options that say what a command needs from each image, besides its levels."""

    deep: bool = False  # If true, the visitor reads everything, so skipping gains nothing and would hide damage.
    shortcuts: bool = True
    # This is called with each image's view, and its result becomes `ReadImage.answer`.
    visitor: Callable[[Any], object] | None = None
    needs_addresses: bool = False  # If true, the visitor needs code addresses, even in an image without debug data.
    # If true, a verdict depends on the result, so no fast path may skip bytes that could be damaged.
    decides: bool = False
    other_targets: OtherTargets | None = None

    @property
    def may_shortcut(self) -> bool:
        """Whether a fast path may leave parts of an image unread."""
        return self.shortcuts and not (self.deep or self.decides)

    def for_target(self, arch: str | None, *target_ids: str | None) -> "ReadOptions":
        """Return the options for an image of this target, which are not `deep` if it is one of `other_targets`."""
        others = self.other_targets
        if not (others and self.shortcuts and arch) or others.is_wanted([arch, *filter(None, target_ids)]):
            return self
        return self._replace(deep=False, visitor=others.visitor)


class HostUnit(NamedTuple):
    """A translation unit of the host code."""

    source: str
    level: Level | None  # This is None if the host's DWARF is missing or cannot be matched.
    producer: Producer | None = None
    recorded: RecordedOptions | None = None
    generated_by: KnownProducer | None = None
    """The tool that generated the host compiler's input from the source, if any did."""
    included_sources: tuple[str, ...] = ()
    """The other sources that the host's lines name in a unit of nvcc, as they do in a unity build."""


class OpenMpRuntime(StrEnum):
    """The family of OpenMP runtime that host code was compiled for."""

    LLVM = "LLVM"  # Clang, flang and Intel's compilers use it.
    GNU = "GNU"


class Host(NamedTuple):
    """The facts that were read from a host file, such as an object, a library or an executable."""

    description: Public  # An example is "ELF x86-64 executable".
    linked: bool = False
    stripped: bool = False
    has_debug_info: bool | None = None  # This is None if the debug info is in a format that is not read.
    soname: str | None = None
    producers: tuple[Producer, ...] = ()
    offload_kernels: int = 0  # The kernels that the host lists are counted only if it has no image.
    # If the host has no image, this is the runtime of any OpenMP target regions, which then run on the host.
    target_regions_by: OpenMpRuntime | None = None
    external_code: "ExternalDeviceCode | None" = None
    is_pytorch_extension: bool = False  # It needs PyTorch's libraries or symbols, and is not one of them.
    has_codeview: bool = False  # This is true if an object has CodeView types or a linked file names a PDB.
    compiled_by: KnownProducer | None = None  # This is set for a compiler that leaves no ident in `producers`.


class ExternalDeviceCode(NamedTuple):
    """Device code that belongs to a host file and is kept outside it."""

    kpack: bool  # If false, the file is a debug companion.
    places: tuple[str, ...] = ()
    build_id: Public | None = None
