"""Defines a device image, with all that is known of it: its content, its host, its compiler and its role."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from ...parsers.errors import Problem, ProblemKind
from ...parsers.images.debug_parts import DebugCost
from ...parsers.model import Format, FunctionGroup, Host, HostUnit, Image, Level, ScopeBytes, VariableCounts
from ...parsers.privacy import Public, Sentence, Symbol
from ...parsers.provenance import OptionsOrigin, ProgrammingModel, RecordedOptions, Tool
from ...parsers.sentences import sentence
from .image_details import FunctionDetail, ImageDetails

Groups = tuple[FunctionGroup, ...]
_FORMAT_NAMES = {Format.SPIRV: "SPIR-V", Format.CPU_ELF: "CPU code"}


class Role(StrEnum):
    """What an image is to the program that holds it."""

    CODE = "code"
    """The image is the program's own device code."""
    EMPTY = "empty"
    """The image is readable and defines no function."""
    PRELINK = "prelink"
    """The image is an input of the device link that was left in the linked file."""
    EMBEDDED = "embedded"
    """The image is IR that a native device binary carries beside its machine code."""
    VENDOR = "vendor"
    """The image comes prebuilt from a vendor's library, such as cuRAND."""


class RequestedLevel(NamedTuple):
    """The level that the build asked for, as inferred from a recorded flag or else from the host's DWARF."""

    level: Level
    tool: Tool | None = None
    """The tool whose options were recorded, or None if the host's DWARF is the evidence."""
    flag: Sentence = ""
    origin: OptionsOrigin | None = None

    @property
    def evidence(self) -> str:
        """A phrase that says where the request was seen."""
        if not self.tool:
            return "the level of the host unit's DWARF"
        if self.tool is Tool.DRIVER:  # To a GPU programmer, "the driver" is the GPU's.
            return sentence("{} in the compile command ({})", self.flag or "no device debug flag", self.origin)
        return sentence("{} {} in {}", self.tool, self.flag or "without a device debug flag", self.origin)


class Compiler(NamedTuple):
    """The compiler that produced an image."""

    name: Public
    """The name of the compiler's module in `toolchains/`."""
    version: Public = ""

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()

    @property
    def major(self) -> int | None:
        """The major version, or None if the version is not known."""
        return int(self.version.partition(".")[0]) if self.version else None


class Vendor(NamedTuple):
    """The prebuilt library that an image belongs to, and how it was recognised."""

    name: Public
    evidence: Sentence


class LlvmCheck(NamedTuple):
    """The result of asking LLVM whether it would keep a module's debug info."""

    discards: bool | None
    """Whether LLVM drops the debug info, or None if LLVM could not be asked."""
    reason: Sentence = ""


class MatchedCommand(NamedTuple):
    """A command of `compile_commands.json` that made some of an image."""

    number: int
    """The command's position among those that compile device code."""
    source: str
    """The source's path, relative to the folder that holds every source."""
    target: str | None
    command: RecordedOptions
    functions: tuple[Symbol, ...]


class ProxyImage(NamedTuple):
    """The readable image by which a policy judges one that cannot be read."""

    id: Public
    level: Level


class Function(NamedTuple):
    """A function that a device image defines."""

    name: Symbol
    """The raw symbol, which is not demangled."""
    kernel: bool
    """Whether the function is a kernel or a shader's entry point."""
    runtime: bool
    """Whether the toolchain supplied the function, as opposed to the user."""
    level: Level
    """The debug level that the function has."""
    source: str | None
    """The source file of the function's compile unit, or None if that is not known."""
    detail: FunctionDetail | None
    """The line and variable statistics, or None without `--deep`."""


class DeviceImage(NamedTuple):
    """One piece of device code, such as a cubin, a PTX module or an AMD code object."""

    id: Public
    """An identifier such as `1.2`, which is unique in the report and the same from run to run."""
    location: Sentence
    """Where the image is stored, such as `.nv_fatbin[0]` or `pkg.whl!lib/x.so:.nv_fatbin[0]`."""
    members: tuple[str, ...]
    """The names of the nested archive members that lead to the image, outermost first."""
    location_in_member: Sentence
    """Where the image is stored in the innermost member, or in the file if that is no archive."""
    role: Role
    """What the image is to its program."""
    content: Image
    """The facts that were read from the image, completed from its container and its host."""
    packaged: int = 0
    """The number of `members` that lead to a member of a package, which is a program of its own."""
    model: ProgrammingModel | None = None
    """The programming model, such as CUDA or HIP, or None if it is not known."""
    compiler: Compiler | None = None
    """The compiler that produced the image, or None if its bytes do not tell."""
    asked: RequestedLevel | None = None
    """The level that the build requested, or None if there is no evidence of it."""
    host: Host | None = None
    """The host binary that holds the image, or None for a bare device file."""
    host_units: tuple[HostUnit, ...] = ()
    """The host's compile units that the image belongs to."""
    compression_ratio: float = 1.0
    """The image's stored size divided by its unpacked size."""
    debug_cost: DebugCost = DebugCost()
    """What the debug data consists of, and what it takes in the input."""
    cached: bool = False
    """Whether the image is an entry of a JIT's cache, whose file name tells the reader nothing."""
    vendor: Vendor | None = None
    """The prebuilt library that the image belongs to, if any."""
    llvm_check: LlvmCheck | None = None
    """LLVM's opinion of the debug info. Only LLVM IR has one, and only with `--deep`."""
    details: ImageDetails = ImageDetails()
    """The facts that are gathered only on request, as with `--deep` or `--sources`."""
    candidates: tuple[Public, ...] = ()
    """The compilers that could have produced the image, if `compiler` is None."""
    sibling_formats: tuple[Format, ...] = ()
    """The formats of all the images in the same host."""
    is_prebuilt: bool = False
    """Whether the host holds the image as plain data, so that the host's compile did not produce it."""
    compiles: tuple[MatchedCommand, ...] = ()
    """The commands of `compile_commands.json` that produced the image."""
    has_namesake: bool = False
    """Whether the source's extension is unknown and another unit of the file has the same stem."""
    proxy: ProxyImage | None = None
    """For LTO IR, the readable image from the same compile, by which `--max` judges it."""
    linked_as: ProxyImage | None = None
    """For LTO IR, the cubin of an audited program that was linked from it, by which `--require` judges it."""

    @property
    def format(self) -> Format:
        """The kind of image, such as cubin, PTX or SPIR-V."""
        return self.content.format

    @property
    def arch(self) -> str | None:
        """The target processor, such as `sm_90`, or None if the image names none."""
        return self.content.arch

    @property
    def level(self) -> Level:
        """The highest level of any function, the toolchain's included."""
        return self.content.level

    @property
    def optimized(self) -> bool | None:
        """Whether the code was optimised, or None if nothing records that."""
        return self.content.optimized

    @property
    def stored_debug_bytes(self) -> int:
        """The bytes that the debug info takes in the input. This is an estimate for a compressed image."""
        return self.debug_cost.stored

    @property
    def damage(self) -> Problem | None:
        """The reason why the image could not be read, or None if it was read or is merely in a private format."""
        problem = self.content.problem
        return problem if problem and problem.kind is not ProblemKind.OPAQUE else None

    @property
    def functions(self) -> list[Function]:
        """Every function that the image defines, the toolchain's included."""
        details = self.details.by_function or {}
        return [
            Function(
                name=name,
                kernel=group.kernel,
                runtime=group.runtime,
                level=group.level,
                source=group.source,
                detail=details.get(name),
            )
            for group in self.content.groups
            for name in sorted(group.names)
        ]

    @property
    def kernels(self) -> dict[str, Level]:
        """The level of each kernel that the toolchain did not supply."""
        return {name: group.level for group in self.kernel_groups for name in group.names}

    @property
    def gone_variables(self) -> dict[str, tuple[str, ...]]:
        """The variables that were optimised out, for each kernel that was selected by name under `--deep`."""
        if not (details := self.details.by_function):
            return {}
        found = ((name, details[name].gone_variables) for name in self.kernels)
        return {name: gone for name, gone in found if gone is not None}

    @property
    def user_groups(self) -> Groups:
        """The groups of functions that the toolchain did not supply."""
        return tuple([group for group in self.content.groups if not group.runtime])

    @property
    def kernel_groups(self) -> Groups:
        """The groups of kernels that the toolchain did not supply."""
        return tuple([group for group in self.content.groups if group.kernel and not group.runtime])

    @property
    def judged_groups(self) -> Groups:
        """The groups that a policy judges, which are the user's kernels.

        An image without kernels is judged by those of the user's functions that have the highest level.
        """
        if kernels := self.kernel_groups:
            return kernels
        functions = self.user_groups
        best = max((group.level for group in functions), default=None)
        return tuple([group for group in functions if group.level is best])

    @property
    def target(self) -> str:
        """The processor, or for IR that suits any processor, the format."""
        return self.content.arch or _FORMAT_NAMES.get(self.content.format, self.content.format)


def named_in(groups: Iterable[FunctionGroup], names: Container[str]) -> Groups:
    """Return the groups with only the functions that are among `names`, leaving out those that become empty."""
    picked = (group._replace(names=tuple(name for name in group.names if name in names)) for group in groups)
    return tuple(group for group in picked if group.names)


def readable_code(images: Iterable[DeviceImage]) -> list[DeviceImage]:
    """Return the images that are the program's own code and whose level is known."""
    return [image for image in images if image.role is Role.CODE and image.content.level is not Level.UNKNOWN]


def count_by_level(groups: Iterable[FunctionGroup]) -> dict[Level, int]:
    """Return the number of functions at each level, lowest level first."""
    counts: Counter[Level] = Counter()
    for group in groups:
        counts[group.level] += len(group.names)
    return {level: counts[level] for level in sorted(counts)}


def user_level(image: Image) -> Level:
    """Return the highest level of any function that the user wrote."""
    if image.level is Level.NONE:  # This shortcut covers most libraries, and several rules call this.
        return Level.NONE
    return max([group.level for group in image.groups if not group.runtime], default=Level.NONE)


def variables_in(images: Iterable[DeviceImage]) -> VariableCounts | None:
    """Sum the variable counts of the user's functions at level `full`. Return None without `--deep`."""
    counts = [detail.variables for detail in _described(images) if detail.variables]
    return VariableCounts(*map(sum, zip(*counts, strict=True))) if counts else None


def scope_bytes_in(images: Iterable[DeviceImage]) -> ScopeBytes | None:
    """Sum the scope bytes of the user's functions at level `full`, or return None if none were counted."""
    counts = [detail.scope_bytes for detail in _described(images) if detail.scope_bytes]
    return ScopeBytes(*map(sum, zip(*counts, strict=True))) if counts else None


def _described(images: Iterable[DeviceImage]) -> Iterator[FunctionDetail]:
    """Yield the details of the user's functions at level `full`."""
    for image in images:
        if details := image.details.by_function:
            yield from (
                details[name] for group in image.user_groups if group.level is Level.FULL for name in group.names
            )
