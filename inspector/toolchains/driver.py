"""What the compilers with a command line in GCC's style have in common: GCC, clang and icpx."""

from ...parsers.model import Format, Level
from ...parsers.provenance import ProgrammingModel, RecordedOptions, Tool
from ..model.image import DeviceImage
from . import ptxas
from .advice import Advice, Fix, adding
from .options import device_flags, last_request
from .toolchain import Toolchain, host_producers, release_in

CEILING_FLAGS = {Level.NONE: "-g0", Level.LINE_DIRECTIVES: "-gline-directives-only"}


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

    def way_up(self, level: Level) -> Fix:
        for item in self._commands():
            last = last_request(item, self.image.arch)
            if last and last.level < level and "-g" in device_flags(item.arguments, self.image.arch):
                return Fix(f"remove {last.flag}, which overrides -g for the device", drop=(last.flag,))
        if self.image.model is ProgrammingModel.SYCL:
            return adding("-g", "give {} when compiling each source, and again when linking")
        if self.image.format is Format.ZEBIN:
            return Fix("compile the source with -g; for OpenCL C, give ocloc -options -g")
        return adding("-g", "compile with a plain {}, after any other -g option")

    def why_host_only(self, host_level: Level) -> Advice:
        is_cubin = self.image.format is Format.CUBIN
        stripped = "ptxas --suppress-debug-info" if is_cubin else "the device linker's --strip-debug or -s"
        cause = f"-g went to the host alone (-Xarch_host -g, -Xarch_device -g0), or {stripped} removed it"
        return self.to_reach(host_level, cause)

    def to_keep_variables(self) -> Fix:
        return adding("-O0", "compile with {}")

    def to_hide_paths_of_locations(self) -> Fix:
        """The prefix map does not reach these strings, which keep a path as it was given."""
        return Fix("if the paths are private, name each source by a relative path and add -ffile-prefix-map=FOLDER=.")

    def to_hide_paths(self) -> Fix:
        return Fix("add -ffile-prefix-map=FOLDER=. if the paths are private")

    def _commands(self) -> list[RecordedOptions]:
        """The image's own record alone: clang leaves -Xarch_device out of the host's."""
        return [item for item in self.image.content.recorded if item.tool is Tool.DRIVER]
