"""What the compilers that run inside a Python program have in common."""

import re
from typing import ClassVar

from ...parsers.model import Level
from ..model.image import DeviceImage
from .advice import Advice, Fix
from .toolchain import Toolchain


class Jit(Toolchain):
    keeps_old_entries: ClassVar[bool] = False  # its cache holds a kernel once for each setting

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        if cls.symbol and (groups := image.judged_groups) and re.search(cls.symbol, groups[0].names[0]):
            return ""
        return super().by_own_marks(image)

    def to_reach(self, level: Level | None, cause: str) -> Advice:
        return self._with_cache(super().to_reach(level, cause))

    def to_stay_within(self, ceiling: Level, cause: str) -> Advice:
        return self._with_cache(super().to_stay_within(ceiling, cause))

    def to_hide_paths(self) -> Fix:
        return Fix(f"if the paths are private, {self.way_down(Level.NONE).text}", lowers_to=Level.NONE)

    def _with_cache(self, given: Advice) -> Advice:
        return given._replace(fix=f"{given.fix}; then clear the cache") if self.keeps_old_entries else given
