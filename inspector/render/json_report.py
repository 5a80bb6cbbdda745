"""The report for programs. report.schema.json describes it, and its keys are a promise."""

import json
import re
from typing import Any

from ...parsers.model import HostUnit, ScopeBytes, VariableCounts
from ...parsers.provenance import RecordedOptions
from ..model.debug_size import debug_parts_of, debug_size_of
from ..model.fix import Fix
from ..model.image import DeviceImage, Function, count_by_level, scope_bytes_in, variables_in
from ..model.report import Diagnosis, FileReport, Finding, PolicyReport, Report, SourcesReport
from ..saved.facts import facts_of
from ..version import VERSION
from .exemption import exemption_toml, policy_warnings
from .text import RenderOptions

SCHEMA = 1
# Indenting takes the pure-Python encoder, which is ten times slower, and nobody reads a long document by eye.
_INDENTED_UP_TO = 2000

Json = dict[str, Any]


def render(report: Report, options: RenderOptions) -> str:
    items = 10 * sum(len(file.images) for file in report.files)
    if options.functions:
        items += sum(len(group.names) for image in report.images for group in image.content.groups)
    cost = debug_size_of(report.images)
    body = {
        "verdict": report.verdict,
        "exit_status": report.exit_status,
        "summary": report.summary,
        "debug_bytes": cost.unpacked,
        "stored_debug_bytes": cost.stored,
        "debug_parts": debug_parts_of(report.images),
        "policy": _policy(report.policy),
        "undecided": report.undecided,
        "skipped": {kind.replace(" ", "_").replace("-", "_") + "s": count for kind, count in report.skipped.items()},
        "missing_libraries": report.missing_libraries,
        "unmatched_filters": report.unmatched_filters.as_filters,
        "diagnoses": list(map(_diagnosis, report.diagnoses)),
        "files": [_file(file, options) for file in report.files],
    }
    if cost.is_rough:
        body["stored_is_rough"] = True
    if report.build:
        body["build"] = report.build._asdict()
    if report.sources:
        body["sources"] = _sources(report.sources)
    if report.basis.notes:
        body["saved_report"] = report.basis.notes
    # People need not read the facts, so they take one line, however the rest is laid out.
    facts = _with_bytes_spelled(json.dumps(facts_of(report, options.functions), separators=(",", ":")))
    return document(body, items).removesuffix("}\n").rstrip() + f',\n  "facts": {facts}\n}}\n'


def document(body: Json, items: int) -> str:
    return encoded({"schema": SCHEMA, "version": VERSION, **body}, items)


def encoded(content: Json, items: int) -> str:
    indent = 2 if items <= _INDENTED_UP_TO else None
    return _with_bytes_spelled(json.dumps(content, indent=indent, default=_Later.resolve)) + "\n"


def _with_bytes_spelled(text: str) -> str:
    """A byte that is not UTF-8 is held as half a surrogate pair, which strict JSON readers refuse."""
    if "\\udc" not in text:
        return text
    escapes = r"\\\\|\\ud[89ab]..\\ud...|\\udc([89a-f].)"
    return re.sub(escapes, lambda found: rf"\\x{found[1]}" if found[1] else found[0], text)


class _Later:
    """An image that is described when the encoder reaches it, so that 24,000 descriptions never exist at once."""

    __slots__ = ("image", "options")

    def __init__(self, image: DeviceImage, options: RenderOptions) -> None:
        self.image, self.options = image, options

    def resolve(self) -> Json:
        return _image(self.image, self.options)


def _policy(policy: PolicyReport) -> Json:
    warnings = list(policy_warnings(policy))
    described = policy._asdict() | {
        "exemptions": [{"scope": item.scope, "reason": item.reason, "used": item.used} for item in policy.exemptions],
        "overrides": [{"scope": item.scope, "used": item.used} for item in policy.overrides],
    }
    return described | {"warnings": warnings} if warnings else described


def _sources(checked: SourcesReport) -> Json:
    files = [
        {
            "path": source.path,
            "state": source.state,
            "toolchain": source.is_toolchain_file,
            "found_at": source.found_at,
            "difference": source.difference,
        }
        for source in checked.files
    ]
    return {"own": checked.own._asdict(), "toolchain": checked.toolchain._asdict(), "files": files}


def _file(file: FileReport, options: RenderOptions) -> Json:
    host = next((image.host for image in file.images if image.host and not image.members), None)
    return {
        "path": file.path,
        "status": file.status,
        "problem": file.problem,
        "description": file.description,
        "size": file.size,
        "host": host and {"linked": host.linked, "stripped": host.stripped, "producers": host.producers},
        "left_out": file.left_out,
        "images": [_Later(image, options) for image in file.images],
        "findings": list(map(_finding, file.findings)),
    }


def _image(image: DeviceImage, options: RenderOptions) -> Json:
    content = image.content
    described: Json = {
        "id": image.id,
        "location": image.location,
        "role": image.role,
        "format": content.format,
        "arch": content.arch,
        "target_id": content.target_id,
        "level": content.level,
        "unused_level": content.unused_level,
        "kernel_levels": count_by_level(image.kernel_groups) if content.groups else {},
        "optimized": content.optimized,
        "asked": image.asked and {"level": image.asked.level, "evidence": image.asked.evidence},
        "size": content.size,
        "debug_bytes": content.debug_bytes,
        "stored_debug_bytes": image.stored_debug_bytes,
        "model": image.model,
        "compiler": image.compiler and image.compiler._asdict(),
        "sources": content.sources,
        "host_units": list(map(_unit, image.host_units)),
        "producers": content.made_by,
        "recorded": list(map(_recorded, content.recorded)),
    }
    where_they_apply = {
        "debug_parts": dict(image.debug_cost.parts),
        "stored_is_rough": image.debug_cost.is_rough,
        "trouble": content.problem and content.problem.kind,
        "reason": content.problem and content.problem.reason,
        "digest": content.digest,
        "candidates": image.candidates,
        "prebuilt": image.is_prebuilt,
        "triple": content.triple,
        "vendor": image.vendor and image.vendor._asdict(),
        "debug_sets": content.debug_sets,
        "embedded_text": content.embedded_text,
        "remarks": content.remarks,
        "variables": image.details.by_function and _counts(variables_in([image])),
        "scope_bytes": image.details.by_function and _counts(scope_bytes_in([image])),
        "gone_variables": image.gone_variables,
        "defects": [defect._asdict() for defect in image.details.defects],
        "compiles": [{"source": item.source, "target": item.target} for item in image.compiles],
        "judged_by": image.proxy and image.proxy.id,
        "linked_as": image.linked_as and image.linked_as.id,
        "llvm_check": image.llvm_check and image.llvm_check._asdict(),
    }
    described |= {key: value for key, value in where_they_apply.items() if value}
    if options.functions:
        described["functions"] = list(map(_function, image.functions))
    return described


def _function(function: Function) -> Json:
    name, kernel, runtime, level, source, detail = function
    described: Json = {"name": name, "kernel": kernel, "runtime": runtime, "level": level, "source": source}
    if detail:
        described |= {
            "line_coverage": round(detail.line_coverage, 4),
            "distinct_lines": detail.distinct_lines,
            "variables": _counts(detail.variables),
            "scope_bytes": _counts(detail.scope_bytes),
        }
    return described


def _counts(counts: VariableCounts | ScopeBytes | None) -> Json | None:
    return counts._asdict() if counts else None


def _finding(finding: Finding) -> Json:
    fields = finding._asdict()
    if exemption := exemption_toml(fields.pop("suggested_exemption")):
        fields["exemption"] = exemption
    return fields


def _diagnosis(diagnosis: Diagnosis) -> Json:
    """Return a diagnosis without its images and kernels, which its findings list."""
    described = {
        "id": diagnosis.id,
        "severity": diagnosis.severity,
        "rules": diagnosis.rules,
        "message": diagnosis.message,
        "seen": diagnosis.seen,
        "cause": diagnosis.cause,
        "fix": _fix(diagnosis.fix),
        "exempt": diagnosis.exempt,
    }
    if exemption := exemption_toml(diagnosis.suggested_exemption):
        described["exemption"] = exemption
    return described


def _fix(fix: Fix) -> Json:
    return {
        "text": fix.text,
        "compile": {"add": fix.compile.add, "remove": fix.compile.remove},
        "link": {"add": fix.link.add, "remove": fix.link.remove},
        "environment": fix.environment._asdict(),
        "alternatives": list(map(_fix, fix.alternatives)),
    }


def _unit(unit: HostUnit) -> Json:
    recorded = unit.recorded and _recorded(unit.recorded)
    return {"source": unit.source, "level": unit.level, "producer": unit.producer, "recorded": recorded}


def _recorded(recorded: RecordedOptions) -> Json:
    return {"tool": recorded.tool, "origin": recorded.origin, "options": recorded.options}
