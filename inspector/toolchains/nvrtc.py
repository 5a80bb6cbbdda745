"""NVRTC, NVIDIA's CUDA C++ compiler as a library."""

from typing import ClassVar

from ...parsers.model import Format, Level
from ...parsers.provenance import KnownProducer
from ..model.fix import Fix
from ..model.image import DeviceImage
from . import ptxas
from .fingerprints import is_from_edg, is_from_nvvm, may_be_cpp
from .fixes import Cause, adding
from .toolchain import Toolchain
from .toolchain_sources import UNNAMED_PROGRAM


class Nvrtc(Toolchain):
    """The advice for a program that calls NVRTC itself."""

    name = "NVRTC"
    options: ClassVar[str] = "the options of nvrtcCompileProgram"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        is_unnamed = any(source.endswith(UNNAMED_PROGRAM) for source in image.content.sources)
        is_marked = is_unnamed or (ptxas.ran_as_library(image.content) and is_from_edg(image))
        return ptxas.toolkit_release(image.content) if is_marked else None

    @classmethod
    def may_have_made(cls, image: DeviceImage) -> bool:
        content = image.content
        if image.model and image.location_in_member:  # NVRTC writes no fatbin.
            return False
        if image.format is Format.CUBIN:
            is_by_a_program = any(map(content.version_of, (KnownProducer.PTXAS, KnownProducer.NVLINK)))
            return may_be_cpp(image) and (ptxas.ran_as_library(content) or not is_by_a_program)
        return may_be_cpp(image) and (image.format is not Format.PTX or is_from_nvvm(image))

    def on_record(self) -> set[str]:
        return ptxas.front_end_flags(self.image)

    def flags_for(self, level: Level) -> Fix:
        return adding("-lineinfo" if level is Level.LINE_DIRECTIVES else "-G")._replace(command_name=self.options)

    def flags_to_cap(self, ceiling: Level) -> Fix:
        return ptxas.front_end_flags_to_cap(self.image, ceiling)._replace(command_name=self.options)

    def why_above(self) -> Cause:
        return ptxas.why_above(self.image) or super().why_above()

    def marks_inlining_in_lines(self) -> bool:
        return ptxas.marks_inlining(self.image.content)

    def why_unoptimized(self) -> Cause:
        return ptxas.why_unoptimized(self.image) or ptxas.G_TURNS_OPTIMIZATION_OFF


TOOLCHAIN = Nvrtc
