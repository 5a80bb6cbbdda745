"""Works out the fewest exemptions that accept what blocks a gate today, and nothing that is new or worse."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ...parsers.model import Format, Level
from ...parsers.paths import base_name
from ..model.fix import Goal
from ..model.globs import FileNames, Globs, matches_file
from ..model.image import DeviceImage, Groups, Role
from ..model.report import PLACEHOLDER_REASON, SuggestedExemption
from ..model.selection import Selector, possible_sources
from ..model.source_names import short_names
from ..rules import RULES, above_maximum, damaged_input
from ..rules.program import Program
from .exemptions import lower_is_worse, worst_level
from .outcome import FileOutcome
from .policy import Exemption, Policy
from .stable_globs import literal_glob, stable_glob, stable_kernel_name, with_other_tags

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
    blocking = list(_blocking(outcomes))
    by_object = _mostly_passing_archives((program, image) for program, _, _, image, _ in blocking)
    for program, rule, is_floor, image, groups in blocking:
        path = stable_glob(_name_of(program, policy))
        if program in by_object and image.members != program.members:
            archive = "*!" + path.removeprefix("./") if program.members else path
            path = f"{archive}!{stable_glob(image.members[-1])}"
        parts: list[Groups] = [(group,) for group in groups]
        for part in parts or [()]:
            kind = _Kind(path, rule, worst_level(image, part, is_floor), is_floor)
            failing.setdefault(kind, []).append((image, part))
    images_by_name: dict[FileNames, list[DeviceImage]] = {}
    for program in programs:
        for image in program.images:
            images_by_name.setdefault(policy.names_of(program.path, image.members), []).append(image)
    images_under = {
        path: [
            image
            for names, images in images_by_name.items()
            if matches_file(names, with_other_tags(path))
            for image in images
        ]
        for path in {kind.path for kind in failing}
    }
    of_hosts = [
        SuggestedExemption(
            (item.rule.id,), Selector(path=with_other_tags(stable_glob(_name_of(item.program, policy)))), Level.UNKNOWN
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


def _mostly_passing_archives(failing: Iterable[tuple[Program, DeviceImage]]) -> set[Program]:
    """Return the static libraries in which few objects fail. Those objects are exempted by name."""
    objects: dict[Program, set[tuple[str, ...]]] = {}
    for program, image in failing:
        objects.setdefault(program, set()).add(image.members)
    return {
        program
        for program, own in objects.items()
        if len({image.members for image in program.images} - own) >= (1 if len(own) <= _SHORT_LIST else len(own))
    }


def _name_of(program: Program, policy: Policy) -> str:
    """Return the path of a member in its package, or that of a file in the project.

    It starts with `./`, so that it does not match a file of the same name further down.
    """
    if program.members:
        member = program.members[-1]
        return member if member.startswith(("/", "./", "../", "\\")) else "./" + member
    name = os.path.normpath(policy.names_of(program.path, ()).short[0]).replace(os.sep, "/")
    if os.path.isabs(name) or name.startswith("../"):
        # The folders of a file outside the project differ from machine to machine, except perhaps its own.
        return "/".join(part for part in name.split("/")[-2:] if part not in ("", ".."))
    return name if name == "-" else "./" + name


def _exemptions(kind: _Kind, failing: _Code, images: Sequence[DeviceImage]) -> Iterator[SuggestedExemption]:
    """Yield exemptions that cover the failing code, and as little as they can of the other code in `images`."""
    passing = [] if kind.level is Level.UNKNOWN else _passing(kind, failing, images)
    # A kernel glob cannot select an image without functions, so those images get an exemption of their own.
    with_functions = [item for item in failing if _names([item])]
    without_functions = [item for item in failing if not _names([item])]
    if passing and with_functions and without_functions:
        yield from _exemptions(kind, with_functions, images)
        yield from _exemptions(kind, without_functions, images)
        return
    scopes = _scopes(kind, failing)
    selector, except_kernel = _narrowed(scopes, failing, passing, images) if passing else (scopes[0], ())
    yield SuggestedExemption((kind.rule,), selector, kind.level, except_kernel)


def _scopes(kind: _Kind, failing: _Code) -> list[Selector]:
    """Return the selectors of whole images that cover the failing code, the simplest first."""
    scope = Selector(path=with_other_tags(kind.path))
    formats = tuple(sorted({image.format for image, _ in failing}))
    if kind.level is Level.UNKNOWN:
        return [scope._replace(format=formats)]
    if all(image.is_prebuilt for image, _ in failing):
        sections = {image.location_in_member.partition("+")[0] for image, _ in failing}
        scope = scope._replace(location=tuple(literal_glob(section) + "+*" for section in sorted(sections)))
    scopes = [scope, scope._replace(format=formats)]
    if all(image.arch for image, _ in failing):
        targets = tuple(sorted({image.arch or "" for image, _ in failing}))
        scopes += [scope._replace(arch=targets), scope._replace(arch=targets, format=formats)]
    return scopes


def _narrowed(
    scopes: Sequence[Selector], failing: _Code, passing: _Code, images: Sequence[DeviceImage]
) -> tuple[Selector, Globs]:
    """Return the selector and the `except-kernel` globs that tell the failing code of a file from the passing."""

    def tightest(unit: Globs = (), kernel: Globs = ()) -> Selector:
        """Return the simplest selector with these globs that covers the least of the passing code."""
        selectors = (scope._replace(unit=unit, kernel=kernel) for scope in scopes)
        return min(selectors, key=lambda selector: _size(_covered(selector, passing)))

    units = _unit_globs(failing, images)
    if not all(_is_selected(Selector(unit=units), image, groups) for image, groups in failing):
        units = ()
    are_units_enough = bool(units) and not _covered(tightest(units), passing)
    names = _plain_names(failing)
    if not names or (are_units_enough and len(units) <= _SHORT_LIST < len(names)):
        return tightest(units), ()
    # Prebuilt images come in generated families of hundreds. The project's own kernels are never generalised.
    is_prebuilt = all(image.is_prebuilt for image, _ in failing)
    kernels = _family_globs(names, _plain_names(passing)) if is_prebuilt else tuple(map(literal_glob, sorted(names)))
    if len(kernels) > _SHORT_LIST:
        rest = _covered(whole := tightest(), passing)
        if not rest or _size(passing) < _size(failing):
            # A glob also matches a name without its namespace.
            taken = names | {name.rpartition("::")[2] for name in names}
            if rest and taken.isdisjoint(_plain_names(everywhere := _covered(scopes[0], passing))):
                whole, rest = scopes[0], everywhere  # The exceptions are enough, without a list of targets.
            return whole, _family_globs(_plain_names(rest) - taken, taken)
    if are_units_enough and len(kernels) > max(len(units), _SHORT_LIST):
        return tightest(units), ()
    selector = tightest(kernel=kernels)
    return (tightest(units, kernels) if units and _covered(selector, passing) else selector), ()


def _passing(kind: _Kind, failing: _Code, images: Sequence[DeviceImage]) -> _Code:
    """Return the code that could get worse unnoticed if the whole file were exempt."""
    taken: dict[str, set[str]] = {}
    for image, groups in failing:
        taken.setdefault(image.id, set()).update(_names([(image, groups)]))
    passing: _Code = []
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


def _plain_names(code: _Code) -> set[str]:
    return set(map(stable_kernel_name, _names(code)))


def _family_globs(names: set[str], others: set[str]) -> Globs:
    """Return globs for the names. Many names with a start that none of the `others` has get one glob together."""
    taken = {start for name in others for start in _starts(name)}
    families: dict[str, list[str]] = {}
    for name in sorted(names):
        families.setdefault(next((start for start in _starts(name) if start not in taken), name), []).append(name)
    globs: list[str] = []
    for family in families.values():
        if len(family) > _SHORT_LIST:
            shared = [start for start in _starts(family[0]) if family[-1].startswith(start)]
            globs.append(literal_glob(shared[-1]) + "*")
        else:
            globs += map(literal_glob, family)
    return tuple(globs)


def _starts(name: str) -> list[str]:
    """Return each start of the name that ends with a whole word, such as `ns::` and `ns::gemm_` for `ns::gemm_f16`."""
    return [name[: found.end()] for found in re.finditer(r"[^_:](?:_|::)", name)]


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
