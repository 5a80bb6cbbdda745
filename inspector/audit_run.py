"""An audit from start to end: path, unpack, read, diagnose, judge."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..parsers.binary.files import shown_path
from ..parsers.model import Host
from .errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED
from .gate import headline
from .gate.findings import group_findings
from .gate.judge import Judge, Tally
from .gate.policy import Policy
from .inputs.files import Inputs
from .inventory.take import Reading, Surveyed, survey
from .model.image import DeviceImage
from .model.report import ExemptionUse, FileReport, PolicyReport, Report, Status, Verdict
from .model.selection import Selector, narrowed
from .redact import Redactor
from .rules.rule import Subject, Topic
from .wording import counted

# The GPU driver brings these, so a build machine need not have them.
_DRIVER_LIBRARIES = ("libcuda.so", "libnvidia-")


class Request(NamedTuple):
    reading: Reading = Reading()
    policy: Policy = Policy()
    wanted: Selector = Selector()
    say: Redactor = Redactor()
    with_hashes: bool = False


class _Judged(NamedTuple):
    report: FileReport
    tally: Tally
    arguments: set[int]


def run(paths: Sequence[str], inputs: Inputs, request: Request) -> Report:
    policy, judge = request.policy, Judge(request.policy, request.wanted)
    judged = [_judge_file(surveyed, judge, request) for surveyed in survey(inputs, request.reading)]
    files = tuple(item.report for item in judged)
    is_unread = any(item.tally.is_unread for item in judged)
    undecided = (
        (*_unread_libraries(inputs, judge, request.say), *_undecided(paths, judged, request)) if policy.is_gate else ()
    )
    stated = _policy_report(policy, judge, request.say)
    floored = sum(item.tally.floored for item in judged)
    verdict: Verdict | None
    if any(item.tally.is_broken for item in judged):
        rulings = [ruling for item in judged for ruling in item.tally.rulings]
        verdict, status, sentence = Verdict.FAIL, EXIT_BROKEN, headline.of_failure(rulings, floored)
    elif undecided:
        verdict, status, sentence = Verdict.UNDECIDED, EXIT_UNDECIDED, headline.of_doubt(undecided)
    elif policy.is_gate:
        verdict, status, sentence = (
            Verdict.PASS,
            EXIT_OK,
            headline.of_pass(files, floored, stated, bool(policy.overrides)),
        )
    else:
        verdict, status, sentence = None, EXIT_UNDECIDED if is_unread else EXIT_OK, headline.of_levels(files)
    missing = tuple(map(request.say.path, inputs.missing_libraries))
    return Report(verdict, status, sentence, files, stated, undecided, dict(sorted(inputs.skipped.items())), missing)


def _judge_file(surveyed: Surveyed, judge: Judge, request: Request) -> _Judged:
    file, say, tally = surveyed.file, request.say, Tally()
    selected = {image.id: image for image in surveyed.images}
    if any(request.wanted):
        selected = {image.id: kept for image in surveyed.images if (kept := narrowed(image, request.wanted))}
    for images, hosts in _programs(surveyed):
        judge.judge(file.shown, Subject(images, hosts, request.reading.detail.deep, say), selected, tally)
    tally.is_unread |= surveyed.problem is not None
    report = FileReport(
        say.path(file.shown),
        surveyed.status,
        surveyed.description,
        file.size,
        tuple(say.image(image, file.shown) for image in selected.values()),
        group_findings(tally.rulings, say),
        surveyed.problem,
        len(surveyed.images) - len(selected),
        _sha256(file.path) if request.with_hashes else None,
    )
    return _Judged(report, tally, file.arguments)


def _programs(surveyed: Surveyed) -> Iterator[tuple[list[DeviceImage], list[Host]]]:
    """Each member of a zip or tar archive is a program of its own. The objects of a static archive belong together."""
    programs: dict[tuple[str, ...], tuple[list[DeviceImage], list[Host]]] = {}
    for image, payload in zip(surveyed.images, surveyed.payloads, strict=True):
        programs.setdefault(payload.members[: payload.packaged], ([], []))[0].append(image)
    for members, host in surveyed.hosts:
        programs.setdefault(members, ([], []))[1].append(host)
    return iter(programs.values())


def _unread_libraries(inputs: Inputs, judge: Judge, say: Redactor) -> Iterator[str]:
    for name in inputs.missing_libraries:
        if not name.startswith(_DRIVER_LIBRARIES) and not judge.is_exempt(name, None, ["device-code-elsewhere"]):
            yield f"the library {say.path(name)} was not found, and may hold device code"


def _undecided(paths: Sequence[str], judged: Sequence[_Judged], request: Request) -> Iterator[str]:
    has_floor = request.policy.general.require is not None
    answered: set[int] = set()
    for report, tally, arguments in judged:
        if report.problem:
            yield f"{report.path} {report.problem}"
        elif tally.is_unread and report.status is Status.DAMAGED:
            yield f"{report.path} could not be read in full"
        for doubt, count in tally.doubts.items():
            yield f"{report.path}: {doubt.replace('{}', counted(count, 'image'), 1)}"
        is_exempt = any(ruling.exempt and ruling.rule.topic is Topic.INPUT for ruling in tally.rulings)
        if tally.floored or (tally.examined and not has_floor) or tally.doubts or tally.is_unread or is_exempt:
            answered |= arguments
    for argument, path in enumerate(paths):
        if argument not in answered and not request.policy.allow_empty:
            lacks = "kernel or device function" if has_floor else "device code"
            lacks += "" if request.policy.general.is_gate else " that an override covers"
            lacks += " that matches the filters" if any(request.wanted) else ""
            shown = request.say.path(shown_path(path))
            yield f"{shown} has no {lacks}, so there is nothing to judge (see --allow-empty)"


def _policy_report(policy: Policy, judge: Judge, say: Redactor) -> PolicyReport:
    exemptions = tuple(
        ExemptionUse(exemption.described(say), exemption.reason, index in judge.used_exemptions)
        for index, exemption in enumerate(policy.exemptions)
    )
    terms, config = policy.general, policy.config and say.path(shown_path(policy.config))
    return PolicyReport(terms.require, terms.max, terms.fail_on, policy.allow_empty, config, exemptions)


def _sha256(path: str) -> str | None:
    import hashlib

    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
