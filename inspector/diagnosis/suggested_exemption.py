"""Works out a short exemption that would cover some symptoms, and as little else as it can."""

import posixpath
from collections.abc import Iterable, Sequence

from ...parsers.model import Format, Level
from ...parsers.paths import base_name
from ...parsers.sentences import SectionName, sentence
from ..model.fix import ExemptBy
from ..model.report import SuggestedExemption
from ..model.selection import Selector
from ..policy.exemptions import lower_is_worse, worst_level
from ..policy.outcome import GradedSymptom
from ..policy.stable_globs import literal_glob, stable_glob, stable_kernel_name, with_other_tags
from ..rules import above_maximum
from ..rules.symptom import Fault

_LONGEST_LIST = 8


def suggested_exemption(symptoms: Iterable[GradedSymptom], exempt_by: ExemptBy) -> SuggestedExemption | None:
    """Return an exemption for those of the symptoms that can keep a gate from passing, if there are any."""
    blocking = [
        item for item in symptoms if not item.exempt and (item.is_blocking or item.symptom.fault is Fault.OPAQUE)
    ]
    if not blocking:
        return None
    # One exemption has one bound, so it is for the first symptom and those that the same bound can cover.
    first_level, is_floor = _level(blocking[0]), _is_floor(blocking[0])
    alike = [item for item in blocking if (_level(item) is Level.UNKNOWN) == (first_level is Level.UNKNOWN)]
    level = (min if is_floor else max)(_level(item) for item in alike if _is_floor(item) == is_floor)
    return SuggestedExemption(tuple(dict.fromkeys(item.rule.id for item in alike)), _selector(alike, exempt_by), level)


def _is_floor(item: GradedSymptom) -> bool:
    return lower_is_worse(item.rule, item.symptom)


def _level(item: GradedSymptom) -> Level:
    if item.symptom.image is None:
        return Level.UNKNOWN
    groups = () if item.rule is above_maximum.RULE else item.symptom.groups
    return worst_level(item.symptom.image, groups, _is_floor(item))


def _selector(symptoms: Sequence[GradedSymptom], exempt_by: ExemptBy) -> Selector:
    images = [item.symptom.image for item in symptoms if item.symptom.image]
    formats = sorted({image.format for image in images})
    selector = Selector(format=() if Format.UNKNOWN in formats or exempt_by is ExemptBy.FILE else tuple(formats))
    if exempt_by is ExemptBy.SECTION:
        sections = sorted({literal_glob(image.location_in_member.partition("+")[0]) for image in images})
        selector = Selector(location=tuple(sentence("{}+*", SectionName(section)) for section in sections))
    elif exempt_by is ExemptBy.KERNELS and all(item.symptom.groups for item in symptoms):
        names = {stable_kernel_name(name) for item in symptoms for group in item.symptom.groups for name in group.names}
        if kernels := _kernel_globs(names):
            selector = Selector(kernel=kernels)
    paths = sorted(
        {stable_glob(item.members[-1] if item.members else base_name(item.program.path)) for item in symptoms}
    )
    if len(paths) > _LONGEST_LIST or "-" in paths:
        if any(selector):  # As in a JIT's cache, the names of the files are no help.
            return selector
        places = (item.members[-1] if item.members else item.program.path.replace("\\", "/") for item in symptoms)
        folders = {posixpath.basename(posixpath.dirname(place)) for place in places}
        if not folders & {"", ".", ".."}:
            paths = sorted(set(map(stable_glob, folders)))
    return selector._replace(path=tuple(glob for path in paths for glob in with_other_tags(path)))


def _kernel_globs(names: set[str]) -> tuple[str, ...]:
    """Return a glob for each name, or for many names one for the start that they share, if that says anything."""
    if len(names) <= _LONGEST_LIST:
        return tuple(map(literal_glob, sorted(names)))
    start = posixpath.commonprefix(sorted(names))
    return (literal_glob(start) + "*",) if len(start.strip("_")) > 2 else ()
