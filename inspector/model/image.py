"""A device image, with all that is known of it: its content, its host, its compiler and its role."""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from ...parsers.errors import Problem, ProblemKind
from ...parsers.model import Format, FunctionGroup, Host, HostUnit, Image, Level, ScopeBytes, VariableCounts
from ...parsers.privacy import Public, Sentence, Symbol
from ...parsers.provenance import OptionsOrigin, ProgrammingModel, RecordedOptions, Tool
from ...parsers.sentences import sentence
from .image_details import FunctionDetail, ImageDetails

Groups = tuple[FunctionGroup, ...]
_FORMAT_NAMES = {Format.SPIRV: "SPIR-V", Format.CPU_ELF: "CPU code"}


class Role(StrEnum):
    CODE = "code"
    EMPTY = "empty"
    PRELINK = "prelink"
    EMBEDDED = "embedded"
    VENDOR = "vendor"


class RequestedLevel(NamedTuple):
    """The level that the build asked for, as inferred from a recorded flag or else from the host's DWARF."""

    level: Level
    tool: Tool | None = None  # None where the host's DWARF is the evidence
    flag: Sentence = ""
    origin: OptionsOrigin | None = None

    @property
    def evidence(self) -> str:
        if not self.tool:
            return "the level of the host unit's DWARF"
        return sentence("{} {} in {}", self.tool, self.flag or "without a device debug flag", self.origin)


class Compiler(NamedTuple):
    name: Public  # that of a module in toolchains/
    version: Public = ""

    def __str__(self) -> str:
        return f"{self.name} {self.version}".strip()

    @property
    def major(self) -> int | None:
        return int(self.version.partition(".")[0]) if self.version else None


class Vendor(NamedTuple):
    name: Public
    evidence: Sentence


class LlvmCheck(NamedTuple):
    discards: bool | None  # None where LLVM could not be asked
    reason: Sentence = ""


class MatchedCommand(NamedTuple):
    """A command of `compile_commands.json` that made some of an image."""

    number: int  # among the commands that compile device code
    source: str  # from the folder that holds every source
    target: str | None
    command: RecordedOptions
    functions: tuple[Symbol, ...]


class ProxyImage(NamedTuple):
    """The readable image by which a policy judges one that cannot be read."""

    id: Public
    level: Level


class Function(NamedTuple):
    name: Symbol
    kernel: bool
    runtime: bool
    level: Level
    source: str | None
    detail: FunctionDetail | None


class DeviceImage(NamedTuple):
    id: Public
    location: Sentence
    members: tuple[str, ...]  # the names on the way through archives
    location_in_member: Sentence  # inside the last of them
    role: Role
    content: Image
    model: ProgrammingModel | None = None
    compiler: Compiler | None = None
    asked: RequestedLevel | None = None
    host: Host | None = None
    host_units: tuple[HostUnit, ...] = ()
    compression_ratio: float = 1.0  # the bytes of the input that each of its own takes
    cached: bool = False  # it is an entry of a JIT's cache, whose name says nothing
    vendor: Vendor | None = None
    llvm_check: LlvmCheck | None = None
    details: ImageDetails = ImageDetails()
    candidates: tuple[Public, ...] = ()  # without a `compiler`: the producers that fit
    sibling_formats: tuple[Format, ...] = ()  # of all the images in its host
    is_prebuilt: bool = False  # it is mere data to its host, whose compile did not make it
    compiles: tuple[MatchedCommand, ...] = ()
    has_namesake: bool = False  # its source's ending is not known, and another unit of the file has the same stem
    proxy: ProxyImage | None = None  # from the same compile, for a ceiling
    linked_as: ProxyImage | None = None  # in an audited program that holds this LTO IR, for a floor

    @property
    def format(self) -> Format:
        return self.content.format

    @property
    def arch(self) -> str | None:
        return self.content.arch

    @property
    def level(self) -> Level:
        """The highest level of any function, the toolchain's included."""
        return self.content.level

    @property
    def optimized(self) -> bool | None:
        return self.content.optimized

    @property
    def stored_debug_bytes(self) -> int:
        return round(self.content.debug_bytes * self.compression_ratio)

    @property
    def damage(self) -> Problem | None:
        """Why it could not be read, unless it is sound and merely opaque."""
        problem = self.content.problem
        return problem if problem and problem.kind is not ProblemKind.OPAQUE else None

    @property
    def functions(self) -> list[Function]:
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
        """By kernel, for those that were selected by name under --deep."""
        if not (details := self.details.by_function):
            return {}
        found = ((name, details[name].gone_variables) for name in self.kernels)
        return {name: gone for name, gone in found if gone is not None}

    @property
    def user_groups(self) -> Groups:
        return tuple([group for group in self.content.groups if not group.runtime])

    @property
    def kernel_groups(self) -> Groups:
        return tuple([group for group in self.content.groups if group.kernel and not group.runtime])

    @property
    def judged_groups(self) -> Groups:
        """What the image is judged by: the user's kernels, or without any, the user's highest functions."""
        if kernels := self.kernel_groups:
            return kernels
        functions = self.user_groups
        best = max((group.level for group in functions), default=None)
        return tuple([group for group in functions if group.level is best])

    @property
    def target(self) -> str:
        """The processor, or for IR that suits any processor, the format."""
        return self.content.arch or _FORMAT_NAMES.get(self.content.format, self.content.format)


def readable_code(images: Iterable[DeviceImage]) -> list[DeviceImage]:
    return [image for image in images if image.role is Role.CODE and image.content.level is not Level.UNKNOWN]


def count_by_level(groups: Iterable[FunctionGroup]) -> dict[Level, int]:
    counts: Counter[Level] = Counter()
    for group in groups:
        counts[group.level] += len(group.names)
    return {level: counts[level] for level in sorted(counts)}


def user_level(image: Image) -> Level:
    """The highest level of any function that the user wrote."""
    if image.level is Level.NONE:  # as in most libraries, and several rules ask
        return Level.NONE
    return max([group.level for group in image.groups if not group.runtime], default=Level.NONE)


def variables_in(images: Iterable[DeviceImage]) -> VariableCounts | None:
    """Totals over the user's functions at `full`. They are counted only under --deep."""
    counts = [detail.variables for detail in _described(images) if detail.variables]
    return VariableCounts(*map(sum, zip(*counts, strict=True))) if counts else None


def scope_bytes_in(images: Iterable[DeviceImage]) -> ScopeBytes | None:
    counts = [detail.scope_bytes for detail in _described(images) if detail.scope_bytes]
    return ScopeBytes(*map(sum, zip(*counts, strict=True))) if counts else None


def _described(images: Iterable[DeviceImage]) -> Iterator[FunctionDetail]:
    for image in images:
        if details := image.details.by_function:
            yield from (
                details[name] for group in image.user_groups if group.level is Level.FULL for name in group.names
            )
