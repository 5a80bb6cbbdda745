"""What the compilers with a command line in GCC's style have in common: GCC, clang and icpx."""

from collections.abc import Sequence

from ...parsers.model import Format, Level
from ...parsers.provenance import ProgrammingModel, RecordedOptions, Tool
from ..model.fix import Fix, Goal
from ..model.image import DeviceImage, RequestedLevel
from . import ocloc, ptxas
from .fixes import SLOWER_KERNELS, Cause, adding, at_the_link, doing, removing
from .options import device_flags, forwarded, last_optimization, last_request
from .toolchain import Toolchain, host_producers, release_in

AFTER_OTHER_G, AFTER_OTHER_O = "after any other -g option", "after every other -O"


class Driver(Toolchain):
    """A compiler driver that takes `-g` and `-O` options, of which the last wins."""

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        release = super().by_own_marks(image)
        return release if release != "" else cls.in_host(image) or ""

    @classmethod
    def by_host(cls, image: DeviceImage) -> str | None:
        # nvcc can use this compiler for the host, so beside a fatbin only the image's own host unit identifies it.
        is_fatbin = ptxas.is_nvidia(image.content) and image.model is not ProgrammingModel.OPENMP
        return None if is_fatbin and not image.host_units else cls.in_host(image)

    @classmethod
    def in_host(cls, image: DeviceImage) -> str | None:
        """Return the release of this compiler that built the image's host, or None if another one did."""
        assert cls.producer
        return release_in(cls.producer, host_producers(image))

    def on_record(self) -> set[str]:
        request = self.request_on_record()
        return {request.flag} if request and request.level > Level.NONE else set()

    def request_on_record(self) -> RequestedLevel | None:
        """Return the lowest request of the recorded commands, or None unless each of them has one."""
        requests = [last_request(item, self.image.arch) for item in self._commands()]
        return min(filter(None, requests), key=lambda asked: asked.level, default=None) if all(requests) else None

    def fix_to_raise(self, goal: Goal, cause: Cause | None = None, asked: Level = Level.FULL) -> Fix:
        fix = super().fix_to_raise(goal, cause, asked)
        if goal.at_least is not Level.FULL or self.is_known_unoptimized():
            return fix
        first, *others = map(self._keeping_variables, (fix._replace(alternatives=()), *fix.alternatives))
        return first.or_else(*others)

    def _keeping_variables(self, fix: Fix) -> Fix:
        """Return the fix with optimisation turned off, if it has the code compiled again anyway."""
        return fix.combined(self.flags_to_keep_variables()) if fix.compile.add or fix.compile.remove else fix

    def is_known_unoptimized(self) -> bool:
        """Return whether the compiler's own optimiser was off, so that -O0 would add nothing."""
        commands = self._commands()
        if commands and all(last_optimization(item.arguments, self.image.arch) == "-O0" for item in commands):
            return True
        # ptxas is also in debug mode after --cuda-noopt-device-debug, which leaves LLVM's optimiser on.
        return self.image.optimized is False and not (self.for_nvidia and self.image.level >= Level.LINE_TABLES)

    def removal_of(self, *flags: str, also: Sequence[str] = ()) -> Fix:
        """Return the fix that takes flags out of the command, together with any option that passes one of them on."""
        archs = (image.arch for image in (self.image, *self.neighbours))
        passed_on = forwarded((*flags, *also), archs, self.image.model is ProgrammingModel.OPENMP)
        return removing(*flags, also=(*also, *passed_on))

    def removal_of_override(self, level: Level) -> Fix | None:
        """Return the fix for a recorded command whose -g is followed by an option that asks for less than `level`."""
        for item in self._commands():
            last = last_request(item, self.image.arch)
            if last and last.level < level and "-g" in device_flags(item.arguments, self.image.arch):
                # The device's record shows the flag without the -Xarch_ option that may have passed it on.
                remove = self.removal_of(last.flag)
                return remove._replace(note=f"{last.flag} overrides -g; an -Xarch_ option before it goes too")
        return None

    def flags_for(self, level: Level) -> Fix:
        if fix := self.removal_of_override(level):
            return fix
        if self.image.model is ProgrammingModel.SYCL:
            return adding("-g").combined(at_the_link(adding("-g")))
        if self.image.format is Format.ZEBIN:
            return ocloc.FLAGS_FOR_DEBUG_INFO
        return adding("-g", position=AFTER_OTHER_G)

    def why_host_only(self) -> Cause:
        is_cubin = self.image.format is Format.CUBIN
        stripped = "ptxas --suppress-debug-info" if is_cubin else "the device linker's --strip-debug or -s"
        return Cause(f"-g went to the host alone (-Xarch_host -g, -Xarch_device -g0), or {stripped} removed it")

    def why_unoptimized(self) -> Cause:
        return super().why_unoptimized()._replace(remedy=self.removal_of("-O0").combined(adding("-O2")))

    def flags_to_keep_variables(self) -> Fix:
        return adding("-O0", position=AFTER_OTHER_O)._replace(cost=SLOWER_KERNELS)

    def flags_to_hide_paths(self) -> Fix | None:
        return doing("add -ffile-prefix-map=FOLDER=. for the folder that holds the sources")

    def flags_to_hide_location_strings(self) -> Fix:
        # The prefix map alone does not reach these strings, which keep a path as it was given.
        return doing("name each source by a relative path, and add -ffile-prefix-map=FOLDER=.")

    def _commands(self) -> list[RecordedOptions]:
        """Return the commands that the image records. The host's record will not do: it lacks -Xarch_device."""
        return [item for item in self.image.content.recorded if item.tool is Tool.DRIVER]
