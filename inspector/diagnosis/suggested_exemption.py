"""Works out the exemption that would cover some symptoms, and as little else as it can."""

import glob
from collections.abc import Iterable, Sequence

from ...parsers.model import Format
from ...parsers.paths import base_name
from ...parsers.sentences import SectionName, sentence
from ..model.fix import ExemptBy
from ..model.report import Severity, SuggestedExemption
from ..model.selection import Selector, plain_name
from ..policy.outcome import GradedSymptom
from ..rules.symptom import Fault

# Beyond this number, as in a JIT's cache, the names of the files are no help.
_MOST_PATHS = 8


def suggested_exemption(symptoms: Iterable[GradedSymptom], exempt_by: ExemptBy) -> SuggestedExemption | None:
    """Return an exemption for those of the symptoms that can keep a gate from passing, if there are any."""
    blocking = [
        item
        for item in symptoms
        if not item.exempt and (item.severity is Severity.ERROR or item.symptom.fault is Fault.OPAQUE)
    ]
    if not blocking:
        return None
    return SuggestedExemption(tuple(dict.fromkeys(item.rule.id for item in blocking)), _selector(blocking, exempt_by))


def _selector(symptoms: Sequence[GradedSymptom], exempt_by: ExemptBy) -> Selector:
    images = [item.symptom.image for item in symptoms if item.symptom.image]
    formats = sorted({image.format for image in images})
    selector = Selector(format=() if Format.UNKNOWN in formats else tuple(formats))
    if exempt_by is ExemptBy.SECTION:
        sections = _literal_globs(image.location_in_member.partition("+")[0] for image in images)
        selector = Selector(location=tuple(sentence("{}+*", SectionName(section)) for section in sections))
    elif exempt_by is ExemptBy.KERNELS and all(item.symptom.groups for item in symptoms):
        names = (name for item in symptoms for group in item.symptom.groups for name in group.names)
        selector = Selector(kernel=_literal_globs(map(plain_name, names)))
    paths = _literal_globs(item.members[-1] if item.members else base_name(item.program.path) for item in symptoms)
    needs_no_path = any(selector) and (len(paths) > _MOST_PATHS or "-" in paths)
    return selector if needs_no_path else selector._replace(path=paths)


def _literal_globs(texts: Iterable[str]) -> tuple[str, ...]:
    """Return globs that match just these texts. A character that cannot be typed into a file becomes `?`."""
    escaped = map(glob.escape, sorted(set(texts)))
    return tuple("".join(character if character.isprintable() else "?" for character in text) for text in escaped)
