"""Decides how far a saved report can answer a policy, so that its verdict is that of the binaries or undecided."""

from collections.abc import Iterator, Sequence

from ...parsers.sentences import FilePath, sentence
from ..model.basis import Omission
from ..model.report import Severity, Verdict
from ..model.selection import Selector
from ..policy.outcome import FileResult, GradedSymptom
from ..policy.policy import Policy
from ..rules import RULES, below_required, damaged_input
from ..rules.rule import Reading
from ..wording import listed
from .report import SavedReport

_HOW_IT_WAS_SAVED = {
    Omission.FILTERED: "was saved with filters or exclusions",
    Omission.FUNCTIONS: "was saved without --functions",
    Omission.NAMES: "was saved with --redact-names",
    Omission.PATHS: "was saved with --redact",
    Omission.LINKS: "lists each linked file under one name",
    Omission.DAMAGE: "was saved without --functions or a policy, for which large inputs are not checked for all damage",
    Omission.EARLIER_RELEASE: "is from a release that recorded neither its filters nor all that a gate needs",
    Omission.LATER_RELEASE: "has facts that only a newer debugaudit knows",
}
_PARTIAL = (Omission.FILTERED, Omission.EARLIER_RELEASE, Omission.LATER_RELEASE)
_UNNAMED = (Omission.FUNCTIONS, Omission.NAMES)
# These rules read no function's name and compare no paths. Any other is taken to need both.
_RULES_WITHOUT_NAMES = frozenset(
    {
        *("above-maximum", "below-required", "absolute-paths", "embedded-source", "embedded-timestamps"),
        *("damaged-input", "device-code-elsewhere", "image-missing", "opaque-image", "host-only-debug"),
        *("debug-info-split-off", "split-dwarf-missing", "spirv-debug-set", "unoptimized-device-code"),
    }
)


class Doubts:
    """What one saved report leaves open under one policy."""

    def __init__(self, saved: SavedReport, policy: Policy, wanted: Selector, excludes: bool) -> None:
        self._saved, self._omitted = saved, saved.omissions
        self._selectors = [wanted, *(override.selector for override in policy.overrides)]
        for exemption in policy.exemptions:
            self._selectors += (exemption.selector, Selector(kernel=exemption.except_kernel))
        everywhere = [policy.general, *(override.thresholds for override in policy.overrides)]
        self._fail_on = list(dict.fromkeys(rule for thresholds in everywhere for rule in thresholds.fail_on))
        self._found = {(finding.path, finding.rule) for finding in saved.findings}
        self._dumps = {file.file.shown for file in saved.files if "core dump" in file.description}
        self._about_globs = list(self._untestable_globs())
        if excludes:
            self._about_globs.append("is a saved report, from which nothing can be excluded")
        self._is_gate = policy.is_gate

    def apply(self, results: Sequence[FileResult]) -> list[str]:
        """Take out of `results` what the report does not prove, and return the reasons why it cannot pass."""
        lost_failure = False
        for item in results:
            outcome = item.outcome
            outcome.symptoms = list(filter(self._is_proven, outcome.symptoms))
            if outcome.is_broken and (self._about_globs or not any(map(self._fails, outcome.symptoms))):
                outcome.is_broken, lost_failure = False, True
        reasons = [*self._always(), *self._about_globs, *self._undecided_rules()] if self._is_gate else []
        if not self._is_gate and self._saved.verdict in (Verdict.FAIL, Verdict.UNDECIDED):
            reasons = [f"was saved with the verdict {self._saved.verdict}; give its policy to judge it again"]
        if lost_failure and not reasons:
            reasons = ["does not prove the failure that its facts suggest"]
        return [sentence("{} {}", FilePath(self._saved.file.shown), reason) for reason in reasons]

    def _among(self, *omissions: Omission) -> str:
        """Return how the report was saved if it has one of these omissions, and else an empty string."""
        return next((_HOW_IT_WAS_SAVED[omission] for omission in omissions if omission in self._omitted), "")

    def _always(self) -> Iterator[str]:
        if how := self._among(*_PARTIAL, Omission.DAMAGE):
            yield f"{how}, so it cannot show that a policy holds"
        elif any(selector.path for selector in self._selectors) and (how := self._among(Omission.LINKS)):
            yield f"{how}, and a path glob may treat its other names differently"

    def _untestable_globs(self) -> Iterator[str]:
        """Yield a reason for each kind of glob that needs what the report lacks. It could move any verdict."""
        needs = {
            "kernel": _UNNAMED,
            "unit": (Omission.NAMES, Omission.PATHS, *_PARTIAL),
            "path": (Omission.NAMES, Omission.PATHS),
            "location": (Omission.NAMES, Omission.PATHS),
        }
        for kind, omissions in needs.items():
            if any(getattr(selector, kind) for selector in self._selectors) and (how := self._among(*omissions)):
                is_guess = how == _HOW_IT_WAS_SAVED[Omission.PATHS] and Omission.EARLIER_RELEASE in self._omitted
                yield f"{'may have been redacted' if is_guess else how}, so a {kind} glob cannot be tried on it"

    def _undecided_rules(self) -> Iterator[str]:
        images = [image for file in self._saved.files for image in file.images]
        is_deep = all(image.details.is_deep for image in images if not image.content.problem)
        by_cause: dict[str, list[str]] = {}
        for rule in self._fail_on:
            if RULES[rule].needs is Reading.SOURCES:
                how = "does not hold the source files"
            elif RULES[rule].needs is Reading.DEEP and not is_deep:
                how = "was saved without --deep"
            else:
                how = "" if rule in _RULES_WITHOUT_NAMES else self._among(*_UNNAMED, Omission.PATHS)
            if how:
                by_cause.setdefault(how, []).append(rule)
        yield from (f"{how}, so {listed(rules)} cannot be decided" for how, rules in by_cause.items())

    def _is_proven(self, graded: GradedSymptom) -> bool:
        """Return whether the binaries have this symptom too. From partial facts, only a saved finding shows it."""
        rule = graded.rule
        if rule is below_required.RULE:  # Functions are judged only in an image without kernels, which may be filtered.
            return not self._among(*_PARTIAL) or all(group.kernel for group in graded.symptom.groups)
        if rule.check is None or rule.about_input or (graded.program.path, rule.id) in self._found:
            return True
        lacks_names = rule.id not in _RULES_WITHOUT_NAMES and self._among(*_UNNAMED, Omission.PATHS)
        return not (lacks_names or self._among(*_PARTIAL))

    def _fails(self, graded: GradedSymptom) -> bool:
        """Return whether the symptom is certain to fail the gate."""
        if Omission.EARLIER_RELEASE in self._omitted and (graded.rule.check or graded.program.path in self._dumps):
            return False  # Rules have changed since, and the cubins that a core dump holds were misread as `none`.
        is_counted = graded.rule is not damaged_input.RULE or graded.rule.id in self._fail_on
        return graded.severity is Severity.ERROR and not graded.exempt and is_counted
