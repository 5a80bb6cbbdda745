"""rustc, for its targets nvptx64-nvidia-cuda and amdgcn-amd-amdhsa."""

import re

from ...parsers.model import Level
from ..model.fix import Fix
from ..model.image import DeviceImage
from .fingerprints import first_name, has_source_ending, is_anonymous_in_fatbin, is_from_edg, is_unsigned, may_be_cpp
from .fixes import SLOWER_KERNELS, Cause, adding, doing, removing
from .toolchain import Toolchain, release_in

_PRODUCER = r"rustc version (\d[\d.]*)"
_LEGACY_SYMBOL = r"17h[0-9a-f]{16}E$"
_NO_ARANGES = "-Cllvm-args=-generate-arange-section=false"

NOTES = {
    "below-required": f"""rustc 1.95 writes `.debug_aranges` into PTX with any `-Cdebuginfo` above
        `line-directives-only`, and ptxas rejects that PTX. `{_NO_ARANGES}` leaves the section out.""",
    "absolute-paths": "rustc rewrites them with `--remap-path-prefix=FOLDER=.`.",
}


class Rustc(Toolchain):
    """The advice for rustc. Each fix has the settings of a Cargo profile as its alternative."""

    name = "rustc"
    producer = _PRODUCER

    @classmethod
    def by_own_marks(cls, image: DeviceImage) -> str | None:
        if is_anonymous_in_fatbin(image):
            return None
        if (release := super().by_own_marks(image)) is not None:
            return release
        is_marked = has_source_ending(image, ".rs") or re.search(_LEGACY_SYMBOL, first_name(image)[-20:])
        return "" if is_marked else None

    @classmethod
    def may_have_made(cls, image: DeviceImage) -> bool:
        """Return whether a Rust program holds the image. PTX without debug info has no mark of rustc."""
        is_in_rust = image.host is not None and release_in(_PRODUCER, image.host.producers) is not None
        is_unmarked = is_unsigned(image) and may_be_cpp(image) and not is_from_edg(image)
        return is_in_rust and is_unmarked and not image.model and not first_name(image).startswith("_Z")

    def flags_for(self, level: Level) -> Fix:
        # In PTX, LLVM 22 gives a compile unit with line tables alone no address range, so debuggers miss its lines.
        if level is Level.FULL or (self.for_nvidia and level is Level.LINE_TABLES):
            fix = self._settings("full", opt_level=0)
            return fix._replace(cost=SLOWER_KERNELS)
        # Without a compile unit, a debugger does not find the lines of amdgcn code.
        return self._settings("line-directives-only" if self.for_nvidia else "line-tables-only")

    def flags_between(self, floor: Level, ceiling: Level) -> Fix:
        if not self.for_nvidia and ceiling is Level.LINE_DIRECTIVES:
            return self._settings("line-directives-only")
        return self._settings("line-tables-only") if floor is ceiling is Level.LINE_TABLES else self.flags_for(floor)

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if ceiling is Level.NONE:
            return self._settings("none")
        are_directives_best = self.for_nvidia or ceiling is Level.LINE_DIRECTIVES
        return self._settings("line-directives-only" if are_directives_best else "line-tables-only")

    def why_unoptimized(self) -> Cause:
        if self.for_nvidia and self.image.level >= Level.LINE_TABLES:
            text = "any -Cdebuginfo above line-directives-only turns ptxas's optimisation off"
            return Cause(text, self._settings("line-directives-only", opt_level=3), Level.LINE_DIRECTIVES)
        return Cause("it was compiled with -Copt-level=0, which is the default", self._settings(opt_level=3))

    def flags_to_keep_variables(self) -> Fix:
        return self._settings(opt_level=0)

    def flags_to_hide_paths(self) -> Fix | None:
        return doing("add --remap-path-prefix=FOLDER=. for the folder that holds the sources")

    def _settings(self, debuginfo: str | None = None, opt_level: int | None = None) -> Fix:
        """Return the fix that sets rustc's debug level, its optimisation level, or both."""
        options, replaced, profile, rustflags = [], [], [], ""
        if debuginfo:
            options.append(f"-Cdebuginfo={debuginfo}")
            replaced.append("-g")
            profile.append(f'debug = "{debuginfo}"')
        if opt_level is not None:
            options.append(f"-Copt-level={opt_level}")
            replaced.append("-O")
            profile.append(f"opt-level = {opt_level}")
        if self.for_nvidia and debuginfo in ("line-tables-only", "full"):
            options.append(_NO_ARANGES)
            rustflags = f", and add {_NO_ARANGES} to the target's rustflags"
        direct = removing(also=replaced).combined(adding(*options))._replace(command_name="the end of rustc's options")
        in_cargo = doing(f"set {' and '.join(profile)} in the profile that builds the kernels{rustflags}")
        return direct.or_else(in_cargo.when("with Cargo"))


TOOLCHAIN = Rustc
