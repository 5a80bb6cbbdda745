"""Spells clang's debug and optimisation options so that they reach the device compiler and leave the host alone."""

from collections.abc import Sequence

from ...parsers.model import LLVM_IR, Level
from ...parsers.provenance import KnownProducer, ProgrammingModel
from ..model.fix import NO_FIX, Fix
from ..model.image import DeviceImage
from . import ptxas
from .driver import AFTER_OTHER_G, AFTER_OTHER_O
from .fixes import SLOWER_KERNELS, adding, at_the_link, rebuilding_with, removing
from .options import AMDGCN_TRIPLE, NVPTX_TRIPLE, forwarded

_LEVEL_FLAGS = {
    Level.NONE: "-g0",
    Level.LINE_DIRECTIVES: "-gline-directives-only",
    Level.LINE_TABLES: "-gline-tables-only",
    Level.FULL: "-g",
}
_OFFLOADING_MODELS = (ProgrammingModel.CUDA, ProgrammingModel.HIP, ProgrammingModel.OPENMP, ProgrammingModel.SYCL)
DEBUG_LINK = "-Xoffload-linker -g"
_LINK_DEBUG_FLAGS = ("-g", "-g1", "-g2", "-g3", "-ggdb", "-gmlt", "-gline-tables-only", "-gline-directives-only")
_STRIPPING_LINKS = tuple(f"-Xoffload-linker {flag}" for flag in ("--strip-debug", "--strip-all", "-S", "-s"))


class DeviceFlags:
    """The options for the device compiles of one clang command. They go last, where they override all others."""

    def __init__(self, image: DeviceImage, major: int, neighbours: Sequence[DeviceImage]) -> None:
        self._image = image
        self._major = major
        self._is_openmp = image.model is ProgrammingModel.OPENMP
        # Only an OpenMP command can build for the GPUs of several vendors.
        together = [other for other in neighbours if self._is_openmp and other.model is image.model]
        self._archs = [other.arch for other in (image, *neighbours)]
        self._triples = sorted(set(filter(None, map(_triple_of, (image, *together)))))

    def for_level(self, level: Level) -> Fix:
        """Return the fix that asks for exactly `level`."""
        return self._adding(_LEVEL_FLAGS[level], AFTER_OTHER_G, rivals=(*_LEVEL_FLAGS.values(), "-g1", "-g2", "-g3"))

    def for_lines(self) -> Fix:
        """Return the fix that gives lines which a debugger finds, and leaves the machine code as it is.

        For NVPTX that takes line directives, since line tables make ptxas compile unoptimised code in debug mode.
        Other targets need line tables: directives come without a compile unit there, and -g reorders instructions.
        """
        if NVPTX_TRIPLE not in self._triples:
            return self.for_level(Level.LINE_TABLES)
        if len(self._triples) == 1:
            return self.for_level(Level.LINE_DIRECTIVES)
        levels = {
            triple: Level.LINE_DIRECTIVES if triple == NVPTX_TRIPLE else Level.LINE_TABLES for triple in self._triples
        }
        options = (f"-Xopenmp-target={triple} {_LEVEL_FLAGS[level]}" for triple, level in levels.items())
        return adding(*options, position=AFTER_OTHER_G)

    def against_lines_alone(self) -> Fix:
        """Return the edit that lets a plain -g through, in case an option for the device alone overrides it."""
        sides = ("-Xarch_device", "-Xopenmp-target", *(f"-Xopenmp-target={triple}" for triple in self._triples))
        flags = (_LEVEL_FLAGS[Level.LINE_DIRECTIVES], _LEVEL_FLAGS[Level.LINE_TABLES])
        return removing(also=[f"{side} {flag}" for side in sides[: None if self._is_openmp else 1] for flag in flags])

    def unoptimized(self) -> Fix:
        """Return the fix that turns optimisation off, so that every variable has a location."""
        return self._adding("-O0", AFTER_OTHER_O, rivals=("-O1", "-O2", "-O3"))._replace(cost=SLOWER_KERNELS)

    def for_a_debug_link(self) -> Fix:
        """Return the edit of the link that lets ptxas take full debug info, if ptxas may run at the link.

        A linked image does not show whether it went through LTO, and the edit does no harm where it did not.
        """
        if not self._may_run_ptxas_at_the_link():
            return NO_FIX
        return at_the_link(adding(DEBUG_LINK) if self._major >= 22 else adding("-O0", "-g"))

    def against_a_debug_link(self) -> Fix:
        """Return the edit that undoes `for_a_debug_link`, after which ptxas would stay in debug mode."""
        if not self._may_run_ptxas_at_the_link():
            return NO_FIX
        if not self._is_openmp and self._major >= 22:
            return at_the_link(removing(also=[DEBUG_LINK]))
        # Here the link passes any of its own debug options on, and ptxas then keeps PTX text even without lines.
        mentioned = ["-g"] if self._image.level is Level.NONE else []
        passed_on = forwarded(_LINK_DEBUG_FLAGS, self._archs, self._is_openmp)
        return at_the_link(removing(*mentioned, also=[DEBUG_LINK, *_LINK_DEBUG_FLAGS, *passed_on]))

    def against_a_stripping_link(self) -> Fix:
        """Return the edit that takes strip options out of the device link, for a linked image without debug info."""
        is_linked = self._image.host and self._image.host.linked
        return at_the_link(removing(also=_STRIPPING_LINKS)) if is_linked and self._image.level is Level.NONE else NO_FIX

    def _may_run_ptxas_at_the_link(self) -> bool:
        image = self._image
        is_device_linked = self._is_openmp or image.content.version_of(KnownProducer.NVLINK)
        is_linked = bool(image.host and image.host.linked and is_device_linked)
        return NVPTX_TRIPLE in self._triples and (
            is_linked or (image.format in LLVM_IR and ptxas.is_nvidia(image.content))
        )

    def _adding(self, flag: str, position: str, rivals: Sequence[str]) -> Fix:
        """Return the fix that gives `flag` to the device compiler. `rivals` are the flags that it must override."""
        if self._image.model not in _OFFLOADING_MODELS:
            return adding(flag, position=position)
        if not self._is_openmp:
            return adding(f"-Xarch_device {flag}", position=position)
        prefixes = [f"-Xopenmp-target={triple}" for triple in self._triples]
        if self._major < 19:  # Clang 15 ignores -Xarch_device for OpenMP.
            return adding(*[f"{prefix} {flag}" for prefix in prefixes] or [flag], position=position)
        # What follows -Xopenmp-target is applied last, wherever it stands.
        overriding = [f"{by} {rival}" for by in ("-Xopenmp-target", *prefixes) for rival in rivals if rival != flag]
        return adding(f"-Xarch_device {flag}", position=position).combined(removing(also=overriding))


def through_the_environment(options: Sequence[str]) -> Fix:
    """Return the fix that appends `options` to every clang command, those that hipcc runs included.

    hipcc's own HIPCC_COMPILE_FLAGS_APPEND puts its flags before the command's, where any -O or -g overrides them.
    """
    # The first word keeps -Werror from failing the commands that have no device code, and # keeps clang quiet.
    words = ("-Qunused-arguments", *(word for option in options for word in option.split()))
    return rebuilding_with("CCC_OVERRIDE_OPTIONS=#" + " ".join(f"+{word}" for word in words))


def _triple_of(image: DeviceImage) -> str | None:
    if ptxas.is_nvidia(image.content):
        return NVPTX_TRIPLE
    return AMDGCN_TRIPLE if (image.arch or "").startswith("gfx") else None
