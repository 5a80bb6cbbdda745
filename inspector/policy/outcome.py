"""Defines the records that hold the result of applying the policy to one file."""

from collections import Counter
from typing import NamedTuple

from ..model.fix import Goal
from ..model.image import DeviceImage, Groups
from ..model.report import FileReport, Severity
from ..model.supplier import Supplier
from ..rules import RULES
from ..rules.program import Program
from ..rules.rule import Rule
from ..rules.symptom import Symptom

_SEVERITY_RANKS = {severity: rank for rank, severity in enumerate(Severity)}
_RULE_RANKS = {rule_id: rank for rank, rule_id in enumerate(RULES)}


class GradedSymptom(NamedTuple):
    """A symptom with the severity, or the exemption, that the policy gives it."""

    program: Program
    rule: Rule
    symptom: Symptom
    severity: Severity
    goal: Goal = Goal()
    """The levels that the policy demands of this very code, with its overrides applied."""
    exempt: str | None = None
    """The reason of the exemption that covers the symptom."""

    @property
    def is_blocking(self) -> bool:
        """Whether the symptom keeps a gate from passing, unless it is exempt."""
        return self.severity is Severity.ERROR

    @property
    def supplier(self) -> Supplier | None:
        """Where the code comes from, if it is somebody else's. A compile command shows that it is the user's."""
        return None if self.symptom.image and self.symptom.image.compiles else self.program.supplier

    @property
    def rank(self) -> tuple[int, int]:
        """A sort key that puts the more important symptom first."""
        return _SEVERITY_RANKS[self.severity], _RULE_RANKS[self.rule.id]

    @property
    def members(self) -> tuple[str, ...]:
        """The names on the way through archives to the code that has the symptom."""
        return self.symptom.image.members if self.symptom.image else self.program.members


class FileOutcome:
    """The result for one file, to which the evaluator adds as it goes through the file's programs."""

    def __init__(self) -> None:
        self.symptoms: list[GradedSymptom] = []
        # These are the functions to which a floor applied.
        self.checked_against_minimum: list[tuple[DeviceImage, Groups]] = []
        # This counts the images that gave the policy something to judge.
        self.examined = 0
        # This counts the images that cannot be judged, by the words before and after their count in the reason.
        self.undecided: Counter[tuple[str, str]] = Counter()
        # These are the undecided images that an exemption would settle, each with the rule that it must name.
        self.open_questions: list[tuple[Program, DeviceImage, str]] = []
        self.has_code_elsewhere = False  # A policy applies to device code that is in a file which was not found.
        self.is_unread = False  # Something is damaged, and not exempt.
        self.is_broken = False  # The file violates the policy.
        self.is_judged_elsewhere = False  # It has LTO IR that went into another audited file.


class FileResult(NamedTuple):
    """One file's report, with what the verdict needs to know of it."""

    report: FileReport
    outcome: FileOutcome
    arguments: set[int]
    """The indexes of the command's paths that led to the file."""
    is_named: bool
    """Whether the user named the file itself."""
