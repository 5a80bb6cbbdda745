"""Words the headline of a finding or a diagnosis, by counting what its symptoms are about."""

from collections.abc import Sequence

from ...parsers.paths import components, normalized
from ...parsers.sentences import FilePath, Spelled, SymbolName, join, sentence
from ..model import kernels
from ..model.debug_size import debug_size_of
from ..model.level_words import LEVEL_IN_WORDS
from ..policy.outcome import GradedSymptom
from ..rules.symptom import Claim, Counted, Fault
from ..symbols.display import distinct_names
from ..wording import counted, listed, natural_order

_PLURALS = {"is": "are", "has": "have"}
_LONGEST_NAME, _MOST_PARTS = 80, 2


def headline(symptoms: Sequence[GradedSymptom]) -> str:
    """Return one clause for each different claim among the symptoms, such as "2 kernels are below full"."""
    return join("; ", (_clause(claim, alike) for claim, alike in _by_claim(symptoms).items()))


def diagnosis_headline(symptoms: Sequence[GradedSymptom], names_files: bool) -> tuple[str, bool]:
    """Return the headline for people, and whether it names the only function that it is about."""
    by_claim = _about_the_kernels(symptoms) or _below_the_rest(symptoms) or _by_claim(symptoms)
    claim, alike = next(iter(by_claim.items()))
    names = {name for item in alike for group in item.symptom.groups for name in group.names}
    if (
        len(by_claim) == len(names) == 1
        and claim.subject is Counted.FUNCTIONS
        and _subject(claim.subject, alike)[0] == 1
    ):
        name = Spelled(SymbolName(names.pop()), _short_name)
        return sentence("{} {} {}{}", name, claim.verb, claim.rest, alike[0].symptom.example), True
    return join("; ", (_clause(claim, alike, names_files) for claim, alike in by_claim.items())), False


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


def _below_the_rest(symptoms: Sequence[GradedSymptom]) -> dict[Claim, list[GradedSymptom]]:
    """Return one claim for sources that are at several levels, all below that of the code around them."""
    are_below = all(item.symptom.fault is Fault.ODD_SOURCE and item.symptom.expected.at_least for item in symptoms)
    if not are_below or len({item.symptom.image.level for item in symptoms if item.symptom.image}) < 2:
        return {}
    return {Claim(Counted.FUNCTIONS, "has", "less debug info in some sources than in others"): list(symptoms)}


def _part_at_fault(symptoms: Sequence[GradedSymptom], names_files: bool) -> str:
    """Return the members, sources or file with the symptoms, or "" if they concern all code for their targets."""
    if len({item.program.path for item in symptoms}) > 1:
        return ""  # The clause counts the files.
    images = [item.symptom.image for item in symptoms if item.symptom.image]
    targets, parts = {image.target for image in images}, {(image.members, image.content.sources) for image in images}
    others = (image for program in {item.program for item in symptoms} for image in program.code)
    program = symptoms[0].program
    spared = [i for i in others if i.target in targets and (i.members, i.content.sources) not in parts]
    if not spared:
        return FilePath(components(program.path)[-1]) if names_files else ""
    if {image.members for image in images}.isdisjoint(image.members for image in spared):
        names = {FilePath(image.members[-1]): None for image in images if image.members}
        return listed(names) if len(names) <= _MOST_PARTS else counted(len(names), "file")
    sources = dict.fromkeys(name for image in images for name in program.source_names(image))
    if not sources:
        return counted(len({image.id for image in images}), "image")
    return listed(sources) if len(sources) <= _MOST_PARTS else counted(len(sources), "source")


def _short_name(symbol: str) -> str:
    return distinct_names([symbol], _LONGEST_NAME)[0]


def _clause(claim: Claim, symptoms: Sequence[GradedSymptom], names_files: bool = False) -> str:
    count, subject = _subject(claim.subject, symptoms)
    if claim.subject is Counted.TARGETS and (part := _part_at_fault(symptoms, names_files)):
        subject = sentence("{} in {}", subject, part)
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
