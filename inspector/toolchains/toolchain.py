"""What a producer knows about causes and fixes. Each producer's module overrides the answers that differ for it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar, Self

from ...parsers.model import EmbeddedText, Format, Level
from ...parsers.provenance import ProgrammingModel
from ..model.fix import ExemptBy, Fix, Goal
from ..model.image import DeviceImage, Groups, RequestedLevel, Role
from ..model.image_details import SourceCheck
from . import ptxas
from .fingerprints import own_producers
from .fixes import Cause, doing, replacing


class Toolchain:
    """A producer, with the one image that it is asked about."""

    name: ClassVar[str]
    producer: ClassVar[str | None] = None
    """A pattern for the producer string that it writes. Its first group is the release."""
    symbol: ClassVar[str | None] = None
    """A pattern for the names that it gives to kernels."""

    def __init__(self, image: DeviceImage) -> None:
        self.image = image
        self.major = (image.compiler and image.compiler.major) or 0
        self.for_nvidia = ptxas.is_nvidia(image.content)
        self.neighbours: Sequence[DeviceImage] = (image,)

    def among(self, neighbours: Sequence[DeviceImage]) -> Self:
        """Tell the toolchain which kinds of image the whole program has, since one command may build several."""
        self.neighbours = neighbours
        return self

    # Recognition

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        """Return the release that the image names, "" if it names this producer alone, or None if it does not."""
        return _newest_release_in(cls.producer, own_producers(image)) if cls.producer else None

    @classmethod
    def by_host(cls, image: DeviceImage) -> str | None:
        """Return the same as `by_own_marks`, going by the host. This is asked only if the image names no producer."""
        return None

    @classmethod
    def may_have_made(cls, image: DeviceImage) -> bool:
        """Return whether the image fits this producer. This is asked only if no producer has recognised it."""
        return False

    @classmethod
    def has_made_host(cls, image: DeviceImage) -> bool:
        """Return whether an image among its host's constants comes from the host's own compile, and is not prebuilt."""
        return False

    def on_record(self) -> set[str]:
        """Return the flags that all of the image's sources are known to have got, and that no later one overrode."""
        return set()

    # Fixes that change the level

    def fix_to_raise(self, goal: Goal, cause: Cause | None = None, asked: Level = Level.FULL) -> Fix:
        """Return the fix that brings the code up to `goal`. An open `goal.at_least` means that any level may do.

        Removing the `cause` restores the level that the build `asked` for, which may differ from the goal.
        """
        if (drop := self.known_drop()) and drop.remedy:
            return drop.remedy
        remedy = cause.remedy if cause else None
        if remedy and goal.allows(asked):
            return remedy
        if goal.at_least is None:
            fix = self.flags_for_any_level()
        else:
            fix = self.flags_between(goal.at_least, goal.at_most or Level.FULL)
        return remedy.combined(fix) if remedy else self._unless_on_record(fix)

    def fix_without_editing(self, fix: Fix) -> Fix | None:
        """Return how to get the effect of `fix` through the compiler's environment, or None if that cannot be done."""
        return None

    def fix_to_compress(self) -> Fix | None:
        """Return how to make the debug info smaller without losing any, or None if that cannot be done."""
        return None

    def fix_to_cap(self, ceiling: Level) -> Fix:
        """Return the fix that brings the code down to `ceiling` or below."""
        if self.image.level is Level.NONE and self.image.content.has_paths_in_locations:
            return self.flags_to_hide_location_strings()
        return self.flags_to_cap(ceiling)

    def flags_for(self, level: Level) -> Fix:
        """Return how to ask this producer for `level` or more."""
        raise NotImplementedError

    def flags_between(self, floor: Level, ceiling: Level) -> Fix:
        """Return how to ask for `floor` without going above `ceiling`."""
        return self.flags_for(floor)

    def flags_for_any_level(self) -> Fix:
        """Return how to ask for debug info when nothing shows how much the user wants."""
        return self.flags_for(self.best_level())

    def flags_to_cap(self, ceiling: Level) -> Fix:
        """Return how to ask this producer for `ceiling` or less."""
        raise NotImplementedError

    def best_level(self) -> Level:
        """Return the highest level that this producer can give to this kind of image."""
        return Level.FULL

    def _unless_on_record(self, fix: Fix) -> Fix:
        """Return `fix`, unless all that it does is to add flags which the user has given already."""
        added = fix.compile.add
        if not added or fix.compile.mentioned or not self.on_record().issuperset(added):
            return fix
        given = f"{' '.join(added)} is on record already, and did not reach this code"
        return doing(f"{given}: rebuild the library or input that it comes from, or exempt it", ExemptBy.KERNELS)

    # Why the level is what it is

    def known_drop(self) -> Cause | None:
        """Return the cause if this producer discards the debug info of this image, whatever was asked."""
        if self.image.format is not Format.SPIRV:
            return None
        from . import llvm_spirv

        return llvm_spirv.dropped_by_backend(self.image, llvm_major=0)

    def why_lowered(self) -> Cause | None:
        """Return the cause if this producer turns a request for more into line directives in optimised code."""
        return None

    def why_below(self, floor: Level, reached: Level) -> Cause:
        """Return why the code is below `floor`, where no rule has seen a request get lost."""
        if self.image.asked and self.image.asked.level >= floor:
            return Cause("the request did not reach the device compiler for this code, or a later option lowered it")
        if self.image.compiles:
            return Cause("its compile command does not ask for this level")
        return Cause("it seems to have been compiled without the option for this level")

    def why_above(self) -> Cause:
        """Return why the image has debug info."""
        if self.image.level is Level.NONE and self.image.content.has_paths_in_locations:
            return Cause("OpenMP's location strings record build paths, without any debug option")
        return Cause("a debug option reached the device compiler")

    def why_lost(self, lost: Sequence[RequestedLevel], program: Sequence[DeviceImage]) -> Cause:
        """Return why the recorded options in `lost` came to nothing. `program` has the images that ship with it."""
        from . import ocloc

        stripped = Cause("a later step removed the debug info, such as a linker or optimiser that strips")
        return ptxas.why_lost(self.image, lost) or ocloc.why_lost(self.image, lost, program) or stripped

    def why_host_only(self) -> Cause:
        """Return why the host has debug info and the image has none."""
        return Cause("the debug option reached the host's compiler only")

    def why_split(self) -> Cause:
        """Return why the image's variables are in a `.dwo` file."""
        return Cause("split DWARF moved the variables to a .dwo file", doing("keep the .dwo beside the binary"))

    def why_split_off(self) -> Cause:
        """Return why a shader's debug info is in a file of its own."""
        return Cause("an option of the compiler moved it there", doing("give that file to the debugger"))

    def flags_for_a_compile_unit(self) -> Fix:
        """Return how to get a compile unit for a line table that has none."""
        return self.flags_for(Level.LINE_TABLES)

    def link_risk(self) -> Cause | None:
        """Return the cause if linking this NVPTX bitcode, which has debug info, can fail."""
        if self.image.level is Level.LINE_DIRECTIVES:
            return None
        return Cause(LINK_OPTIMIZES, doing("give ptxas -g when the module is linked, or keep it to line directives"))

    def marks_inlining_in_lines(self) -> bool:
        """Return whether the line table shows inlined calls even without DIEs."""
        return False

    def nests_outlined_regions(self) -> bool:
        """Return whether even a correct build puts each outlined region's DIE under a function without addresses."""
        return False

    # Optimisation

    def unoptimized_part(self) -> Groups:
        """Return the functions of an unoptimised image that were built in debug mode."""
        return ptxas.unoptimized_part(self.image)

    def why_unoptimized(self) -> Cause:
        """Return why the image is not optimised."""
        return Cause("it was compiled with -O0, or with no -O option", replacing("-O0", "-O2"))

    def fix_to_optimize(self, ceiling: Level) -> Fix:
        """Return the fix that turns optimisation on, and asks for no more debug info than `ceiling`."""
        cause = self.why_unoptimized()
        return cause.remedy or self.fix_to_cap(min(cause.ends_at or Level.NONE, ceiling))

    def flags_to_keep_variables(self) -> Fix:
        """Return how to stop the optimiser from dropping the locations of variables."""
        return doing("compile without optimisation")

    # What ships beside the levels

    def why_text_is_embedded(self) -> Cause:
        """Return why the image holds source text, PTX text or Tile IR text."""
        if EmbeddedText.SOURCE_TEXT in self.image.content.embedded_text:
            return self.why_source_is_embedded()
        keeper = "tileiras" if EmbeddedText.TILE_IR_TEXT in self.image.content.embedded_text else "ptxas"
        return Cause(f"{keeper} keeps it whenever it writes lines", ends_at=Level.NONE)

    def why_source_is_embedded(self) -> Cause:
        """Return why the image holds its source text."""
        return Cause("an option of the compiler copies it in", doing("remove that option"))

    def why_source_is_missing(self, source: SourceCheck) -> Cause | None:
        """Return the cause if this producer has a switch of its own that keeps the text of a missing source."""
        return None

    def why_paths(self) -> Cause:
        """Return why the image holds absolute build paths."""
        if self.image.content.has_paths_in_locations:
            return Cause("OpenMP's location strings record them", self.flags_to_hide_location_strings())
        remedy = self.flags_to_hide_paths()
        return Cause("debug info records them", remedy, ends_at=None if remedy else Level.NONE)

    def flags_to_hide_location_strings(self) -> Fix:
        """Return how to keep build paths out of OpenMP's location strings, which flang writes without any flag."""
        return doing("build in a neutral folder; a gate then needs an exemption for the image", ExemptBy.FORMAT)

    def flags_to_hide_paths(self) -> Fix | None:
        """Return how to keep build paths out of the debug info, or None if they can only go together with it."""
        return doing("build in a neutral folder")

    def fix_to_debug_runtime(self) -> Fix:
        """Return how to get debug info for the device runtime. The fix is empty if that cannot be done."""
        if self.image.model is ProgrammingModel.CUDA:
            return Fix()
        return doing("rebuild the device runtime with -g, and link that copy")

    def flags_for_debug_set_200(self) -> Fix:
        """Return how to get SPIR-V with the debug set `NonSemantic.Shader.DebugInfo.200`."""
        from . import llvm_spirv

        return doing(f"run llvm-spirv with {llvm_spirv.SET_200_FLAG} (not in 15)")

    def why_opaque(self) -> Cause:
        """Return why the level of the image cannot be told."""
        is_linked = self.image.host and self.image.host.linked
        if self.image.format is Format.NVVM_LTO and self.image.role is Role.PRELINK:
            text = "it is an input of the device link, and no readable image of the same compile has its options"
            step = "compile PTX beside it, as -dlto does and code=lto_NN alone does not, or exempt it"
            return Cause(text, doing(step, ExemptBy.FORMAT))
        if self.image.format is Format.NVVM_LTO and is_linked:
            step = "link the device code with nvcc -dlto, or exempt it if it is meant to be linked at run time"
            return Cause("the link left it as LTO IR, and generated no code from it", doing(step, ExemptBy.FORMAT))
        if self.image.format is Format.GCC_LTO and is_linked:
            step = "link with -fopenmp or -fopenacc and the -foffload target, or exempt it"
            return Cause("the link generated no device code from it", doing(step, ExemptBy.FORMAT))
        if self.image.format is Format.NVVM_LTO:
            step = "audit the linked file, where it has become a cubin; if it ships unlinked, exempt it"
            return Cause("-dlto leaves code generation to the device link", doing(step, ExemptBy.FORMAT))
        if self.image.format is Format.GCC_LTO:
            return Cause("GCC compiles device code only at the link", doing("audit the linked file"))
        remedy = doing("try a newer debugaudit, or exempt it", ExemptBy.FORMAT)
        return Cause("the format is private, or newer than this release", remedy)


LINK_OPTIMIZES = "ptxas refuses debug info in optimised code, and the link optimises by default"


@lru_cache(maxsize=1024)
def release_in(pattern: str, producers: tuple[str, ...]) -> str | None:
    """Return the release in the first producer string that matches `pattern`, or None if none does."""
    found = next(filter(None, (re.search(pattern, producer) for producer in producers)), None)
    return found[1][:20].rstrip(".") if found else None


@lru_cache(maxsize=1024)
def _newest_release_in(pattern: str, producers: tuple[str, ...]) -> str | None:
    """Return the newest release that a producer string names.

    An older one built a device library. LLVM reads no bitcode that is newer than itself, and a linker lists the idents
    in no fixed order.
    """
    releases = (release for producer in producers if (release := release_in(pattern, (producer,))) is not None)
    return max(releases, key=lambda release: [int(number) for number in re.findall(r"\d+", release)], default=None)


def host_producers(image: DeviceImage) -> tuple[str, ...]:
    """Return the host's producer strings, or none if the host holds the image as mere data."""
    if not (image.model or image.host_units):
        return ()
    return (*(unit.producer or "" for unit in image.host_units), *(image.host.producers if image.host else ()))
