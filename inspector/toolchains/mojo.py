"""Mojo, which compiles its kernels together with the host and keeps them among the host's constants."""

import re

from ...parsers.model import Level
from ...parsers.provenance import KnownProducer
from ..model.fix import Fix
from ..model.image import DeviceImage
from .fingerprints import first_name, has_source_ending, is_anonymous_in_fatbin
from .fixes import SLOWER_KERNELS, Cause, adding, no_flag_helps, removing
from .toolchain import Toolchain

_HASH = r"_[0-9a-f]{12,16}$"  # Every kernel's name ends with a hash.
# Before the hash, two characters stand for each one of the signature that a symbol cannot have.
_SIGNATURE = r"(?:[0-9A-Za-z][AB]){2}" + _HASH
_LEVELS = ("none", "line-tables", "full")
_DEBUG_OPTIONS = ("-g", "-g0", "-g1", "-g2", *(f"--debug-level{joint}{level}" for joint in "= " for level in _LEVELS))
_COMMAND = "mojo build"
_UNOPTIMIZED = adding("-O0", position="after every other -O")._replace(command_name=_COMMAND)


class Mojo(Toolchain):
    """The advice for `mojo build`, whose options apply to the host and the device alike."""

    name = "Mojo"
    producer = r"^Mojo()"

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        if is_anonymous_in_fatbin(image):
            return None
        pattern = _HASH if cls.has_made_host(image) else _SIGNATURE
        if has_source_ending(image, ".mojo", ".🔥") or re.search(pattern, first_name(image)[-21:]):
            return ""
        return super().by_own_marks(image)

    @classmethod
    def has_made_host(cls, image: DeviceImage) -> bool:
        return image.host is not None and image.host.compiled_by is KnownProducer.MOJO

    def flags_for(self, level: Level) -> Fix:
        if level <= self._lines_level:
            return _debug_level("line-tables")
        if self.for_nvidia:
            return _debug_level("full")._replace(cost=SLOWER_KERNELS)
        return _debug_level("full").combined(_UNOPTIMIZED)._replace(cost=f"the host and the {SLOWER_KERNELS}")

    def flags_between(self, floor: Level, ceiling: Level) -> Fix:
        if ceiling is Level.FULL or floor <= self._lines_level <= ceiling:
            return self.flags_for(floor)
        return no_flag_helps(f"Mojo's lines have the level {self._lines_level} here; allow that, or exempt the kernels")

    def flags_to_cap(self, ceiling: Level) -> Fix:
        fix = _debug_level("line-tables" if ceiling >= self._lines_level else "none")
        return fix._replace(note="the host's debug info changes too")

    def why_unoptimized(self) -> Cause:
        if self.for_nvidia and self.image.level >= Level.LINE_TABLES:
            return Cause("Mojo's full debug info turns ptxas's optimisation off", ends_at=Level.LINE_DIRECTIVES)
        remedy = removing("-O0", also=["--no-optimization"])._replace(command_name=_COMMAND)
        return Cause("it was compiled with -O0 or --no-optimization", remedy)

    def flags_to_keep_variables(self) -> Fix:
        return _UNOPTIMIZED

    @property
    def _lines_level(self) -> Level:
        """The level that `--debug-level=line-tables` gives. Mojo writes no compile unit into PTX for it."""
        return Level.LINE_DIRECTIVES if self.for_nvidia else Level.LINE_TABLES


def _debug_level(level: str) -> Fix:
    """Return the fix that makes `level` the only debug level on the command line."""
    option = f"--debug-level={level}"
    others = removing(also=[other for other in _DEBUG_OPTIONS if other != option])
    return others.combined(adding(option, position="after any other debug option"))._replace(command_name=_COMMAND)


TOOLCHAIN = Mojo
