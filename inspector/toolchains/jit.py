"""Holds what the compilers that run inside the user's program have in common."""

import re
from typing import ClassVar

from ...parsers.model import Level
from ..model.fix import Fix, Goal
from ..model.image import DeviceImage
from .fingerprints import first_name
from .fixes import Cause, doing
from .toolchain import Toolchain


class Jit(Toolchain):
    """A just-in-time compiler, which is often recognised by the names that it gives to kernels."""

    keeps_old_entries: ClassVar[bool] = False
    """Whether the cache holds a kernel once for each setting, so that a changed setting leaves the old one there."""

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        if cls.symbol and re.search(cls.symbol, first_name(image)):
            return ""
        return super().by_own_marks(image)

    def fix_to_raise(self, goal: Goal, cause: Cause | None = None, asked: Level = Level.FULL) -> Fix:
        return self._with_cache_cleared(super().fix_to_raise(goal, cause, asked))

    def fix_to_cap(self, ceiling: Level) -> Fix:
        return self._with_cache_cleared(super().fix_to_cap(ceiling))

    def fix_to_optimize(self, ceiling: Level) -> Fix:
        return self._with_cache_cleared(super().fix_to_optimize(ceiling))

    def flags_to_hide_paths(self) -> Fix | None:
        return None

    def _with_cache_cleared(self, fix: Fix) -> Fix:
        return fix.combined(doing("then clear the cache")) if self.keeps_old_entries else fix
