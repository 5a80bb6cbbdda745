"""Works out the fewest exemptions that accept what blocks a gate today, and nothing that is new or worse."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ...parsers.model import Format, Level
from ...parsers.paths import base_name
from ..model.fix import Goal
from ..model.globs import Globs, matches_file
from ..model.image import DeviceImage, Groups, Role
from ..model.report import PLACEHOLDER_REASON, SuggestedExemption
from ..model.selection import Selector, plain_name, possible_sources
from ..model.source_names import short_names
from ..rules import RULES, above_maximum, damaged_input
from ..rules.program import Program
from .exemptions import lower_is_worse, worst_level
from .outcome import FileOutcome
from .policy import Exemption, Policy
from .stable_globs import literal_glob, stable_glob

_SHORT_LIST = 8
_Code = list[tuple[DeviceImage, Groups]]


class _Kind(NamedTuple):
    """What the code that one exemption covers has in common."""

    path: str
    rule: str
    level: Level
    is_floor: bool


def missing_exemptions(
    outcomes: Sequence[FileOutcome], programs: Sequence[Program], policy: Policy
) -> list[SuggestedExemption]:
    """Return the exemptions that `policy` lacks. Damage, and code that was not found, get none."""
    failing: dict[_Kind, _Code] = {}
    for program, rule, is_floor, image, groups in _blocking(outcomes):
        path = stable_glob(_name_of(program, policy))
        for part in [(group,) for group in groups] or [()]:
            kind = _Kind(path, rule, worst_level(image, part, is_floor), is_floor)
            failing.setdefault(kind, []).append((image, part))
    images_under = {
        path: [
            image
            for program in programs
            if matches_file(policy.names_of(program.path, program.members), (path,))
            for image in program.images
        ]
        for path in {kind.path for kind in failing}
    }
    of_hosts = [
        SuggestedExemption(
            (item.rule.id,), Selector(path=(stable_glob(_name_of(item.program, policy)),)), Level.UNKNOWN
        )
        for outcome in outcomes
        for item in outcome.symptoms
        if item.is_blocking and not item.exempt and not item.symptom.image
    ]
    of_images = (_exemptions(kind, failing[kind], images_under[kind.path]) for kind in sorted(failing))
    return [*chain.from_iterable(of_images), *of_hosts]


def with_exemptions(policy: Policy, entries: Iterable[SuggestedExemption]) -> Policy:
    """Return the policy as it will be once the entries are in its configuration."""
    added = (
        Exemption(
            selector=entry.selector,
            rules=entry.rules,
            reason=PLACEHOLDER_REASON,
            level=Goal(entry.level, entry.level),
            except_kernel=entry.except_kernel,
        )
        for entry in entries
    )
    return policy._replace(exemptions=(*policy.exemptions, *added))


def _blocking(outcomes: Iterable[FileOutcome]) -> Iterator[tuple[Program, str, bool, DeviceImage, Groups]]:
    """Yield the code that blocks the gate, after its program, its rule and whether a lower level is worse."""
    for outcome in outcomes:
        for item in outcome.symptoms:
            if item.is_blocking and not item.exempt and item.symptom.image and item.rule is not damaged_input.RULE:
                is_floor = lower_is_worse(item.rule, item.symptom)
                yield item.program, item.rule.id, is_floor, item.symptom.image, item.symptom.groups
        for program, image, rule in outcome.open_questions:
            yield program, rule, lower_is_worse(RULES[rule]), image, ()


def _name_of(program: Program, policy: Policy) -> str:
    """Return the path of a member in its package, or that of a file in the project."""
    if program.members:
        return program.members[-1]
    name = os.path.normpath(policy.names_of(program.path, ()).short[0]).replace(os.sep, "/")
    if os.path.isabs(name) or name.startswith("../"):
        # The folders of a file outside the project differ from machine to machine, except perhaps its own.
        return "/".join(part for part in name.split("/")[-2:] if part not in ("", ".."))
    return name if "/" in name or name == "-" else "./" + name


def _exemptions(kind: _Kind, failing: _Code, images: Sequence[DeviceImage]) -> Iterator[SuggestedExemption]:
    """Yield exemptions that cover the failing code, and as little as they can of the other code in `images`."""
    scope = Selector(path=(kind.path,))
    formats = tuple(sorted({image.format for image, _ in failing}))
    if kind.level is Level.UNKNOWN:
        yield SuggestedExemption((kind.rule,), scope._replace(format=formats), kind.level)
        return
    if all(image.is_prebuilt for image, _ in failing):
        sections = {image.location_in_member.partition("+")[0] for image, _ in failing}
        scope = scope._replace(location=tuple(literal_glob(section) + "+*" for section in sorted(sections)))
    if not (passing := _passing(kind, failing, images)):
        yield SuggestedExemption((kind.rule,), scope, kind.level)
        return
    narrower = [scope._replace(format=formats)]
    if all(image.arch for image, _ in failing):
        targets = tuple(sorted({image.arch or "" for image, _ in failing}))
        narrower += [scope._replace(arch=targets), scope._replace(arch=targets, format=formats)]

    def tightest(**globs: Globs) -> Selector:
        """Return the simplest selector with these globs that covers the least of the passing code."""
        return min((s._replace(**globs) for s in (scope, *narrower)), key=lambda s: _size(_covered(s, passing)))

    by_unit = Selector(unit=_unit_globs(failing, images))
    unnamed = [item for item in failing if not (by_unit.unit and _is_selected(by_unit, *item))]
    is_unit_enough = not unnamed and not _covered(tightest(unit=by_unit.unit), passing)
    kernels = () if is_unit_enough and len(by_unit.unit) <= _SHORT_LIST else _kernel_globs(failing)
    if (len(by_unit.unit) if is_unit_enough else len(kernels)) > _SHORT_LIST:
        whole = tightest()
        rest = _covered(whole, passing)
        if _size(rest) < _size(failing):
            yield SuggestedExemption((kind.rule,), whole, kind.level, _exception_globs(rest, failing))
            return
    if is_unit_enough:
        yield SuggestedExemption((kind.rule,), tightest(unit=by_unit.unit), kind.level)
    elif all(groups or image.judged_groups for image, groups in failing):
        selector = tightest(kernel=kernels)
        if not unnamed and _covered(selector, passing):
            selector = tightest(kernel=kernels, unit=by_unit.unit)
        yield SuggestedExemption((kind.rule,), selector, kind.level)
    elif named := [(image, groups) for image, groups in failing if groups or image.judged_groups]:
        yield from _exemptions(kind, named, images)
        yield from _exemptions(kind, [item for item in failing if not (item[1] or item[0].judged_groups)], images)
    else:
        yield SuggestedExemption((kind.rule,), tightest() if unnamed else tightest(unit=by_unit.unit), kind.level)


def _passing(kind: _Kind, failing: _Code, images: Sequence[DeviceImage]) -> _Code:
    """Return the code that could get worse unnoticed if the whole file were exempt."""
    taken: dict[str, set[str]] = {}
    for image, groups in failing:
        taken.setdefault(image.id, set()).update(_names([(image, groups)]))
    passing = []
    for image in images:
        if image.format is Format.UNKNOWN or (image.role is not Role.CODE and kind.rule != above_maximum.RULE.id):
            continue
        for group in image.judged_groups:
            is_worse = group.level < kind.level if kind.is_floor else group.level > kind.level
            if not is_worse and (names := tuple(name for name in group.names if name not in taken.get(image.id, ()))):
                passing.append((image, (group._replace(names=names),)))
    return passing


def _covered(selector: Selector, code: _Code) -> _Code:
    parts = ((image, selector.split(image, groups)[0]) for image, groups in code if selector.covers_image(image))
    return [(image, groups) for image, groups in parts if groups]


def _is_selected(selector: Selector, image: DeviceImage, groups: Groups) -> bool:
    return not selector.split(image, groups)[1] if groups else selector.picks_whole(image)


def _size(code: _Code) -> int:
    return sum(len(group.names) for image, groups in code for group in groups or image.judged_groups)


def _names(code: _Code) -> set[str]:
    return {name for image, groups in code for group in groups or image.judged_groups for name in group.names}


def _unit_globs(failing: _Code, images: Sequence[DeviceImage]) -> Globs:
    short, sources = short_names(images), set[str]()
    for image, groups in failing:
        sources.update(*(possible_sources(image, group) for group in groups), () if groups else image.content.sources)
    # An ending that is not known is recorded as `.*`, which stays a wildcard.
    globs = (stable_glob(short.get(source) or base_name(source)).replace(".[*]", ".*") for source in sources)
    return tuple(sorted(set(globs)))


def _kernel_globs(code: _Code) -> Globs:
    return tuple(sorted({literal_glob(plain_name(name)) for name in _names(code)}))


def _exception_globs(passing: _Code, failing: _Code) -> Globs:
    """Return few globs for the passing kernels. Each is the widest namespace or name that has no failing kernel."""
    taken = {plain_name(name) for name in _names(failing)}
    taken |= {name.rpartition("::")[2] for name in taken}  # A glob also matches a name without its namespace.
    globs = set()
    for name in {plain_name(name) for name in _names(passing)} - taken:
        namespaces = (name[: index + 2] for index in range(len(name)) if name.startswith("::", index))
        free = next((prefix for prefix in namespaces if not any(other.startswith(prefix) for other in taken)), None)
        globs.add(literal_glob(free) + "*" if free else literal_glob(name))
    return tuple(sorted(globs))


def merged(entries: Iterable[SuggestedExemption]) -> list[SuggestedExemption]:
    """Join the exemptions that differ only in their rule, and then those that differ only in their path."""
    rules: dict[SuggestedExemption, set[str]] = {}
    for entry in entries:
        rules.setdefault(entry._replace(rules=()), set()).update(entry.rules)
    paths: dict[SuggestedExemption, list[str]] = {}
    for entry, named in rules.items():
        pathless = entry._replace(rules=tuple(sorted(named)), selector=entry.selector._replace(path=()))
        paths.setdefault(pathless, []).extend(entry.selector.path)
    return [
        # `libk.so*` stands for the link `libk.so` too.
        entry._replace(selector=entry.selector._replace(path=tuple(g for g in globs if g + "*" not in globs)))
        for entry, globs in paths.items()
    ]
