"""What the user can do with a build, what they cannot, and what was not checked. It claims no more than was seen."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...parsers.model import Format, Level
from ..model import kernels
from ..model.image import DeviceImage, Groups, variables_in
from ..model.report import SourcesReport
from ..rules.rule import Ruling, Use
from ..wording import counted, listed, percent

_MACHINE_CODE = (Format.CUBIN, Format.AMDGCN, Format.ZEBIN, Format.CPU_ELF)
_NEEDS = {Use.PROFILE: Level.LINE_DIRECTIVES, Use.BREAKPOINTS: Level.LINE_DIRECTIVES, Use.VARIABLES: Level.FULL}
_VERBS = {Use.PROFILE: "profile by line", Use.BREAKPOINTS: "set line breakpoints", Use.VARIABLES: "read variables"}


class Checked(NamedTuple):
    """The checks that run only when asked for."""

    deep: bool = False
    sources: SourcesReport | None = None


def outlook(code: Sequence[DeviceImage], rulings: Sequence[Ruling], checked: Checked) -> tuple[str, ...]:
    """`code` holds the user's images whose level is known."""
    noun, copies = kernels.counted_copies(code)
    levels = kernels.by_level(copies)
    if not levels:
        return ()
    described = [image for image, groups in copies if any(group.level is Level.FULL for group in groups)]
    may_lack_variables = not checked.deep and any(image.optimized is not False for image in described)
    possible = [use for use, least in _NEEDS.items() if max(levels) >= least]
    verbs = _VERBS | {Use.VARIABLES: _reading_variables(described)}
    by_extent: dict[str | None, list[str]] = {}
    for use in possible:
        if use is not Use.VARIABLES or not may_lack_variables:
            by_extent.setdefault(_extent(use, noun, copies, rulings), []).append(verbs[use])
    doubtful = by_extent.pop(None, [])
    is_final = any(image.format in _MACHINE_CODE for image in code)
    sentences = [_can(uses, extent, is_final) for extent, uses in by_extent.items()]
    if doubtful:
        sentences.append(f"Do not expect to {listed(doubtful, joint='or')}.")
    if causes := [ruling.rule.id for ruling in rulings if any(use in _hindered(ruling) for use in possible)]:
        sentences[-1] = f"{sentences[-1].removesuffix('.')}: see {listed(causes)}."
    if impossible := [verb for use, verb in _VERBS.items() if use not in possible]:
        sentences.append(f"You cannot {listed(impossible, joint='or')}.")
    if not possible and not any(ruling.hit.advice.raises_to for ruling in rulings):
        sentences.append("To be told the fix, add --require lines or --require full.")
    if checked.sources and (missing := checked.sources.own.missing):
        sentences.append(f"A debugger will not find {counted(missing, 'source file')}.")
    if may_lack_variables:
        sentences.append("Optimisation may have removed variables: --deep counts those that can be read.")
    if possible and (unchecked := list(_unchecked(checked, bool(described) and not may_lack_variables))):
        sentences.append(f"Not checked: {listed(unchecked)}.")
    return tuple(sentences)


def _can(uses: Sequence[str], extent: str | None, is_final: bool) -> str:
    conditions = (extent, "" if is_final else "if later steps keep the debug info")
    sentence = ", ".join(filter(None, (*conditions, f"you can {listed(uses)}.")))
    return sentence[0].upper() + sentence[1:]


def _extent(use: Use, noun: str, copies: list[tuple[DeviceImage, Groups]], rulings: Sequence[Ruling]) -> str | None:
    """Where it can be done: "" for everywhere, or None if findings put all of it in doubt."""
    hits = [ruling.hit for ruling in rulings if use in _hindered(ruling)]
    hindered: dict[str, set[str]] = {}  # by image id
    for hit in hits:
        if hit.image:
            groups = hit.groups or hit.image.user_groups
            hindered.setdefault(hit.image.id, set()).update(name for group in groups for name in group.names)
    served, unserved = [], []
    for image, groups in copies:
        names = hindered.get(image.id, set())
        for group in groups:
            if not group.level >= _NEEDS[use]:
                unserved.append((image, (group,)))
            elif names.isdisjoint(group.names):
                served.append((image, (group,)))
            else:
                unserved.append((image, (group._replace(names=tuple(names.intersection(group.names))),)))
                served.append((image, (group._replace(names=tuple(set(group.names) - names)),)))
    if not unserved:
        return "with exceptions" if hits else ""
    somewhere, lacking = kernels.distinct(served), kernels.distinct(unserved)
    if not somewhere:
        return None
    if somewhere & lacking:
        return "in some images only"
    return f"in {len(somewhere):,} of {counted(len(somewhere | lacking), noun)}"


def _hindered(ruling: Ruling) -> Use:
    if ruling.hit.hinders is not None:
        return ruling.hit.hinders
    return ruling.rule.hindered if ruling.hit.bound is None else Use.NOTHING


def _reading_variables(images: Sequence[DeviceImage]) -> str:
    found = variables_in(images)
    total = found.parameters + found.locals if found else 0
    located = found.located_parameters + found.located_locals if found else 0
    return f"read {percent(located / total)} of the variables" if located < total else _VERBS[Use.VARIABLES]


def _unchecked(checked: Checked, has_variables: bool) -> Iterator[str]:
    if has_variables and not checked.deep:
        yield "the variables' locations (--deep)"
    if not checked.sources:
        yield "the source files (--sources)"
