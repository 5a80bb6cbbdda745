"""What rules may ask of a producer. A producer's module overrides the answers that differ for it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar

from ...parsers.model import EmbeddedText, Format, Level
from ...parsers.provenance import ProgrammingModel
from ..model.image import DeviceImage, Groups, RequestedLevel, Role
from . import llvm_spirv, ocloc, ptxas
from .advice import Advice, Exempt, Fix, Loss


class Toolchain:
    """A producer, with the one image that it is asked about."""

    name: ClassVar[str]
    producer: ClassVar[str | None] = None  # a pattern for the producer string that it writes; group 1 is the release
    symbol: ClassVar[str | None] = None  # a pattern for the names that it gives to kernels
    stores_as_data: ClassVar[bool] = False  # its images lie among the host's constants, as prebuilt ones do

    def __init__(self, image: DeviceImage) -> None:
        self.image = image
        self.major = (image.compiler and image.compiler.major) or 0
        self.for_nvidia = ptxas.is_nvidia(image.content)

    # Recognition. A release is returned, or "" where it is not known, or None for another producer's image.

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        return release_in(cls.producer, image.content.producers) if cls.producer else None

    @classmethod
    def by_host(cls, image: DeviceImage) -> str | None:
        """Asked only when no producer knows the image by its own marks."""
        return None

    @classmethod
    def may_have_made(cls, image: DeviceImage) -> bool:
        """Asked only when no producer knows the image at all."""
        return False

    def on_record(self) -> set[str]:
        """The flags that all of the image's sources are known to have got, and that no later one overrode."""
        return set()

    # Levels

    def to_reach(self, level: Level | None, cause: str) -> Advice:
        """`None` where it is not known whether lines would do."""
        dropped = self.known_drop()
        fix = (dropped and dropped.fix) or (self.way_to(level) if level else self.way_to_any_level())
        return fix.because(cause)._replace(raises_to=level or Level.FULL)

    def to_reach_within(self, floor: Level, ceiling: Level, cause: str) -> Advice:
        """A producer whose way up leads further than it is asked has another for this."""
        return self.to_reach(floor, cause)

    def to_stay_within(self, ceiling: Level, cause: str) -> Advice:
        if self.image.level is Level.NONE and self.image.content.has_paths_in_locations:
            return self.why_paths()
        return self.way_down(ceiling).because(cause)._replace(lowers_to=ceiling)

    def to_mend(self, loss: Loss, level: Level) -> Advice:
        if loss.fix is None:
            return self.to_reach(level, loss.cause)
        return loss.fix.because(loss.cause)._replace(raises_to=level, mends_loss=True)

    def way_to(self, level: Level) -> Fix:
        """The way up, unless the user has taken it already."""
        fix = self.way_up(level)
        if not fix.flags or fix.drop or not self.on_record().issuperset(fix.flags):
            return fix
        given = f"{' '.join(fix.flags)} is on record already, and did not reach this code"
        return Fix(f"{given}: rebuild the library or input that it comes from, or exempt it", exempt=Exempt.KERNELS)

    def way_up(self, level: Level) -> Fix:
        raise NotImplementedError

    def way_down(self, ceiling: Level) -> Fix:
        raise NotImplementedError

    def way_to_any_level(self) -> Fix:
        return self.way_up(Level.FULL)

    # Known losses

    def known_drop(self) -> Loss | None:
        """Where this producer discards debug info whatever was asked."""
        return llvm_spirv.dropped_by_backend(self.image, 0)

    def why_lowered(self) -> str | None:
        """Where this producer turns a request for more into line directives in optimised code."""
        return None

    def why_below(self, floor: Level, reached: Level) -> str:
        if self.image.asked and self.image.asked.level >= floor:
            return "the request did not reach the device compiler for this code, or a later option lowered it"
        if self.image.compiles:
            return "its compile command does not ask for this level"
        return "nothing in the binary shows that this level was asked for"

    def why_above(self) -> str:
        return "a debug option reached the device compiler"

    def why_lost(self, lost: Sequence[RequestedLevel], program: Sequence[DeviceImage]) -> Loss:
        """For recorded options that ask for more than arrived. `program` has the images that ship with this one."""
        stripped = Loss("a later step removed the debug info, such as a linker or optimiser that strips")
        return ptxas.why_lost(self.image, lost) or ocloc.why_lost(self.image, lost, program) or stripped

    def why_host_only(self, host_level: Level) -> Advice:
        return self.to_reach(host_level, "the debug option reached the host's compiler only")

    def why_split(self) -> Advice:
        return Advice("split DWARF moved them to a .dwo file", "keep the .dwo beside the binary")

    def why_split_off(self) -> Advice:
        return Advice("an option of the compiler moved it there", "give that file to the debugger")

    def to_give_lines_a_unit(self) -> Fix:
        return self.way_up(Level.LINE_TABLES)

    def link_risk(self) -> Advice | None:
        """For NVPTX bitcode with debug info that is still to be linked."""
        if self.image.level is Level.LINE_DIRECTIVES:
            return None
        return Advice(LINK_OPTIMIZES, "give ptxas -g when the module is linked, or keep it to line directives")

    def marks_inlining_in_lines(self) -> bool:
        """Whether line info without entries would show an inlined call."""
        return False

    # Optimisation

    def unoptimized_part(self) -> Groups:
        return ptxas.unoptimized_part(self.image)

    def why_unoptimized(self) -> Advice:
        return Advice("-O0, or no -O option at all", "for a release, compile the device code with -O2 or above")

    def to_optimize(self, cause: str) -> Advice:
        """Where full debug info is what turns optimisation off."""
        given = self.to_stay_within(Level.LINE_DIRECTIVES, cause)
        return given._replace(fix=f"for a release, {given.fix}")

    def to_keep_variables(self) -> Fix:
        return Fix("compile without optimisation")

    # What ships beside the levels

    def why_text_is_embedded(self) -> Advice:
        if EmbeddedText.SOURCE_TEXT in self.image.content.embedded_text:
            return self.why_source_is_embedded()
        keeper = "tileiras" if EmbeddedText.TILE_IR_TEXT in self.image.content.embedded_text else "ptxas"
        return self.to_stay_within(Level.NONE, f"{keeper} keeps it whenever it writes lines")

    def why_source_is_embedded(self) -> Advice:
        return Advice("an option of the compiler copies it in", "remove that option if the source is private")

    def why_paths(self) -> Advice:
        if self.image.content.has_paths_in_locations:
            return self.to_hide_paths_of_locations().because("OpenMP's location strings record them")
        return self.to_hide_paths().because("debug info records them")

    def to_hide_paths_of_locations(self) -> Fix:
        """flang writes them in full, and without any debug flag."""
        return Fix("if the paths are private, build in a neutral folder; a gate then needs an exemption for the image")

    def to_hide_paths(self) -> Fix:
        return Fix("if the paths are private, build in a neutral folder or without debug info", lowers_to=Level.NONE)

    def to_debug_runtime(self) -> Fix:
        if self.image.model is ProgrammingModel.CUDA:
            return Fix("no flag helps, as NVIDIA ships it prebuilt; your own code is not affected")
        return Fix("only if you need to step into it: rebuild the device runtime with -g, and link that copy")

    def to_get_debug_set_200(self) -> Fix:
        return Fix(f"run llvm-spirv with {llvm_spirv.SET_200_FLAG} (not in 15)")

    def why_opaque(self) -> Advice:
        if self.image.format is Format.NVVM_LTO and self.image.role is Role.PRELINK:
            cause = "it is an input of the device link, and no readable image of the same compile has its options"
            fix = "compile PTX beside it, as -dlto does and code=lto_NN alone does not, or exempt it"
            return Advice(cause, fix, exempt=Exempt.FORMAT)
        if self.image.format is Format.NVVM_LTO:
            cause = "-dlto leaves code generation to the device link"
            fix = "audit the linked file, where it has become a cubin; if it ships unlinked, exempt it"
            return Advice(cause, fix, exempt=Exempt.FORMAT)
        if self.image.format is Format.GCC_LTO:
            return Advice("GCC compiles device code only at the link", "audit the linked file")
        cause = "the format is private, or newer than this release"
        return Advice(cause, "try a newer debugaudit, or exempt it", exempt=Exempt.FORMAT)


LINK_OPTIMIZES = "ptxas refuses debug info in optimised code, and the link optimises by default"


@lru_cache(maxsize=1024)
def release_in(pattern: str, producers: tuple[str, ...]) -> str | None:
    found = next(filter(None, (re.search(pattern, producer) for producer in producers)), None)
    return found[1][:20].rstrip(".") if found else None


def host_producers(image: DeviceImage) -> tuple[str, ...]:
    """Empty where the image is mere data to its host, whose compiler then says nothing about it."""
    if not (image.model or image.host_units):
        return ()
    return (*(unit.producer or "" for unit in image.host_units), *(image.host.producers if image.host else ()))
