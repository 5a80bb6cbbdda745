"""What the compilers with a command line in GCC's style have in common: GCC, clang and icpx."""

from ...parsers.model import Format, Level
from ...parsers.provenance import ProgrammingModel, RecordedOptions, Tool
from ..model.fix import Fix
from ..model.image import DeviceImage
from . import ocloc, ptxas
from .fixes import Cause, adding, at_the_link, doing, removing
from .options import device_flags, last_request
from .toolchain import Toolchain, host_producers, release_in

CEILING_FLAGS = {Level.NONE: "-g0", Level.LINE_DIRECTIVES: "-gline-directives-only"}
AFTER_OTHER_G, AFTER_OTHER_O = "after any other -g option", "after every other -O"


class Driver(Toolchain):
    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        release = super().by_own_marks(image)
        return release if release != "" else cls.in_host(image) or ""

    @classmethod
    def by_host(cls, image: DeviceImage) -> str | None:
        # nvcc can use this compiler for the host, so beside a fatbin only a tied unit speaks for it.
        is_fatbin = ptxas.is_nvidia(image.content) and image.model is not ProgrammingModel.OPENMP
        return None if is_fatbin and not image.host_units else cls.in_host(image)

    @classmethod
    def in_host(cls, image: DeviceImage) -> str | None:
        assert cls.producer
        return release_in(cls.producer, host_producers(image))

    def on_record(self) -> set[str]:
        commands = self._commands()
        is_in_force = all((asked := last_request(item, self.image.arch)) and asked.flag == "-g" for item in commands)
        return {"-g"} if commands and is_in_force else set()

    def flags_for(self, level: Level) -> Fix:
        for item in self._commands():
            last = last_request(item, self.image.arch)
            if last and last.level < level and "-g" in device_flags(item.arguments, self.image.arch):
                remove = removing(last.flag, also=[f"-Xarch_device {last.flag}"])
                return remove._replace(note="it overrides -g for the device")
        if self.image.model is ProgrammingModel.SYCL:
            return adding("-g").combined(at_the_link(adding("-g")))
        if self.image.format is Format.ZEBIN:
            return ocloc.FLAGS_FOR_DEBUG_INFO
        return adding("-g", position=AFTER_OTHER_G)

    def why_host_only(self) -> Cause:
        is_cubin = self.image.format is Format.CUBIN
        stripped = "ptxas --suppress-debug-info" if is_cubin else "the device linker's --strip-debug or -s"
        return Cause(f"-g went to the host alone (-Xarch_host -g, -Xarch_device -g0), or {stripped} removed it")

    def flags_to_keep_variables(self) -> Fix:
        return adding("-O0", position=AFTER_OTHER_O)

    def flags_to_hide_paths(self) -> Fix | None:
        return doing("add -ffile-prefix-map=FOLDER=. for the folder that holds the sources")

    def flags_to_hide_location_strings(self) -> Fix:
        # The prefix map alone does not reach these strings, which keep a path as it was given.
        return doing("name each source by a relative path, and add -ffile-prefix-map=FOLDER=.")

    def _commands(self) -> list[RecordedOptions]:
        """The image's own record alone: clang leaves -Xarch_device out of the host's."""
        return [item for item in self.image.content.recorded if item.tool is Tool.DRIVER]
