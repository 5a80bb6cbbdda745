"""The one sentence that a reader needs first."""

from collections.abc import Sequence

from ...parsers.model import Level
from ..model.image import Role, count_by_level
from ..model.report import FileReport, PolicyReport, Severity, Status, Verdict
from ..rules import above_maximum, below_required, device_code_elsewhere, variables_optimized_out
from ..wording import counted, listed
from .findings import Ruling

_CAN_DO = {
    Level.FULL: "full debug info",
    Level.LINE_TABLES: "line tables, and no variables",
    Level.LINE_DIRECTIVES: "source lines, and no variables",
    Level.NONE: "no debug info",
}


def of_failure(rulings: Sequence[Ruling], floored: int) -> str:
    errors = [ruling for ruling in rulings if ruling.severity is Severity.ERROR and not ruling.exempt]
    parts = []
    if low := [ruling.hit for ruling in errors if ruling.rule is below_required.RULE]:
        groups = [group for hit in low for group in hit.groups]
        count = sum(len(group.names) for group in groups)
        total = counted(floored, "kernel" if all(group.kernel for group in groups) else "function")
        floors = {hit.bound for hit in low}
        floor = floors.pop() if len(floors) == 1 else "the required level"
        parts.append(f"{count:,} of {total} {'is' if count == 1 else 'are'} below {floor}")
    if high := [ruling.hit for ruling in errors if ruling.rule is above_maximum.RULE]:
        count = len({hit.image.id for hit in high if hit.image})
        ceilings = {hit.bound for hit in high}
        ceiling = ceilings.pop() if len(ceilings) == 1 else "the maximum"
        parts.append(f"{counted(count, 'image')} {'is' if count == 1 else 'are'} above {ceiling}")
    if others := [ruling.rule.id for ruling in errors if ruling.hit.bound is None]:
        parts.append(f"{listed(others)} fired")
    return "FAIL: " + "; ".join(parts)


def of_doubt(undecided: Sequence[str]) -> str:
    return f"UNDECIDED: {undecided[0]}" + (f"; and {len(undecided) - 1:,} more" if len(undecided) > 1 else "")


def of_pass(files: Sequence[FileReport], floored: int, policy: PolicyReport, has_overrides: bool) -> str:
    findings = [finding for file in files for finding in file.findings]
    images = sum(len(file.images) for file in files)
    parts = []
    if not images or (policy.require and not floored):
        parts.append("nothing to judge, which is allowed")
    elif has_overrides or any(finding.exempt and finding.severity is Severity.ERROR for finding in findings):
        parts.append(f"the policy holds for {counted(images, 'image')}")
    else:
        if policy.require:
            parts.append(
                f"{_all(floored, 'kernel')} at {policy.require}{'' if policy.require is Level.FULL else ' or above'}"
            )
        if policy.max:
            parts.append(f"no image is above {policy.max}")
        if policy.fail_on:
            parts.append(f"{listed(policy.fail_on)} did not fire")
    if exempt := sum(finding.exempt is not None for finding in findings):
        parts.append(f"{counted(exempt, 'finding')} exempt")
    return f"{Verdict.PASS.upper()}: " + "; ".join(parts)


def of_levels(files: Sequence[FileReport]) -> str:
    """Without a policy."""
    images = [image for file in files for image in file.images]
    code = [image for image in images if image.role is Role.CODE and image.level is not Level.UNKNOWN]
    groups = [group for image in code for group in image.kernel_groups]
    noun = "kernel" if groups else "device function"
    counts = count_by_level(groups or (group for image in code for group in image.user_groups))
    unknown = sum(image.level is Level.UNKNOWN for image in images)
    unread = sum(file.status in (Status.UNREADABLE, Status.UNRECOGNIZED) for file in files)
    rest = [f"The level of {counted(unknown, 'image')} is unknown."] if unknown else []
    rest += [f"{counted(unread, 'file')} could not be read."] if unread else []
    if not counts:
        return " ".join(rest) or _why_no_code(files)
    total = sum(counts.values())
    if len(counts) > 1:
        levels = listed((f"{count:,} at {level}" for level, count in counts.items()), most=4)
        return " ".join([f"{counted(total, noun)}: {levels}.", *rest])
    (level,) = counts
    sentence = f"{_all(total, noun, verb='have')} {_CAN_DO[level]}.".capitalize()
    if level is Level.NONE and total > 1:
        sentence = f"{'Neither' if total == 2 else 'None'} of the {counted(total, noun)} has debug info."
    warns = any(
        f.severity is not Severity.NOTE or f.rule == variables_optimized_out.RULE.id
        for file in files
        for f in file.findings
    )
    if level is Level.FULL and not rest and not warns:
        rest.append("Nothing is missing from the binary: look at the debugger next.")
    return " ".join([sentence, *rest])


def _why_no_code(files: Sequence[FileReport]) -> str:
    if any(file.images for file in files):
        return "No device image holds a function of yours."
    if any(file.left_out for file in files):
        return "No device image matches the filters."
    if any(finding.rule == device_code_elsewhere.RULE.id for file in files for finding in file.findings):
        return "The device code is in another file."
    return "No device code found."


def _all(count: int, noun: str, verb: str = "are") -> str:
    if count == 1:
        return f"the only {noun} {'is' if verb == 'are' else 'has'}"
    return f"{'both' if count == 2 else f'all {count:,}'} {noun}s {verb}"
