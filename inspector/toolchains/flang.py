"""LLVM's flang, which compiles OpenMP offloading in Fortran. It rejects most of clang's options for the device."""

import re

from ...parsers.model import Level
from ...parsers.provenance import ProgrammingModel
from ..model.fix import Fix
from ..model.image import DeviceImage
from .fixes import SLOWER_KERNELS, Cause, adding, at_the_link, no_flag_helps, removing
from .toolchain import Toolchain, host_producers, release_in

_PRODUCER = r"flang(?:-new)? version (\d[\d.]*)"
# A kernel is named after its procedure. That name starts with _Q in a module or a main program.
_KERNEL = r"__omp_offloading_[0-9a-f]+_[0-9a-f]+__Q[MQFP]"
_MODULE_NAME = "FIRModule"  # flang gives this name to every LLVM module, so it is the source of a unit without DWARF.
_DEBUG_OPTIONS = ("-g", "-g0", "-g1", "-g2", "-g3", "-gline-tables-only", "-gline-directives-only")
_LAST = "after every other -O"
_ONLY_UNOPTIMIZED = "flang can give NVIDIA code debug info only at -O0"

NOTES = {
    "below-required": """For NVIDIA GPUs, the only way to get debug info from flang 22 is `-g -O0`. With `-g` ptxas
        refuses any other `-O`, `-gline-tables-only` crashes the compiler, and `-gline-directives-only` is ignored.""",
    "absolute-paths": """At `-O0` flang writes the source's absolute path into OpenMP's location strings, even without
        `-g`. From `-O1` on, only the host's code keeps those strings. flang has no `-ffile-prefix-map`.""",
}


class Flang(Toolchain):
    """The advice for flang. Each of its options applies to the host and the device alike."""

    name = "flang"
    producer = _PRODUCER

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        if (release := super().by_own_marks(image)) is not None:
            return release
        if image.model not in (ProgrammingModel.OPENMP, None):
            return None
        is_marked = _MODULE_NAME in image.content.sources or any(
            group.names[0].startswith("__omp_") and re.match(_KERNEL, group.names[0]) for group in image.kernel_groups
        )
        return release_in(_PRODUCER, host_producers(image)) or "" if is_marked else None

    @classmethod
    def by_host(cls, image: DeviceImage) -> str | None:
        """Return the release if flang compiled the host. Where clang compiled a part, only the image's units count."""
        if image.model is not ProgrammingModel.OPENMP:
            return None
        producers = host_producers(image)
        if release_in(r"(clang) version", producers):
            producers = tuple(unit.producer or "" for unit in image.host_units)
        return release_in(_PRODUCER, producers)

    def flags_for(self, level: Level) -> Fix:
        if level is not Level.FULL and not self.for_nvidia:
            return _debug_option("-gline-tables-only")
        fix = _debug_option("-g").combined(self.flags_to_keep_variables())
        return fix._replace(note=_ONLY_UNOPTIMIZED) if self.for_nvidia else fix

    def flags_between(self, floor: Level, ceiling: Level) -> Fix:
        if ceiling < (Level.FULL if self.for_nvidia else Level.LINE_TABLES):
            kind = "full debug info or none for NVIDIA" if self.for_nvidia else "line tables at least"
            return no_flag_helps(f"flang writes {kind}; allow that level, or exempt these kernels")
        return self.flags_for(floor)

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if ceiling >= Level.LINE_TABLES and not self.for_nvidia:
            fix = removing("-g", also=_DEBUG_OPTIONS[1:5]).combined(adding("-gline-tables-only"))
        else:
            fix = removing("-g" if self.image.level is Level.FULL else "-gline-tables-only", also=_DEBUG_OPTIONS)
        if ceiling is Level.NONE and self.image.content.has_paths_in_locations:
            fix = fix.combined(adding("-O2", position=_LAST))
            return fix._replace(note="at -O0, OpenMP's location strings keep the build paths")
        return fix._replace(note="the host's debug info changes too")

    def why_host_only(self) -> Cause:
        return Cause("flang gives -g to the host and the device alike, so the device link removed the debug info")

    def why_unoptimized(self) -> Cause:
        optimize = removing(also=["-O0"]).combined(adding("-O2", position=_LAST))
        if self.for_nvidia and self.image.level > Level.NONE:
            return Cause(_ONLY_UNOPTIMIZED, removing("-g", also=_DEBUG_OPTIONS).combined(optimize), Level.NONE)
        return Cause("it was compiled with -O0, or with no -O option", optimize)

    def flags_to_keep_variables(self) -> Fix:
        # Code for AMD is generated at the link, which optimises it unless it gets -O0 too.
        unoptimized = adding("-O0", position=_LAST)._replace(cost=f"the host and the {SLOWER_KERNELS}")
        return unoptimized if self.for_nvidia else unoptimized.combined(at_the_link(unoptimized))

    def flags_to_hide_location_strings(self) -> Fix:
        if self.image.level > Level.NONE or self.image.optimized:
            return super().flags_to_hide_location_strings()
        return adding("-O2", position=_LAST)._replace(note="-O1 does too; the host's code keeps these paths")


def _debug_option(option: str) -> Fix:
    """Return the fix that makes `option` the only debug option, since flang ignores a -g that follows -g0."""
    return removing(also=[other for other in _DEBUG_OPTIONS if other != option]).combined(adding(option))


TOOLCHAIN = Flang
