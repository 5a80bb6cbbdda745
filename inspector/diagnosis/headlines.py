"""Words the headline of a finding or a diagnosis, by counting what its symptoms are about."""

from collections.abc import Sequence

from ...parsers.paths import normalized
from ...parsers.sentences import join, sentence
from ..model import kernels
from ..model.debug_size import debug_size_of
from ..policy.outcome import GradedSymptom
from ..rules.symptom import Claim, Counted
from ..wording import counted, listed, natural_order

_PLURALS = {"is": "are", "has": "have"}


def headline(symptoms: Sequence[GradedSymptom]) -> str:
    """Return one clause for each different claim among the symptoms, such as "2 kernels are below full"."""
    by_claim: dict[Claim, list[GradedSymptom]] = {}
    for item in symptoms:
        by_claim.setdefault(item.symptom.claim, []).append(item)
    return join("; ", (_clause(claim, alike) for claim, alike in by_claim.items()))


def _clause(claim: Claim, symptoms: Sequence[GradedSymptom]) -> str:
    count, subject = _subject(claim.subject, symptoms)
    verb = claim.verb if count == 1 else _PLURALS.get(claim.verb, claim.verb)
    files = len({item.program.path for item in symptoms})
    where = f" in {files:,} files" if files > 1 and claim.subject is not Counted.HOSTS else ""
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
            return 1, f"the code for {listed(targets) if len(targets) <= 3 else counted(len(targets), 'GPU')}"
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
