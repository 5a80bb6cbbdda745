"""Advice for an image that does not tell what made it."""

from ...parsers.model import Format, Level
from .advice import Advice, Fix
from .clang import Clang
from .nvcc import Nvcc


class Unidentified(Clang):
    def way_up(self, level: Level) -> Fix:
        if self.for_nvidia:
            lines_do = level is Level.LINE_DIRECTIVES
            flags = ("-lineinfo", "-gline-tables-only") if lines_do else ("-G", "-g --cuda-noopt-device-debug")
            return Fix("compile with {} for nvcc, or with {} for clang".format(*flags))
        if self.image.format is Format.SPIRV:
            return Fix("compile with -g (-gV for glslang's variables), and run no spirv-opt --strip-* pass")
        return super().way_up(level)

    def way_down(self, ceiling: Level) -> Fix:
        return Nvcc(self.image).way_down(ceiling) if self.for_nvidia else super().way_down(ceiling)

    def to_hide_paths(self) -> Fix:
        return Nvcc(self.image).to_hide_paths()

    def why_lowered(self) -> str | None:
        return None

    def why_unoptimized(self) -> Advice:
        return Nvcc(self.image).why_unoptimized() if self.for_nvidia else super().why_unoptimized()


TOOLCHAIN = Unidentified
