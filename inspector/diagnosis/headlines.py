"""Words the headline of a finding or a diagnosis, by counting what its symptoms are about."""

from collections.abc import Sequence

from ...parsers.paths import normalized
from ...parsers.sentences import Spelled, SymbolName, join, sentence
from ..model import kernels
from ..model.debug_size import debug_size_of
from ..model.level_words import LEVEL_IN_WORDS
from ..policy.outcome import GradedSymptom
from ..rules.symptom import Claim, Counted, Fault
from ..symbols.display import distinct_names
from ..wording import counted, listed, natural_order

_PLURALS = {"is": "are", "has": "have"}
_LONGEST_NAME = 80


def headline(symptoms: Sequence[GradedSymptom]) -> str:
    """Return one clause for each different claim among the symptoms, such as "2 kernels are below full"."""
    return join("; ", (_clause(claim, alike) for claim, alike in _by_claim(symptoms).items()))


def diagnosis_headline(symptoms: Sequence[GradedSymptom]) -> tuple[str, bool]:
    """Return the headline for people, and whether it names the only function that it is about."""
    by_claim = _about_the_kernels(symptoms) or _by_claim(symptoms)
    claim, alike = next(iter(by_claim.items()))
    names = {name for item in alike for group in item.symptom.groups for name in group.names}
    if (
        len(by_claim) == len(names) == 1
        and claim.subject is Counted.FUNCTIONS
        and _subject(claim.subject, alike)[0] == 1
    ):
        name = Spelled(SymbolName(names.pop()), _short_name)
        return sentence("{} {} {}{}", name, claim.verb, claim.rest, alike[0].symptom.example), True
    return join("; ", (_clause(claim, alike) for claim, alike in by_claim.items())), False


def _by_claim(symptoms: Sequence[GradedSymptom]) -> dict[Claim, list[GradedSymptom]]:
    by_claim: dict[Claim, list[GradedSymptom]] = {}
    for item in symptoms:
        by_claim.setdefault(item.symptom.claim, []).append(item)
    return by_claim


def _about_the_kernels(symptoms: Sequence[GradedSymptom]) -> dict[Claim, list[GradedSymptom]]:
    """Return a claim that says what the kernels have, where the user's functions are above one maximum."""
    ceilings = {item.symptom.expected.at_most for item in symptoms}
    ceiling = ceilings.pop()
    if ceilings or ceiling is None or any(item.symptom.fault is not Fault.ABOVE_CEILING for item in symptoms):
        return {}
    with_code = [item for item in symptoms if item.symptom.groups]
    groups = [group for item in with_code for group in item.symptom.groups]
    if not groups or any(group.runtime or group.level <= ceiling for group in groups):
        return {}
    has = listed((LEVEL_IN_WORDS[level] for level in sorted({group.level for group in groups})), joint="or")
    with_kernels = [item for item in with_code if item.symptom.groups[0].kernel]
    return {Claim(Counted.FUNCTIONS, "has", f"{has}, but the maximum is {ceiling}"): with_kernels or with_code}


def _short_name(symbol: str) -> str:
    return distinct_names([symbol], _LONGEST_NAME)[0]


def _clause(claim: Claim, symptoms: Sequence[GradedSymptom]) -> str:
    count, subject = _subject(claim.subject, symptoms)
    verb = claim.verb if count == 1 else _PLURALS.get(claim.verb, claim.verb)
    files = len({item.program.path for item in symptoms})
    where = f" in {files:,} files" if files > 1 and claim.subject not in (Counted.HOSTS, Counted.SOURCE_FILES) else ""
    return sentence("{}{} {} {}{}", subject, where, verb, claim.rest, symptoms[0].symptom.example)


def _subject(subject: Counted, graded: Sequence[GradedSymptom]) -> tuple[int, str]:
    """Return how many things the symptoms are about, and the words for them."""
    symptoms = [item.symptom for item in graded]
    images = list({symptom.image.id: symptom.image for symptom in symptoms if symptom.image}.values())
    match subject:
        case Counted.FUNCTIONS:
            count = len(kernels.distinct((symptom.image, symptom.groups) for symptom in symptoms if symptom.image))
            are_kernels = all(group.kernel for symptom in symptoms for group in symptom.groups)
            return count, counted(count, "kernel" if are_kernels else "function")
        case Counted.TARGETS:
            targets = sorted({image.target for image in images}, key=natural_order)
            return 1, f"the code for {listed(targets) if len(targets) <= 3 else counted(len(targets), 'architecture')}"
        case Counted.SOURCE_FILES:
            count = len({normalized(symptom.source_file.path) for symptom in symptoms if symptom.source_file})
            return count, counted(count, "source file")
        case Counted.DEBUG_BYTES:
            return 1, f"device debug data ({debug_size_of(images)})"
        case Counted.HOSTS:
            return len(symptoms), "the host" if len(symptoms) == 1 else counted(len(symptoms), "host file")
        case Counted.IMAGES:
            return len(images), counted(len(images), "image")
        case Counted.PARTS:
            return len(images), counted(len(images), "part")
