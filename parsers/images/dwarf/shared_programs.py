"""Gives each function its level where several compile units share one line program.

ptxas writes one line program for a PTX module, however many units were linked into it as IR. The unit with the highest
level then seems to own all rows, and only its DIEs tell which functions it really describes.
"""

from collections.abc import Iterable, Sequence

from ...model import Level
from ...paths import has_suffix, main_source
from .compile_units import UnitInfo
from .line_reachability import function_starts


def function_origins(
    units: Sequence[UnitInfo], files: Iterable[str], starts: Iterable[int]
) -> dict[int, tuple[Level, str | None]]:
    """Return the level and source of each function at `starts`.

    `units` are the compile units that name the shared line program, and `files` is that program's file table.
    """
    unit_at = {start: unit for unit in sorted(units, key=lambda unit: unit.level) for start in function_starts(unit)}
    # Line tables give a function a DIE only if something was inlined into it. Directives give it no unit at all.
    taken = [unit.source for unit in units if unit.level is Level.FULL and unit.source]
    level = Level.LINE_DIRECTIVES if all(unit.level is Level.FULL for unit in units) else Level.LINE_TABLES
    source = main_source(file for file in files if not any(has_suffix(file, name) for name in taken))
    return {start: (unit.level, unit.source) if (unit := unit_at.get(start)) else (level, source) for start in starts}
