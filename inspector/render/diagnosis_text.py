"""Chooses what the terminal, Markdown and HTML say of each diagnosis, so that they all say the same."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from ..model.fix import Fix
from ..model.report import Diagnosis, Prominence
from ..rules import RULES
from ..symbols.display import distinct_names
from ..wording import listed, shortened
from .exemption import exemption_toml

_MOST_SEEN, _MOST_KERNELS, _LONGEST_NAME = 3, 5, 92


class Label(StrEnum):
    """The word in front of a part of a diagnosis."""

    SEEN = "seen"
    IN = "in"
    WHY = "why"
    FIX = "fix"
    OR = "or"
    EXEMPT = "exempt"


class Part(NamedTuple):
    """One labelled part of a diagnosis."""

    label: Label
    sentences: Sequence[str] = ()
    code: Sequence[str] = ()
    """Lines that are shown exactly as they are: the names of kernels, or text to paste."""
    more: int = 0
    """The number of kernels that `code` leaves out."""


class ShownDiagnosis(NamedTuple):
    """A diagnosis as people read it."""

    severity: str
    """The severity, or "exempt"."""
    rules: str
    message: str
    parts: Sequence[Part]


class ShownDiagnoses(NamedTuple):
    """All the diagnoses of a report, by how much room they get."""

    in_full: list[ShownDiagnosis]
    one_line: list[ShownDiagnosis]
    """The notes of which the headline is enough."""
    routine: list[ShownDiagnosis]
    """The notes that `routine_line` stands for."""
    routine_contents: str
    """What those notes found in the images, such as "PTX text and build paths"."""

    @property
    def routine_line(self) -> str:
        """The one line that stands for the routine notes. It is empty if there are none."""
        return self.routine_contents and f"Also inside: {self.routine_contents} (see --verbose)."


def shown_diagnoses(diagnoses: Sequence[Diagnosis], verbose: bool) -> ShownDiagnoses:
    """Return what is to be shown of the diagnoses. With `verbose`, all of them are shown in full."""
    by_prominence: dict[Prominence, list[ShownDiagnosis]] = {prominence: [] for prominence in Prominence}
    given: dict[str, str] = {}  # This maps each fix that has been shown to the rule under which it stands.
    for item in diagnoses:
        rules = ", ".join(rule for rule in item.rules if verbose or rule not in item.side_effects)
        parts = list(_parts(item, verbose, given))
        shown = ShownDiagnosis("exempt" if item.exempt else item.severity, rules, item.message, parts)
        by_prominence[Prominence.FULL if verbose else item.prominence].append(shown)
    contents = listed((content for item in diagnoses for content in item.contents if not verbose), most=9)
    return ShownDiagnoses(
        in_full=by_prominence[Prominence.FULL],
        one_line=by_prominence[Prominence.ONE_LINE],
        routine=by_prominence[Prominence.SHARED_LINE],
        routine_contents=contents,
    )


def _parts(diagnosis: Diagnosis, verbose: bool, given: dict[str, str]) -> Iterator[Part]:
    # A report names what could not be read only here, so all of that is shown.
    shows_all = verbose or RULES[diagnosis.rules[0]].about_input or len(diagnosis.seen) == _MOST_SEEN + 1
    if diagnosis.seen:
        yield Part(Label.SEEN, diagnosis.seen if shows_all else shortened(diagnosis.seen, _MOST_SEEN))
    if diagnosis.lists_kernels and diagnosis.kernels:
        symbols = diagnosis.kernels if verbose else diagnosis.kernels[:_MOST_KERNELS]
        yield Part(Label.IN, code=distinct_names(symbols, _LONGEST_NAME), more=len(diagnosis.kernels) - len(symbols))
    if diagnosis.exempt:
        yield Part(Label.EXEMPT, [diagnosis.exempt])
        return
    yield Part(Label.WHY, [diagnosis.cause])
    ways = [fix for fix in (diagnosis.fix, *diagnosis.fix.alternatives) if fix.words or fix.lines_to_paste]
    for index, fix in enumerate(ways):
        yield _fix(Label.OR if index else Label.FIX, fix, diagnosis.rules[0], given)
    # The exemption comes last, so that everything from its header to the blank line can be pasted.
    if exemption := exemption_toml(diagnosis.suggested_exemption):
        is_for_pyproject = diagnosis.suggested_exemption and diagnosis.suggested_exemption.is_for_pyproject
        yield Part(
            Label.OR, ["in pyproject.toml" if is_for_pyproject else "in debugaudit.toml"], exemption.splitlines()
        )


def _fix(label: Label, fix: Fix, rule: str, given: dict[str, str]) -> Part:
    """Return the part for one way to fix a cause, or a reference to it if an earlier diagnosis has given it."""
    text = fix._replace(alternatives=()).text
    if text in given:
        return Part(label, [f"as for {given[text]} above"])
    given[text] = rule
    return Part(label, [fix.words] if fix.words else (), fix.lines_to_paste)
