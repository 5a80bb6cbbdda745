"""NVIDIA's Warp."""

from ...parsers.model import Level
from .advice import Advice, Fix
from .jit import Jit

_LINES, _FULL = "wp.config.lineinfo = True", 'wp.config.mode = "debug"'


class Warp(Jit):
    name = "Warp"
    symbol = r"_cuda_kernel_(?:forward|backward)$"
    keeps_old_entries = True

    def way_up(self, level: Level) -> Fix:
        return Fix(f"set {_LINES if level is Level.LINE_DIRECTIVES else _FULL} before any kernel is defined")

    def way_down(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE:
            return Fix(f"replace {_FULL} with {_LINES}")
        return Fix(f"remove {_FULL if self.image.level >= Level.LINE_TABLES else _LINES}")

    def why_unoptimized(self) -> Advice:
        return self.to_optimize("Warp's debug mode turns device optimisation off")


TOOLCHAIN = Warp
