"""Writes the findings as SARIF 2.1.0, within the limits that GitHub documents for code scanning."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from ...parsers.binary.cursor import bytes_of
from ..errors import EXIT_UNDECIDED
from ..model.report import FileReport, Finding, Report, Severity
from ..rules import RULES
from ..rules.rule import Rule
from ..symbols.display import display_name
from ..version import VERSION
from ..wording import counted, listed, shortened
from . import report_text
from .exemption import exemption_toml
from .explanation import paragraphs
from .json_report import Json, encoded
from .text import RenderOptions, clipped, printable

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub refuses a run of more than 25,000 results, and shows the first 5,000.
_MOST_RESULTS, _MOST_NOTICES, _LONGEST_DESCRIPTION = 5000, 100, 1000
# This bounds the kernels and the image ids of all results together. Each result gets between 3 and 100 of either.
_MOST_LISTED = 10_000
# A binary has no lines, and an alert needs a region.
_WHOLE_FILE = {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 1}
_SEVERITIES, _RULE_IDS = list(Severity), list(RULES)


class _Alert(NamedTuple):
    """A finding that becomes a result."""

    file: FileReport
    finding: Finding
    identity: str
    """The text from which the fingerprint is made."""
    turn: int
    """The number of earlier alerts of the same rule."""


def render(report: Report, options: RenderOptions) -> str:
    """Return a SARIF log with one run."""
    # The rules take turns, so that one which fires in every file does not crowd out another.
    alerts = sorted(_alerts(report), key=lambda alert: (_SEVERITIES.index(alert.finding.severity), alert.turn))
    shown = alerts[:_MOST_RESULTS]
    most_listed = min(100, max(3, _MOST_LISTED // max(1, len(shown))))
    run = {
        "tool": {"driver": {"name": "debugaudit", "version": VERSION, "rules": list(map(_rule, RULES.values()))}},
        "invocations": [
            {
                "executionSuccessful": report.exit_status != EXIT_UNDECIDED,
                "exitCode": report.exit_status,
                "toolExecutionNotifications": list(_notices(report, alerts[_MOST_RESULTS:])),
            }
        ],
        "results": [_result(alert, most_listed) for alert in shown],
        "properties": {"verdict": report.verdict, "summary": report.summary},
    }
    return encoded({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, 10 * len(shown))


def _alerts(report: Report) -> Iterator[_Alert]:
    """Yield an alert for each finding that is not exempt. GitHub would open one even for a suppressed result."""
    by_place: Counter[str] = Counter()
    by_rule: Counter[str] = Counter()
    for file in report.files:
        targets = {image.id: image.target for image in file.images}
        for finding in file.findings:
            if not finding.exempt:
                # No sentence and no count goes into this, so that an alert outlives a new wording or one more kernel.
                first_target = [targets[image] for image in finding.images[:1]]
                place = "\0".join((file.path, finding.rule, *finding.members[:1], *first_target))
                yield _Alert(file, finding, f"{place}\0{by_place[place]}", by_rule[finding.rule])
                by_place[place] += 1
                by_rule[finding.rule] += 1


def _notices(report: Report, left_out: Sequence[_Alert]) -> Iterator[Json]:
    troubles = [f"{file.path} {file.problem}" for file in report.files if file.problem] + list(report.undecided)
    notes = [remark for remark in report_text.remarks(report.files) if remark not in troubles]
    notes += [
        f"Exempt: {found.rule} in {file.path}: {found.message}. Reason: {found.exempt}"
        for file in report.files
        for found in file.findings
        if found.exempt
    ]
    for text in shortened(list(dict.fromkeys(troubles)), _MOST_NOTICES):
        yield _notice(Severity.ERROR, text)
    if left_out:
        rules = listed((alert.finding.rule for alert in left_out), most=len(RULES))
        yield _notice(Severity.WARNING, f"Left out: {counted(len(left_out), 'result')}, of {rules}")
    for text in [*report_text.footnotes(report._replace(undecided=())), *shortened(notes, _MOST_NOTICES)]:
        yield _notice(Severity.NOTE, text)


def _rule(rule: Rule) -> Json:
    explanation = list(paragraphs(rule))
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": clipped(f"{rule.summary} {explanation[0]}", _LONGEST_DESCRIPTION)},
        "help": dict.fromkeys(("text", "markdown"), "\n\n".join(explanation)),
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(alert: _Alert, most_listed: int) -> Json:
    file, finding, identity, _ = alert
    lines = [finding.message, *(f"Seen: {seen}" for seen in finding.seen)]
    if finding.kernels and (finding.severity is Severity.ERROR or RULES[finding.rule].names_functions):
        named = (clipped(display_name(name), 200) if index < 5 else name for index, name in enumerate(finding.kernels))
        lines.append(f"In: {listed(named, most=5)}")
    lines += [f"Why: {finding.cause}", *(f"Fix: {finding.fix}".splitlines() if finding.fix else ())]
    if exemption := exemption_toml(finding.suggested_exemption):
        lines += ["Or, in debugaudit.toml:", *exemption.splitlines()]
    places = [{"name": member, "kind": "module"} for member in dict.fromkeys(finding.members[:most_listed])]
    places += [{"name": name, "kind": "function"} for name in dict.fromkeys(finding.kernels[:most_listed])]
    physical = {"artifactLocation": {"uri": _uri(file.path)}, "region": _WHOLE_FILE}
    fingerprint = hashlib.sha256(bytes_of(identity)).hexdigest()[:32]
    return {
        "ruleId": finding.rule,
        "ruleIndex": _RULE_IDS.index(finding.rule),
        "level": finding.severity,
        "message": _message(*lines),
        "locations": [{"physicalLocation": physical, "logicalLocations": places}],
        # GitHub reads only the first of these.
        "partialFingerprints": {"primaryLocationLineHash": fingerprint, "debugaudit/v1": fingerprint},
        "suppressions": [],
        "properties": {"images": finding.images[:most_listed], "flags": finding.flags},
    }


def _notice(level: Severity, text: str) -> Json:
    return {"level": level, "message": _message(text)}


def _message(*lines: str) -> Json:
    """Return a SARIF message with its brackets and braces escaped, which would make links and placeholders."""
    escapes = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
    return {"text": "\n".join(printable(line).translate(escapes) for line in lines)}


def _uri(path: str) -> str:
    return Path(path).as_uri() if os.path.isabs(path) else quote(bytes_of(path.replace(os.sep, "/")))
