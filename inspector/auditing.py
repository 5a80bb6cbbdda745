"""An audit from start to end: read the inputs, run the rules, apply the policy, and diagnose."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ..parsers.limits import Limits
from ..parsers.model import Format
from ..parsers.sentences import FilePath, sentence
from .audit_request import AuditRequest
from .diagnosis.findings import Diagnoser
from .errors import UsageError
from .inputs.exclusion import EXCLUDED
from .inputs.files import Inputs, marked_path
from .judging import baseline_for, judge, policy_report, programs_in
from .model.basis import Basis, FileBasis, HostInFile, Omission, SuppliedProgram
from .model.image import DeviceImage, readable_code
from .model.report import (
    Finding,
    Report,
    Verdict,
)
from .model.selection import Selector
from .model.source_names import with_namesakes_marked
from .model.unmatched import unmatched_filters
from .policy.config import names_pyproject
from .policy.outcome import FileResult
from .policy.policy import Policy
from .policy.verdict import conclude
from .rules.program import Program
from .rules.rule import Reading
from .saved.document import refusal
from .saved.named import named_report
from .scan.default_checks import with_default_checks
from .scan.details import DetailOptions
from .scan.scan import PolicyKey, ScannedFile, scan_inputs
from .summary.capabilities import capabilities
from .summary.headline import headline
from .wording import counted

if TYPE_CHECKING:
    from .build_system.edits import Editor
    from .saved.report import SavedReport
    from .sources.finder import SourceFinder


def run(paths: Sequence[str], inputs: Inputs, request: AuditRequest) -> Report:
    """Audit the `inputs` that were gathered from the `paths` on the command line, and return the report."""
    given = {"--follow-libs": inputs.follows_libraries, "-p": request.editor, "--sources": request.finder}
    if saved := named_report(paths, inputs, request.scan_options.limits, [flag for flag in given if given[flag]]):
        return _run_saved(saved, inputs, request)
    request = _with_needed_reading(request)
    return _report(tuple(map(marked_path, paths)), inputs, _scan(inputs, request), request)


def _run_saved(saved: "SavedReport", inputs: Inputs, request: AuditRequest) -> Report:
    """Judge a saved report. Without a policy, its own is applied if that gives the verdict that it was saved with."""
    from .saved.notes import finished

    if request.baseline_path and saved.omissions - {Omission.DAMAGE}:
        raise refusal(saved.file, "does not hold all that a baseline needs; make it from the binaries")
    inputs.skipped, inputs.missing_libraries = saved.skipped, saved.missing_libraries
    request = request._replace(saved=saved, with_hashes=False)
    scanned = _with_lto_links(saved.files, request.wanted)
    if request.policy.overrides or request.policy.exemptions or request.baseline_path:
        scanned = [file._replace(images=with_namesakes_marked(file.images)) for file in scanned]
    if saved.verdict and saved.policy and not (request.policy.is_gate or any(request.wanted)):
        with suppress(UsageError):  # It may name a rule that this release lacks.
            own = request._replace(policy=Policy().with_flags(*saved.policy))
            if (report := _report(saved.inputs, inputs, scanned, own)).verdict is saved.verdict:
                return finished(report, saved)
    return finished(_report(saved.inputs, inputs, scanned, request), saved)


def _report(named: tuple[str, ...], inputs: Inputs, scanned: Sequence[ScannedFile], request: AuditRequest) -> Report:
    """Apply the policy to the files that the `named` paths led to, and diagnose what the rules see."""
    policy = request.policy
    evaluator, programs, results, undecided = judge(named, inputs, scanned, request)
    verdict, exit_status = conclude(results, undecided, policy)

    symptoms = [graded for item in results for graded in item.outcome.symptoms]
    is_blocked = verdict in (Verdict.FAIL, Verdict.UNDECIDED)
    diagnoser = Diagnoser(
        names_files=len(results) > 1,
        is_blocked=is_blocked,
        advisor=request.editor,
        verbose=request.verbose,
        uses_pyproject=names_pyproject(policy.config or ""),
    )
    diagnoses, findings = diagnoser.diagnose(symptoms)
    results = [_with_findings(item, findings.get(item.report.path, ())) for item in results]

    stated = policy_report(policy, evaluator, scanned, any(request.wanted))
    images = [image for item in results for image in item.report.images]
    sources = request.finder.checked(images) if request.finder else None
    tells_capabilities = verdict is None or (verdict is Verdict.PASS and stated.require)
    closing = capabilities(readable_code(images), symptoms, sources, policy.is_gate) if tells_capabilities else ()
    report = Report(
        verdict=verdict,
        exit_status=exit_status,
        headline=headline(verdict, results, undecided, stated),
        files=tuple(item.report for item in results),
        policy=stated,
        undecided=undecided,
        skipped=dict(sorted(inputs.skipped.items())),
        missing_libraries=tuple(inputs.missing_libraries),
        inputs=named,
        capabilities=closing,
        diagnoses=diagnoses,
        build=request.editor.project.use() if request.editor else None,
        sources=sources,
        basis=_basis(inputs, scanned, programs, request),
        baseline=baseline_for(named, inputs, scanned, request) if request.baseline_path else None,
    )
    if verdict is Verdict.PASS and (excluded := inputs.skipped[EXCLUDED]):
        report = report._replace(headline=report.headline + f"; {counted(excluded, 'file')} excluded")
    unfiltered = [image for file in scanned for image in file.images]
    return _with_unmatched(_with_idle_exclusions(report, inputs), request.wanted, unfiltered)


def _basis(inputs: Inputs, scanned: Sequence[ScannedFile], programs: Sequence[Program], request: AuditRequest) -> Basis:
    """Return what is needed to judge the report again, and what it will not tell."""
    reading = request.scan_options.read_options
    omitted = {
        Omission.FILTERED: any(request.wanted) or inputs.skipped[EXCLUDED],
        Omission.LINKS: inputs.unfollowed or any(file.has_links for file in scanned),
        Omission.DAMAGE: not (request.saved or request.policy.is_gate or reading.decides or reading.deep),
    }
    supplied: dict[str, list[SuppliedProgram]] = {}
    for program in programs:
        if program.supplier and program.images:
            supplied.setdefault(program.path, []).append(SuppliedProgram(program.members, program.supplier))
    files = (
        FileBasis(
            arguments=tuple(sorted(file.file.arguments)),
            hosts=tuple(map(HostInFile._make, dict.fromkeys(file.hosts))),
            supplied=tuple(supplied.get(file.file.shown, ())),
        )
        for file in scanned
    )
    return Basis(tuple(omission for omission, applies in omitted.items() if applies), tuple(files))


def _with_needed_reading(request: AuditRequest) -> AuditRequest:
    """Turn on the reading that the policy's rules need, so that a gate is never undecided for lack of a flag.

    What `--arch` or the absence of a source file makes needless is turned off.
    """
    needed, before = request.policy.needed_reading, request.scan_options.read_options
    if not (needed or before.visitor):
        return request
    details = before.visitor if isinstance(before.visitor, DetailOptions) else DetailOptions()
    details = details._replace(checks_all=Reading.DEEP in needed, arch=request.wanted.arch)
    if finder := request.finder or finder_for(Reading.SOURCES in needed, ()):
        details = details._replace(sources=True, needs_last_line=finder.needs_last_line)
    read_options = details.read_options()._replace(shortcuts=before.shortcuts)
    return request._replace(scan_options=request.scan_options._replace(read_options=read_options), finder=finder)


def _scan(inputs: Inputs, request: AuditRequest) -> list[ScannedFile]:
    """Read the inputs, and add to each image what the other files, the build folder and the sources say of it."""
    policy = request.policy
    options = request.scan_options.for_verdict() if policy.is_gate else request.scan_options
    policy_key: PolicyKey | None = policy.selector_key if policy.path_selectors else None
    if request.baseline_path:  # Each name that a link gives a file needs to be exempt.
        policy_key = policy.names_of
    scanned = list(scan_inputs(inputs, options, policy_key))
    if not options.read_options.deep:
        scanned = list(with_default_checks(scanned, options.limits))
    scanned = _with_lto_links(scanned, request.wanted)
    if request.editor:
        scanned = list(map(request.editor.project.joined, scanned))
    if request.finder:
        scanned = list(map(request.finder.looked_up, scanned))
    if policy.overrides or policy.exemptions or request.baseline_path:
        scanned = [file._replace(images=with_namesakes_marked(file.images)) for file in scanned]
    return scanned


def editor_for(build: str | None, limits: Limits) -> "Editor | None":
    """Return the reader of the build folder that `-p` names, if it names one."""
    if build is None:
        return None
    from .build_system.edits import Editor
    from .build_system.project import BuildProject

    return Editor(BuildProject(build, limits))


def finder_for(sources: bool, source_map: Sequence[str]) -> "SourceFinder | None":
    """Return the finder of source files, if `--sources` or `--source-map` is given."""
    if not (sources or source_map):
        return None
    from .sources.finder import SourceFinder, parse_map

    return SourceFinder(parse_map(source_map))


def _with_lto_links(files: list[ScannedFile], wanted: Selector) -> list[ScannedFile]:
    """Note on the LTO IR of each object which program among the inputs was linked from it."""
    with_lto = [item for item in files if any(image.format is Format.NVVM_LTO for image in item.images)]
    if not with_lto:
        return files
    from .scan.lto_links import links_by_digest, with_link

    links = links_by_digest([images for item in with_lto for images, _ in programs_in(item).values()], wanted)
    return [item._replace(images=[with_link(image, links) for image in item.images]) for item in files]


def _with_idle_exclusions(report: Report, inputs: Inputs) -> Report:
    """Point out each `--exclude` that left nothing out. Globs in a configuration may be meant for other inputs."""
    idle = [glob for glob in dict.fromkeys(inputs.exclusion.from_flags) if glob not in inputs.used_exclusions]
    notes = (sentence("--exclude {} left nothing out.", FilePath(glob)) for glob in idle)
    report = report._replace(capabilities=(*report.capabilities, *notes))
    if idle and report.verdict is Verdict.PASS:
        return report._replace(headline=report.headline + f"; {counted(len(idle), '--exclude glob')} left nothing out")
    return report


def _with_unmatched(report: Report, wanted: Selector, unfiltered: Sequence[DeviceImage]) -> Report:
    """Add the filters that matched nothing to the report, with what they could have matched."""
    unmatched = unmatched_filters(wanted, unfiltered)
    # Filters can each match something, and still have nothing in common.
    fruitless = unmatched if any(unmatched) or any(report.images) else wanted
    if any(fruitless):
        from .summary.filters import what_is_there

        report = report._replace(capabilities=(*report.capabilities, *what_is_there(fruitless, unfiltered)))
    if any(unmatched) and report.verdict is Verdict.PASS:
        note = f"; {counted(len(unmatched.as_filters), 'filter')} matched nothing"
        report = report._replace(headline=report.headline + note)
    return report._replace(unmatched_filters=unmatched)


def _with_findings(item: FileResult, findings: tuple[Finding, ...]) -> FileResult:
    return item._replace(report=item.report._replace(findings=findings))
