"""Advice for an image that does not tell what made it: that of each producer which fits what it does tell."""

from collections.abc import Callable, Sequence

from ...parsers.model import Format, Level
from ..model.image import DeviceImage, RequestedLevel
from ..wording import listed
from .advice import Advice, Fix, Loss
from .shader import STRIP
from .toolchain import Toolchain


class OneOf(Toolchain):
    def __init__(self, image: DeviceImage, candidates: Sequence[Toolchain]) -> None:
        super().__init__(image)
        self._candidates = candidates

    def on_record(self) -> set[str]:
        return set().union(*(candidate.on_record() for candidate in self._candidates))

    def way_up(self, level: Level) -> Fix:
        return self._each(lambda candidate: candidate.way_to(level))

    def way_to_any_level(self) -> Fix:
        return self._each(lambda candidate: candidate.way_to_any_level())

    def way_down(self, ceiling: Level) -> Fix:
        return self._each(lambda candidate: candidate.way_down(ceiling))

    def why_lost(self, lost: Sequence[RequestedLevel], program: Sequence[DeviceImage]) -> Loss:
        return self._candidates[0].why_lost(lost, program)

    def marks_inlining_in_lines(self) -> bool:
        return all(candidate.marks_inlining_in_lines() for candidate in self._candidates)

    def why_unoptimized(self) -> Advice:
        first = self._candidates[0].why_unoptimized()
        return first._replace(fix=self._each(lambda candidate: Fix(candidate.why_unoptimized().fix)).text)

    def to_keep_variables(self) -> Fix:
        return self._each(lambda candidate: candidate.to_keep_variables())

    def _each(self, ask: Callable[[Toolchain], Fix]) -> Fix:
        fixes = [ask(candidate) for candidate in self._candidates]
        names_by_text: dict[str, list[str]] = {}
        for candidate, fix in zip(self._candidates, fixes, strict=True):
            names_by_text.setdefault(fix.text, []).append(candidate.name)
        if len(names_by_text) == 1:
            return fixes[0]
        text = "; ".join(f"from {listed(names, joint='or')}: {text}" for text, names in names_by_text.items())
        is_one_edit = len({(fix.flags, fix.drop) for fix in fixes}) == 1
        return fixes[0]._replace(text=f"if it is {text}") if is_one_edit else Fix(f"if it is {text}")


class Unknown(Toolchain):
    """No producer fits, as for SPIR-V from an assembler or a linker."""

    def way_up(self, level: Level) -> Fix:
        if self.image.format is Format.ZEBIN:
            return Fix("compile the source with -g; for OpenCL C, give ocloc -options -g")
        strips = ", and run no spirv-opt --strip-* pass" if self.image.format is Format.SPIRV else ""
        return Fix(f"give its compiler the option for debug info, which is -g for most{strips}")

    def way_down(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE:
            return Fix("ask its compiler for lines alone, as with -gline-tables-only")
        return Fix(
            "compile without a debug option" + (f", or run {STRIP}" if self.image.format is Format.SPIRV else "")
        )
