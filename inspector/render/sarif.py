"""The findings as SARIF 2.1.0, for code scanning services."""

import hashlib
import json
import os
from pathlib import Path
from urllib.parse import quote

from ...parsers.binary.cursor import bytes_of
from ..errors import EXIT_UNDECIDED
from ..model.report import FileReport, Finding, Report
from ..rules import RULES
from ..rules.rule import Rule
from ..symbols.names import demangled
from ..version import VERSION
from ..wording import listed
from . import outline
from .explanation import paragraphs
from .json_report import Json, with_bytes_spelled
from .terminal import View, clipped, printable

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_MOST_KERNELS = 100


def render(report: Report, view: View) -> str:
    troubles = [f"{file.path} {file.problem}" for file in report.files if file.problem] + list(report.undecided)
    notices = [_notice("error", text) for text in dict.fromkeys(troubles)]
    notices += [_notice("note", text) for text in outline.footnotes(report._replace(undecided=()))]
    run = {
        "tool": {"driver": {"name": "debugaudit", "version": VERSION, "rules": list(map(_rule, RULES.values()))}},
        "invocations": [
            {
                "executionSuccessful": report.exit_status != EXIT_UNDECIDED,
                "exitCode": report.exit_status,
                "toolExecutionNotifications": notices,
            }
        ],
        "results": [_result(file, finding) for file in report.files for finding in file.findings],
        "properties": {"verdict": report.verdict, "summary": report.summary},
    }
    return with_bytes_spelled(json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)) + "\n"


def _rule(rule: Rule) -> Json:
    explanation = "\n\n".join(paragraphs(rule))
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "help": {"text": explanation, "markdown": explanation},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(file: FileReport, finding: Finding) -> Json:
    lines = [finding.message, *(f"Seen: {seen}" for seen in finding.seen)]
    if outline.names_kernels(finding):
        named = (clipped(demangled(name), 200) if index < 5 else name for index, name in enumerate(finding.kernels))
        lines.append(f"In: {listed(named, most=5)}")
    lines += [f"Why: {finding.cause}", f"Fix: {finding.fix}"]
    kernels = [{"name": name, "kind": "function"} for name in dict.fromkeys(finding.kernels[:_MOST_KERNELS])]
    identity = "\0".join((file.path, finding.rule, finding.cause, finding.exempt or ""))
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": finding.severity,
        "message": _message(*lines),
        "locations": [
            {"physicalLocation": {"artifactLocation": {"uri": _uri(file.path)}}, "logicalLocations": kernels}
        ],
        "partialFingerprints": {"debugaudit/v1": hashlib.sha256(bytes_of(identity)).hexdigest()},
        "suppressions": [{"kind": "external", "justification": finding.exempt}] if finding.exempt else [],
        "properties": {"images": finding.images, "flags": finding.flags},
    }


def _notice(level: str, text: str) -> Json:
    return {"level": level, "message": _message(text)}


def _message(*lines: str) -> Json:
    """In a SARIF message, brackets make links and braces make placeholders."""
    escapes = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})
    return {"text": "\n".join(printable(line).translate(escapes) for line in lines)}


def _uri(path: str) -> str:
    return Path(path).as_uri() if os.path.isabs(path) else quote(bytes_of(path.replace(os.sep, "/")))
