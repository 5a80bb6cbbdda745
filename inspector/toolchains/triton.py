"""Triton, for NVIDIA and AMD."""

from ...parsers.images.cubin import ptxas_runs
from ...parsers.model import Format, Level
from ...parsers.provenance import KnownProducer
from ..model.fix import Fix
from ..model.image import DeviceImage
from . import ptxas
from .fingerprints import has_cpp_names, is_from_nvvm, is_python, is_unsigned
from .fixes import Cause, doing, setting, unsetting
from .jit import Jit

_NO_LINES, _VARIABLES = "TRITON_DISABLE_LINE_INFO", "LLVM_EXTRACT_DI_LOCAL_VARIABLES"
_WRITES_LINES = Cause("Triton writes lines unless it is told not to")

NOTES = {
    "above-maximum": f"Triton writes lines unless `{_NO_LINES}=1` is set.",
    "unoptimized-device-code": f"""Triton's NVIDIA code is not optimised under `{_VARIABLES}=1` or
        `DISABLE_PTXAS_OPT=1`.""",
}


class Triton(Jit):
    """The advice for Triton, which takes its settings from environment variables."""

    name = "Triton"
    producer = r"^triton()$"
    keeps_old_entries = True

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        tool_version, runs = image.content.version_of(KnownProducer.PTXAS), ptxas_runs(image.content.recorded)
        if tool_version and tool_version.variant == "-blackwell":
            return ""
        if any(ptxas.is_verbose_and_direct(run) and (is_python(image) or ptxas.drops_lines(run)) for run in runs):
            return ""
        return super().by_own_marks(image)

    @classmethod
    def may_have_made(cls, image: DeviceImage) -> bool:
        if has_cpp_names(image) or is_from_nvvm(image) or not is_unsigned(image) or not image.kernel_groups:
            return False
        has_its_options = all(map(ptxas.is_verbose_and_direct, ptxas_runs(image.content.recorded)))
        return has_its_options and (image.level is Level.NONE or (is_python(image) and image.format is Format.CUBIN))

    def flags_for(self, level: Level) -> Fix:
        if self.image.level is not Level.NONE:
            return setting(f"{_VARIABLES}=1")
        lines = unsetting(_NO_LINES)
        return lines.combined(setting(f"{_VARIABLES}=1")) if level > self._usual_level else lines

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if ceiling >= self._usual_level:
            return unsetting(*self._debug_switches() or [_VARIABLES])
        return setting(f"{_NO_LINES}=1")

    def why_below(self, floor: Level, reached: Level) -> Cause:
        if reached is Level.NONE:
            return _WRITES_LINES
        return Cause("Triton writes no more than lines unless it is told to")

    def why_above(self) -> Cause:
        return super().why_above() if self.image.level is Level.FULL else _WRITES_LINES

    def why_unoptimized(self) -> Cause:
        switches = self._debug_switches() or ["PTXAS_OPTIONS"]
        text = f"{' and '.join(switches)} turned ptxas's optimisation off"
        return Cause(text, unsetting(*switches), ends_at=Level.LINE_DIRECTIVES)

    def flags_to_keep_variables(self) -> Fix:
        return doing("no setting helps: Triton optimises its code whatever is asked")

    def _debug_switches(self) -> list[str]:
        """Return the debugging variables that were set. Triton gives ptxas -g only for DISABLE_PTXAS_OPT."""
        is_set = {
            _VARIABLES: self.image.level is Level.FULL or self.image.content.debug_target,
            "DISABLE_PTXAS_OPT": "-g" in ptxas.given_to_every_run(self.image),
        }
        return [switch for switch, found in is_set.items() if found]

    @property
    def _usual_level(self) -> Level:
        """The default level. Triton takes `debug` out of the PTX target, so ptxas drops the unit and optimises."""
        return Level.LINE_DIRECTIVES if self.image.format in ptxas.FORMATS else Level.LINE_TABLES


TOOLCHAIN = Triton
