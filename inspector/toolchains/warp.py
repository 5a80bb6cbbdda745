"""NVIDIA's Warp."""

from ...parsers.model import Level
from ..model.fix import Fix
from .fixes import Cause, doing
from .jit import Jit

_LINES, _FULL = "wp.config.lineinfo = True", 'wp.config.mode = "debug"'


class Warp(Jit):
    """The advice for Warp, which takes its settings from `wp.config`."""

    name = "Warp"
    symbol = r"_cuda_kernel_(?:forward|backward)$"
    keeps_old_entries = True

    def flags_for(self, level: Level) -> Fix:
        return doing(f"set {_LINES if level is Level.LINE_DIRECTIVES else _FULL} before any kernel is defined")

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE:
            return doing(f"replace {_FULL} with {_LINES}")
        return doing(f"remove {_FULL if self.image.level >= Level.LINE_TABLES else _LINES}")

    def why_unoptimized(self) -> Cause:
        return Cause("Warp's debug mode turns device optimisation off", ends_at=Level.LINE_DIRECTIVES)


TOOLCHAIN = Warp
