"""Writes the one sentence that a reader needs first."""

from collections.abc import Sequence
from itertools import combinations

from ...parsers.model import Level
from ...parsers.sentences import sentence
from ..model import kernels
from ..model.image import DeviceImage, Groups, readable_code
from ..model.report import FileReport, PolicyReport, Severity, Status, Verdict
from ..policy.outcome import FileResult, GradedSymptom
from ..rules import above_maximum, below_required, device_code_elsewhere
from ..rules.symptom import Symptom
from ..wording import counted, listed, natural_order

_Checked = Sequence[tuple[DeviceImage, Groups]]
_HAS = {
    Level.FULL: "full debug info",
    Level.LINE_TABLES: "line tables",
    Level.LINE_DIRECTIVES: "source lines",
    Level.NONE: "no debug info",
}


def headline(
    verdict: Verdict | None, results: Sequence[FileResult], undecided: Sequence[str], policy: PolicyReport
) -> str:
    """Return the sentence that gives the verdict, or without a policy, the levels of the kernels."""
    files = [item.report for item in results]
    checked = [copy for item in results for copy in item.outcome.checked_against_minimum]
    symptoms = [graded for item in results for graded in item.outcome.symptoms]
    match verdict:
        case Verdict.FAIL:
            return _of_failure(symptoms, checked)
        case Verdict.UNDECIDED:
            return _of_undecided(undecided)
        case Verdict.PASS:
            return _of_pass(files, checked, symptoms, policy)
        case None:
            return _of_levels(files)


def _of_failure(symptoms: Sequence[GradedSymptom], checked: _Checked) -> str:
    errors = [graded for graded in symptoms if graded.severity is Severity.ERROR and not graded.exempt]
    parts = []
    if low := [graded.symptom for graded in errors if graded.rule is below_required.RULE]:
        parts.append(_below(low, checked))
    if high := [graded.symptom for graded in errors if graded.rule is above_maximum.RULE]:
        count = len({symptom.image.id for symptom in high if symptom.image})
        ceilings = {symptom.expected.at_most for symptom in high}
        ceiling = ceilings.pop() if len(ceilings) == 1 else "the maximum"
        # The table has one row for a cubin and its PTX, so the formats explain the count.
        formats = sorted({symptom.image.format for symptom in high if symptom.image})
        kinds = f" ({listed(formats)})" if len(formats) > 1 else ""
        parts.append(f"{counted(count, 'image')}{kinds} {'is' if count == 1 else 'are'} above {ceiling}")
    if others := [graded.rule.id for graded in errors if graded.rule.check]:
        parts.append(f"{listed(others)} fired")
    return "FAIL: " + "; ".join(parts)


def _below(symptoms: Sequence[Symptom], checked: _Checked) -> str:
    """Return a clause such as `2 of 5 kernels are below full for sm_80`."""
    low = [(symptom.image, symptom.groups) for symptom in symptoms if symptom.image]
    checked = _kernels_alone(checked) if _noun(low) == "kernel" else checked
    count, total, noun = len(kernels.distinct(low)), len(kernels.distinct(checked)), _noun(checked)
    subject = _all(1, noun) if total == 1 else f"{count:,} of {counted(total, noun)} {'is' if count == 1 else 'are'}"
    floors = {symptom.expected.at_least for symptom in symptoms}
    sentence = f"{subject} below {floors.pop() if len(floors) == 1 else 'the required level'}"
    targets = {image.target for image, _ in low}
    if targets < {image.target for image, _ in checked}:
        return f"{sentence} for {listed(sorted(targets, key=natural_order))}"
    return sentence


def _kernels_alone(checked: _Checked) -> _Checked:
    """Return only the kernels, if there are any. A build folder also has objects with device functions alone."""
    return [(image, groups) for image, groups in checked if all(group.kernel for group in groups)] or checked


def _noun(checked: _Checked) -> str:
    return "kernel" if all(group.kernel for _, groups in checked for group in groups) else "function"


def _of_undecided(undecided: Sequence[str]) -> str:
    return sentence("UNDECIDED: {}", undecided[0]) + (
        f"; and {len(undecided) - 1:,} more" if len(undecided) > 1 else ""
    )


def _of_pass(
    files: Sequence[FileReport], checked: _Checked, symptoms: Sequence[GradedSymptom], policy: PolicyReport
) -> str:
    findings = [finding for file in files for finding in file.findings]
    images = sum(len(file.images) for file in files)
    parts = []
    if _is_all_exempt(files, checked, symptoms):
        parts.append("only because all of the device code is exempt")
    elif not images or (policy.require and not checked):
        parts.append("nothing to judge, which is allowed")
    elif policy.overrides or any(finding.exempt and finding.severity is Severity.ERROR for finding in findings):
        parts.append(f"the policy holds for {counted(images, 'image')}")
    else:
        if policy.require:
            checked = _kernels_alone(checked)
            subject = _all(len(kernels.distinct(checked)), _noun(checked))
            parts.append(f"{subject} at {policy.require}{'' if policy.require is Level.FULL else ' or above'}")
        if policy.max:
            parts.append(f"no image is above {policy.max}")
        shown = {finding.rule for finding in findings if not finding.exempt}
        if silent := [rule for rule in policy.fail_on if rule not in shown]:
            parts.append(f"{listed(silent)} did not fire")
        if mild := [rule for rule in policy.fail_on if rule in shown]:
            parts.append(f"{listed(mild)} gave only a note")
    if exempt := sum(finding.exempt is not None for finding in findings):
        parts.append(f"{counted(exempt, 'finding')} exempt")
    if unexplained := sum(exemption.has_placeholder for exemption in policy.exemptions):
        parts.append(f"{counted(unexplained, 'exemption')} with a placeholder for a reason")
    if unused := sum(not override.used for override in policy.overrides):
        parts.append(f"{counted(unused, 'override')} matched nothing")
    if warnings := [found.rule for found in findings if found.severity is Severity.WARNING and not found.exempt]:
        parts.append(f"{listed(warnings)} warned")
    return f"{Verdict.PASS.upper()}: " + "; ".join(parts)


def _is_all_exempt(files: Sequence[FileReport], checked: _Checked, symptoms: Sequence[GradedSymptom]) -> bool:
    """Return whether something is exempt, and no kernel meets the policy by itself."""
    exempt: dict[str, set[str]] = {}
    for item in symptoms:
        if item.exempt and (image := item.symptom.image) and (item.is_blocking or item.rule.about_input):
            groups = item.symptom.groups or image.judged_groups
            exempt.setdefault(image.id, set()).update(*(group.names for group in groups))
    judged = checked or [(image, image.judged_groups) for file in files for image in file.images]
    return bool(exempt) and all(
        exempt.get(image.id, set()).issuperset(group.names) for image, groups in judged for group in groups
    )


def _of_levels(files: Sequence[FileReport]) -> str:
    """Return the headline of a report without a policy."""
    images = [image for file in files for image in file.images]
    noun, copies = kernels.counted_copies(readable_code(images))
    unknown = sum(image.level is Level.UNKNOWN for image in images)
    unread = sum(file.status in (Status.UNREADABLE, Status.UNRECOGNIZED) for file in files)
    rest = [f"The level of {counted(unknown, 'image')} is unknown."] if unknown else []
    rest += [f"{counted(unread, 'file')} could not be read."] if unread else []
    if not copies:
        return " ".join(rest) or _why_no_code(files)
    return " ".join([_levels(kernels.by_level(copies), noun), *rest])


def _levels(levels: dict[Level, set[kernels.Kernel]], noun: str) -> str:
    total = len(set().union(*levels.values()))
    if len(levels) == 1:
        (level,) = levels
        if level is Level.NONE and total > 1:
            subject = f"Neither {noun}" if total == 2 else f"None of the {counted(total, noun)}"
            return f"{subject} has debug info."
        return f"{_all(total, noun, verb='have')} {_HAS[level]}.".capitalize()
    varying = {kernel for first, second in combinations(levels.values(), 2) for kernel in first & second}
    among = listed((level for level, found in levels.items() if found & varying), most=4)
    if len(varying) == total:
        return f"{_all(total, noun, verb='have')} copies at different levels: {among}.".capitalize()
    counts = {_HAS[level]: len(found - varying) for level, found in levels.items()}
    counts[f"copies at different levels ({among})"] = len(varying)
    parts = [f"{count:,} {'has' if count == 1 else 'have'} {what}" for what, count in counts.items() if count]
    return f"Of {counted(total, noun)}, {listed(parts, most=5)}."


def _why_no_code(files: Sequence[FileReport]) -> str:
    if any(file.images for file in files):
        return "No device image holds a function of yours."
    if any(file.left_out for file in files):
        return "No device image matches the filters."
    if any(finding.rule == device_code_elsewhere.RULE.id for file in files for finding in file.findings):
        return "The device code is in another file."
    return "No device code found."


def _all(count: int, noun: str, verb: str = "are") -> str:
    """Return a subject with its verb, such as `the only kernel is` or `all 5 kernels have`."""
    if count == 1:
        return f"the only {noun} {'is' if verb == 'are' else 'has'}"
    return f"{'both' if count == 2 else f'all {count:,}'} {noun}s {verb}"
