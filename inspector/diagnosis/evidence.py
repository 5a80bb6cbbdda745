"""Folds the evidence of many symptoms into a few lines, such as "all 54 sources (7 GPUs): line-directives"."""

from collections.abc import Iterable, Iterator, Sequence

from ...parsers.sentences import FilePath, join, sentence
from ..policy.outcome import GradedSymptom
from ..wording import counted, listed, natural_order

_MOST_LINES, _MOST_NAMES = 10, 3


def evidence(symptoms: Iterable[GradedSymptom], names_files: bool) -> list[str]:
    """Return a line for each different thing that was seen, with the code in which it was seen."""
    return [line for fact, by_place in _by_fact(symptoms, names_files).items() for line in _lines(fact, by_place)]


def unfolded_evidence(symptoms: Iterable[GradedSymptom], names_files: bool) -> list[str]:
    """Return a line for each thing that was seen in each source, with every target by name."""
    lines = []
    for fact, by_place in _by_fact(symptoms, names_files).items():
        for place, alike in by_place.items():
            by_code: dict[str, list[GradedSymptom]] = {}
            for item in alike:
                sources = "" if item.symptom.source_file else join(", ", _source_names([item]))
                by_code.setdefault(join(" in ", filter(None, (sources, place))), []).append(item)
            lines += [_line(code, _every_target(items), fact) for code, items in by_code.items()]
    return lines


def _by_fact(symptoms: Iterable[GradedSymptom], names_files: bool) -> dict[str, dict[str, list[GradedSymptom]]]:
    """Group the symptoms by what was seen, and then by the file or member in which it was seen."""
    by_fact: dict[str, dict[str, list[GradedSymptom]]] = {}
    for item in symptoms:
        # A missing source file is the same fact in every image that names it.
        place = "" if item.symptom.source_file else _place(item, names_files)
        by_fact.setdefault(item.symptom.seen, {}).setdefault(place, []).append(item)
    return by_fact


def with_the_rest_counted(lines: Sequence[str]) -> tuple[str, ...]:
    """Return as many lines of evidence as a finding holds, and one that counts the others."""
    rest = len(lines) - _MOST_LINES
    return (*lines[:_MOST_LINES], f"and {rest:,} more like these") if rest > 0 else tuple(lines)


def member_path(names: Iterable[str]) -> str:
    """Return the names on the way through archives as one path, such as `pkg.whl!lib/k.so`."""
    return join("!", map(FilePath, filter(None, names)))


def _place(item: GradedSymptom, names_files: bool) -> str:
    image = item.symptom.image
    is_digest = image and image.cached and image.content.groups  # The name of an entry in a JIT's cache tells nothing.
    return member_path((item.program.path if names_files and not is_digest else "", *item.members))


def _lines(fact: str, by_place: dict[str, list[GradedSymptom]]) -> Iterator[str]:
    everywhere = [item for alike in by_place.values() for item in alike]
    # A report names a file that could not be read only here, so those lines are never folded.
    if len(by_place) > _MOST_NAMES and not everywhere[0].rule.about_input:
        programs_first = sorted(by_place, key=lambda place: not _is_in_a_linked_file(by_place[place][0]))
        yield _line(listed(programs_first, most=_MOST_NAMES), _targets(everywhere), fact)
        return
    for place, alike in by_place.items():
        if alike[0].symptom.source_file or (alike[0].rule.about_input and not _sources(alike)):
            yield _line(place, "", fact)
        else:
            yield _line(join(" in ", filter(None, (_sources(alike), place))), _targets(alike), fact)


def _is_in_a_linked_file(item: GradedSymptom) -> bool:
    image = item.symptom.image
    return bool(image and image.host and image.host.linked)


def _line(code: str, targets: str, fact: str) -> str:
    template = "{}, for {}" if code.endswith(")") else "{} ({})"
    label = sentence(template, code, targets) if code and targets else code or targets
    return sentence("{}: {}", label, fact) if label else fact


def _source_names(symptoms: Sequence[GradedSymptom]) -> list[str]:
    names = (
        name
        for program, _, symptom, *_ in symptoms
        if symptom.image
        for name in program.source_names(symptom.image, symptom.groups)
    )
    return list(dict.fromkeys(names))


def _sources(symptoms: Sequence[GradedSymptom]) -> str:
    """Return the sources by name, or if they are many, as "all 54 sources" with any exceptions."""
    names = _source_names(symptoms)
    if len(names) <= _MOST_NAMES:
        return listed(names)
    others = sorted(symptoms[0].program.all_source_names.difference(names))
    if not others:
        return f"all {counted(len(symptoms[0].program.all_source_names) or len(names), 'source')}"
    if len(others) <= _MOST_NAMES:
        return sentence("every source except {}", listed(others))
    return listed(names, most=_MOST_NAMES)


def _every_target(symptoms: Sequence[GradedSymptom]) -> str:
    images = (item.symptom.image for item in symptoms if item.symptom.image and not item.symptom.source_file)
    return ", ".join(dict.fromkeys(f"{image.arch} {image.format}" if image.arch else image.target for image in images))


def _targets(symptoms: Sequence[GradedSymptom]) -> str:
    images = [item.symptom.image for item in symptoms if item.symptom.image]
    targets = sorted({image.target for image in images}, key=natural_order)
    formats = {image.format for image in images}
    words = listed(targets) if len(targets) <= _MOST_NAMES else counted(len(targets), "architecture")
    return f"{words} {formats.pop()}" if len(targets) == len(formats) == 1 and images[0].arch else words
