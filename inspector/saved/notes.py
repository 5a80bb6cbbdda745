"""Finishes a report that was made from a saved one: says what that held, and takes out the stand-ins for names."""

from collections.abc import Iterator
from typing import TypeVar

from ...parsers.sentences import FilePath, SavedText, sentence
from ..model.basis import Omission
from ..model.report import Diagnosis, Finding, Report
from ..rules import RULES
from .report import SavedReport

_Entry = TypeVar("_Entry", Diagnosis, Finding)


def finished(report: Report, saved: SavedReport) -> Report:
    """Return the report with the notes and the omissions of the saved report that it was made from."""
    basis = report.basis.without(*sorted(saved.omissions))._replace(notes=tuple(dict.fromkeys(_notes(report, saved))))
    if Omission.FUNCTIONS not in saved.omissions:
        return report._replace(basis=basis)
    files = tuple(file._replace(findings=tuple(map(_without_names, file.findings))) for file in report.files)
    return report._replace(basis=basis, files=files, diagnoses=tuple(map(_without_names, report.diagnoses)))


def _without_names(entry: _Entry) -> _Entry:
    exemption = entry.suggested_exemption
    names_kernels = exemption and (exemption.selector.kernel or exemption.except_kernel)
    return entry._replace(kernels=(), suggested_exemption=None if names_kernels else exemption)


def _notes(report: Report, saved: SavedReport) -> Iterator[str]:
    writer = f"debugaudit {saved.version}".strip()
    yield sentence("This is from {}, a report that {} saved", FilePath(saved.file.shown), writer)
    if Omission.FUNCTIONS in saved.omissions:
        is_guessed = Omission.EARLIER_RELEASE in saved.omissions
        yield "It lists no functions" + (", so kernels in several images may be miscounted" if is_guessed else "")
    if saved.verdict and saved.summary != report.summary:
        yield sentence("Its own verdict was {} ({})", saved.verdict, saved.summary)
    shown = {(file.path, finding.rule) for file in report.files for finding in file.findings}
    policy = report.policy
    has_policy = policy.require or policy.max or policy.fail_on or policy.overrides
    for path, rule, severity, message, fix in saved.findings:
        is_of_other_policy = has_policy and rule in RULES and RULES[rule].check is None
        if (path, rule) not in shown and not is_of_other_policy:
            name = rule if rule in RULES else SavedText(rule)
            note = sentence("It also had, for {}, the {} {}: {}", FilePath(path), severity, name, _one_line(message))
            yield sentence("{}; fix: {}", note, _one_line(fix)) if fix else note


def _one_line(text: str) -> str:
    """Return a saved text with its lines joined, since a note has only one."""
    return SavedText("; ".join(text.splitlines()))
