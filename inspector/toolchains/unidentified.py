"""Gives advice for an image whose producer is not known, in the terms of each producer that may have made it."""

from collections.abc import Callable, Sequence

from ...parsers.model import Format, Level
from ..model.fix import Fix, Goal
from ..model.image import DeviceImage, RequestedLevel
from ..wording import listed
from . import ocloc
from .fixes import Cause, doing
from .shader import STRIP
from .toolchain import Toolchain


class OneOf(Toolchain):
    """Several producers fit the image, so a fix has an alternative for each of them."""

    def __init__(self, image: DeviceImage, candidates: Sequence[Toolchain]) -> None:
        super().__init__(image)
        self._candidates = candidates

    def fix_to_raise(self, goal: Goal, cause: Cause | None = None, asked: Level = Level.FULL) -> Fix:
        return self._for_each(lambda candidate: candidate.fix_to_raise(goal, cause, asked))

    def flags_for(self, level: Level) -> Fix:
        return self._for_each(lambda candidate: candidate.flags_for(level))

    def flags_to_cap(self, ceiling: Level) -> Fix:
        return self._for_each(lambda candidate: candidate.flags_to_cap(ceiling))

    def why_lost(self, lost: Sequence[RequestedLevel], program: Sequence[DeviceImage]) -> Cause:
        return self._candidates[0].why_lost(lost, program)

    def marks_inlining_in_lines(self) -> bool:
        return all(candidate.marks_inlining_in_lines() for candidate in self._candidates)

    def why_unoptimized(self) -> Cause:
        return self._candidates[0].why_unoptimized()

    def fix_to_optimize(self, ceiling: Level) -> Fix:
        return self._for_each(lambda candidate: candidate.fix_to_optimize(ceiling))

    def flags_to_keep_variables(self) -> Fix:
        return self._for_each(lambda candidate: candidate.flags_to_keep_variables())

    def _for_each(self, ask: Callable[[Toolchain], Fix]) -> Fix:
        """Return the first candidate's fix, with those of the others as its alternatives where they differ."""
        names_by_fix: dict[Fix, list[str]] = {}
        for candidate in self._candidates:
            names_by_fix.setdefault(ask(candidate), []).append(candidate.name)
        if len(names_by_fix) == 1:
            return next(iter(names_by_fix))
        first, *others = (
            fix._replace(alternatives=()).when(f"if it is from {listed(names, joint='or')}")
            for fix, names in names_by_fix.items()
        )
        return first.or_else(*others)


class Unknown(Toolchain):
    """No producer fits the image, as for SPIR-V from an assembler or a linker."""

    def flags_for(self, level: Level) -> Fix:
        if self.image.format is Format.ZEBIN:
            return ocloc.FLAGS_FOR_DEBUG_INFO
        strips = ", and run no spirv-opt --strip-* pass" if self.image.format is Format.SPIRV else ""
        return doing(f"give its compiler the option for debug info, which is -g for most{strips}")

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE:
            return doing("ask its compiler for lines alone, as with -gline-tables-only")
        fix = doing("compile without a debug option")
        return fix.or_else(doing(f"run {STRIP}")) if self.image.format is Format.SPIRV else fix
