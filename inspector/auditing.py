"""An audit from start to end: path, unpack, read, diagnose, judge."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..parsers.binary.files import shown_path
from ..parsers.limits import Limits
from ..parsers.model import Format, Host
from .diagnosis.findings import findings_across, group_findings
from .diagnosis.followable import followable
from .inputs.files import Inputs, marked_path
from .model.image import DeviceImage, readable_code
from .model.report import ExemptionUse, FileReport, Finding, OverrideUse, PolicyReport, Report, Verdict
from .model.selection import Selector, narrowed
from .model.source_names import with_namesakes_marked
from .model.unmatched import unmatched_filters
from .policy.evaluate import Judge
from .policy.policy import Policy
from .policy.verdict import Judged, Tally, conclude, doubts
from .rules.rule import Subject
from .scan.scan import ScannedFile, ScanOptions, scan_inputs
from .summary.capabilities import Checked, outlook
from .wording import counted

if TYPE_CHECKING:
    from .build_system.edits import Editor
    from .sources.finder import SourceFinder


class AuditRequest(NamedTuple):
    scan_options: ScanOptions = ScanOptions()
    policy: Policy = Policy()
    wanted: Selector = Selector()
    with_hashes: bool = False
    editor: "Editor | None" = None  # for -p
    finder: "SourceFinder | None" = None  # for --sources


def run(paths: Sequence[str], inputs: Inputs, request: AuditRequest) -> Report:
    policy, judge = request.policy, Judge(request.policy, request.wanted)
    judged, unused_overrides = [], set(range(len(policy.overrides)))
    scan_options = request.scan_options.for_verdict() if policy.is_gate else request.scan_options
    surveys = list(scan_inputs(inputs, scan_options, policy.standing if policy.path_selectors else None))
    for surveyed in _with_lto_links(surveys, request.wanted):
        surveyed = _with_outside_evidence(surveyed, request)
        if policy.overrides or policy.exemptions:
            surveyed = surveyed._replace(images=with_namesakes_marked(surveyed.images))
        judged.append(_judge_file(surveyed, judge, request))
        unused_overrides -= set(policy.overrides_met(surveyed.file.shown, surveyed.images, unused_overrides))
    named = tuple(map(marked_path, paths))
    undecided: tuple[str, ...] = ()
    if policy.is_gate:
        unread = judge.unread_libraries(inputs.missing_libraries)
        undecided = tuple(doubts(named, judged, unread, inputs.unfollowed, policy, is_filtered=any(request.wanted)))
    stated = _policy_report(policy, judge, unused_overrides)
    is_blocked = bool(undecided) or any(item.tally.is_broken for item in judged)
    advised = followable([(item.report.path, item.tally.rulings) for item in judged], policy, is_blocked)
    if request.editor:
        advised = [(path, request.editor.retold(rulings, path)) for path, rulings in advised]
    judged = [_with_findings(item, group_findings(*of_file)) for item, of_file in zip(judged, advised, strict=True)]
    verdict, status, headline = conclude(judged, undecided, policy, stated)
    files = tuple(item.report for item in judged)
    skipped, missing = dict(sorted(inputs.skipped.items())), tuple(inputs.missing_libraries)
    report = Report(verdict, status, headline, files, stated, undecided, skipped, missing, named)
    images = [image for surveyed in surveys for image in surveyed.images]
    report = _with_unmatched(report, unmatched_filters(request.wanted, images))
    build = request.editor.project.use() if request.editor else None
    report = report._replace(build=build, sources=request.finder.checked(report.images) if request.finder else None)
    if verdict is None or (verdict is Verdict.PASS and stated.require):
        rulings = [ruling for item in judged for ruling in item.tally.rulings]
        checked = Checked(request.scan_options.read_options.deep, report.sources)
        report = report._replace(capabilities=outlook(readable_code(report.images), rulings, checked))
    if len(files) == 1:
        return report._replace(overview=files[0].findings)
    return report._replace(overview=findings_across(advised))


def editor_for(build: str | None, limits: Limits) -> "Editor | None":
    if build is None:
        return None
    from .build_system.edits import Editor
    from .build_system.project import BuildProject

    return Editor(BuildProject(build, limits))


def finder_for(sources: bool, source_map: Sequence[str]) -> "SourceFinder | None":
    if not (sources or source_map):
        return None
    from .sources.finder import SourceFinder, parse_map

    return SourceFinder(parse_map(source_map))


def _with_lto_links(surveys: list[ScannedFile], wanted: Selector) -> list[ScannedFile]:
    """Tie the LTO IR of objects to the programs among the inputs that were linked from it."""
    with_lto = [item for item in surveys if any(image.format is Format.NVVM_LTO for image in item.images)]
    if not with_lto:
        return surveys
    from .scan.lto_links import links_by_digest, with_link

    links = links_by_digest([images for item in with_lto for images, _ in _programs(item).values()], wanted)
    return [item._replace(images=[with_link(image, links) for image in item.images]) for item in surveys]


def _with_outside_evidence(surveyed: ScannedFile, request: AuditRequest) -> ScannedFile:
    """What the build folder and the source files say of each image."""
    if request.editor:
        surveyed = request.editor.project.joined(surveyed)
    return request.finder.looked_up(surveyed) if request.finder else surveyed


def _judge_file(surveyed: ScannedFile, judge: Judge, request: AuditRequest) -> Judged:
    file, tally, terms = surveyed.file, Tally(), request.policy.general
    selected = {image.id: image for image in surveyed.images}
    if any(request.wanted):
        selected = {image.id: kept for image in surveyed.images if (kept := narrowed(image, request.wanted))}
    for members, (images, hosts) in _programs(surveyed).items():
        subject = Subject(images, hosts, request.scan_options.read_options.deep, members, terms.require, terms.max)
        judge.judge(file.shown, subject, selected, tally)
    tally.is_unread |= surveyed.problem is not None
    report = FileReport(
        file.shown,
        surveyed.status,
        surveyed.description,
        file.size,
        tuple(selected.values()),
        (),  # their advice depends on the other files too
        surveyed.problem,
        len(surveyed.images) - len(selected),
        _sha256(file.path) if request.with_hashes else None,
    )
    return Judged(report, tally, file.arguments)


def _with_unmatched(report: Report, unmatched: Selector) -> Report:
    """A pass says in its one line that it covered less than was asked."""
    if any(unmatched) and report.verdict is Verdict.PASS:
        note = f"; {counted(len(unmatched.as_filters), 'filter')} matched nothing"
        report = report._replace(headline=report.headline + note)
    return report._replace(unmatched_filters=unmatched)


def _with_findings(item: Judged, findings: tuple[Finding, ...]) -> Judged:
    return item._replace(report=item.report._replace(findings=findings))


def _programs(surveyed: ScannedFile) -> dict[tuple[str, ...], tuple[list[DeviceImage], list[Host]]]:
    """Each member of a zip or tar archive is a program of its own. The objects of a static archive belong together."""
    programs: dict[tuple[str, ...], tuple[list[DeviceImage], list[Host]]] = {}
    for image, payload in zip(surveyed.images, surveyed.payloads, strict=True):
        programs.setdefault(payload.members[: payload.packaged], ([], []))[0].append(image)
    for members, host in surveyed.hosts:
        programs.setdefault(members, ([], []))[1].append(host)
    return programs


def _policy_report(policy: Policy, judge: Judge, unused_overrides: set[int]) -> PolicyReport:
    exemptions = tuple(
        ExemptionUse(exemption.selector, exemption.rules, exemption.reason, index in judge.used_exemptions)
        for index, exemption in enumerate(policy.exemptions)
    )
    overrides = tuple(
        OverrideUse(override.selector, index not in unused_overrides) for index, override in enumerate(policy.overrides)
    )
    terms, config = policy.general, policy.config and shown_path(policy.config)
    return PolicyReport(
        terms.require,
        terms.max,
        terms.fail_on,
        policy.allow_empty,
        config,
        exemptions,
        overrides,
        policy.config_is_idle,
    )


def _sha256(path: str) -> str | None:
    import hashlib

    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
