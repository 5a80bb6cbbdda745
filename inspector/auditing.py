"""An audit from start to end: read the inputs, run the rules, apply the policy, and diagnose."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ..parsers.binary.files import shown_path
from ..parsers.limits import Limits
from ..parsers.model import Format, Host
from .diagnosis.findings import Diagnoser
from .errors import UsageError
from .inputs.exclusion import EXCLUDED
from .inputs.files import Inputs, marked_path
from .model.basis import Basis, FileBasis, HostInFile, Omission, SuppliedProgram
from .model.image import DeviceImage, readable_code
from .model.report import (
    Baseline,
    ExemptionUse,
    FileReport,
    Finding,
    OverrideUse,
    PolicyReport,
    Report,
    SuggestedExemption,
    Verdict,
)
from .model.selection import Selector, narrowed
from .model.source_names import with_namesakes_marked
from .model.unmatched import unmatched_filters
from .policy.evaluate import Evaluator
from .policy.outcome import FileOutcome, FileResult
from .policy.policy import Policy
from .policy.verdict import conclude, undecided_reasons
from .rules.program import Program
from .rules.rule import Reading
from .rules.symptom import Symptom
from .saved.document import refusal
from .saved.named import named_report
from .scan.default_checks import with_default_checks
from .scan.details import DetailOptions
from .scan.scan import PolicyKey, ScannedFile, ScanOptions, scan_inputs
from .summary.capabilities import capabilities
from .summary.headline import headline
from .wording import counted

if TYPE_CHECKING:
    from .build_system.edits import Editor
    from .inputs.suppliers import Suppliers
    from .saved.report import SavedReport
    from .sources.finder import SourceFinder


class AuditRequest(NamedTuple):
    """All the settings of one audit."""

    scan_options: ScanOptions = ScanOptions()
    policy: Policy = Policy()
    wanted: Selector = Selector()
    """The filters `--arch`, `--kernel` and `--unit`."""
    with_hashes: bool = False
    """Each file's SHA-256 is wanted, as for a report that is attached to a bug."""
    editor: "Editor | None" = None
    """Set for `-p`."""
    finder: "SourceFinder | None" = None
    """Set for `--sources`."""
    verbose: bool = False
    """The diagnoses are to hold all their evidence, with nothing folded."""
    baseline_path: str | None = None
    """Set for `--format exemptions`, to the place of the configuration that is to be written."""
    saved: "SavedReport | None" = None
    """Set once the input has turned out to be a saved report."""


class _Judgement(NamedTuple):
    """What comes of applying one policy to all the files."""

    evaluator: Evaluator
    programs: list[Program]
    results: list[FileResult]
    undecided: tuple[str, ...]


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
    evaluator, programs, results, undecided = _judge(named, inputs, scanned, request)
    verdict, exit_status = conclude(results, undecided, policy)

    symptoms = [graded for item in results for graded in item.outcome.symptoms]
    is_blocked = verdict in (Verdict.FAIL, Verdict.UNDECIDED)
    diagnoser = Diagnoser(
        names_files=len(results) > 1, is_blocked=is_blocked, advisor=request.editor, verbose=request.verbose
    )
    diagnoses, findings = diagnoser.diagnose(symptoms)
    results = [_with_findings(item, findings.get(item.report.path, ())) for item in results]

    stated = _policy_report(policy, evaluator, scanned, any(request.wanted))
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
        baseline=_baseline(named, inputs, scanned, request) if request.baseline_path else None,
    )
    if verdict is Verdict.PASS and (excluded := inputs.skipped[EXCLUDED]):
        report = report._replace(headline=report.headline + f"; {counted(excluded, 'file')} excluded")
    unfiltered = [image for file in scanned for image in file.images]
    return _with_unmatched(report, request.wanted, unfiltered)


def _judge(named: Sequence[str], inputs: Inputs, scanned: Sequence[ScannedFile], request: AuditRequest) -> _Judgement:
    """Apply the policy to the files that were read."""
    policy, evaluator = request.policy, Evaluator(request.policy, request.wanted)
    suppliers = _suppliers(inputs, scanned)
    programs = [_programs_for_rules(file, policy, suppliers) for file in scanned]
    if request.saved:  # The packages of an environment are known only where it is installed.
        for program in (program for own in programs for program in own):
            program.supplier = request.saved.suppliers.get((program.path, program.members), program.supplier)
    odd = _odd_programs(scanned, programs)
    results = [_evaluate_file(file, own, odd, evaluator, request) for file, own in zip(scanned, programs, strict=True)]
    undecided: tuple[str, ...] = ()
    if policy.is_gate:
        unread = evaluator.unread_libraries(inputs.missing_libraries)
        undecided = tuple(undecided_reasons(named, results, unread, inputs, policy, any(request.wanted)))
    if request.saved:
        from .saved.doubts import Doubts

        doubts = Doubts(request.saved, policy, request.wanted, excludes=bool(inputs.exclusion.globs))
        undecided = (*doubts.apply(results), *undecided)
    return _Judgement(evaluator, [program for own in programs for program in own], results, undecided)


def _baseline(named: Sequence[str], inputs: Inputs, scanned: Sequence[ScannedFile], request: AuditRequest) -> Baseline:
    """Add exemptions and judge again until no more help. Accepting the kernels can bring other functions to light."""
    from .policy.baseline import merged, missing_exemptions, with_exemptions

    entries: list[SuggestedExemption] = []
    while True:
        policy = with_exemptions(request.policy._replace(config=request.baseline_path), entries)
        _, programs, results, undecided = _judge(
            named, inputs, scanned, request._replace(policy=policy, with_hashes=False)
        )
        missing = missing_exemptions([item.outcome for item in results], programs, policy)
        if not (new := [entry for entry in missing if entry not in entries]):
            verdict, _ = conclude(results, undecided, policy)
            obstacle = None if verdict is Verdict.PASS else headline(verdict, results, undecided, PolicyReport())
            return Baseline(tuple(merged(entries)), obstacle)
        entries += new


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

    links = links_by_digest([images for item in with_lto for images, _ in _programs(item).values()], wanted)
    return [item._replace(images=[with_link(image, links) for image in item.images]) for item in files]


def _suppliers(inputs: Inputs, scanned: Sequence[ScannedFile]) -> "Suppliers | None":
    """Return the finder of other people's code, unless every program was named and is thus the user's concern."""
    if all(item.file.named and not any(payload.packaged for payload in item.payloads) for item in scanned):
        return None
    from .inputs.suppliers import Suppliers

    return Suppliers(inputs.arguments, inputs.files)


def _programs_for_rules(scanned: ScannedFile, policy: Policy, suppliers: "Suppliers | None") -> list[Program]:
    return [
        Program(
            path=scanned.file.shown,
            members=members,
            images=images,
            hosts=hosts,
            goal=policy.general.goal,
            supplier=suppliers.of(scanned.file, members) if suppliers else None,
        )
        for members, (images, hosts) in _programs(scanned).items()
    ]


def _odd_programs(files: Sequence[ScannedFile], programs: Sequence[Sequence[Program]]) -> dict[Program, list[Symptom]]:
    """Return the programs that stand out in a folder or package that was named, each with its symptoms."""
    by_argument: dict[int, list[Program]] = {}
    for scanned, own in zip(files, programs, strict=True):
        for argument in scanned.file.arguments:
            by_argument.setdefault(argument, []).extend(own)
    if not (groups := [together for together in by_argument.values() if len(together) > 1]):
        return {}
    from .rules.odd_files import odd_files

    return {program: symptoms for together in groups for program, symptoms in odd_files(together)}


def _evaluate_file(
    scanned: ScannedFile,
    programs: Sequence[Program],
    odd: Mapping[Program, Sequence[Symptom]],
    evaluator: Evaluator,
    request: AuditRequest,
) -> FileResult:
    """Apply the policy to one file. Its report gets findings later, when every file has been evaluated."""
    file, outcome = scanned.file, FileOutcome()
    selected = {image.id: image for image in scanned.images}
    if any(request.wanted):
        selected = {image.id: kept for image in scanned.images if (kept := narrowed(image, request.wanted))}
    for program in programs:
        evaluator.evaluate(program, selected, outcome, odd.get(program, ()))
    outcome.is_unread |= scanned.problem is not None
    report = FileReport(
        path=file.shown,
        status=scanned.status,
        description=scanned.description,
        size=file.size,
        images=tuple(selected.values()),
        problem=scanned.problem,
        left_out=len(scanned.images) - len(selected),
        sha256=_sha256(file.path) if request.with_hashes else None,
    )
    return FileResult(report, outcome, file.arguments)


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


def _programs(scanned: ScannedFile) -> dict[tuple[str, ...], tuple[list[DeviceImage], list[Host]]]:
    """Return the images and hosts of each program in a file, by the archive members that lead to it.

    Each member of a zip or tar archive is a program of its own. The objects of a static archive belong together.
    """
    programs: dict[tuple[str, ...], tuple[list[DeviceImage], list[Host]]] = {}
    for image, payload in zip(scanned.images, scanned.payloads, strict=True):
        programs.setdefault(payload.members[: payload.packaged], ([], []))[0].append(image)
    for members, host in scanned.hosts:
        programs.setdefault(members, ([], []))[1].append(host)
    return programs


def _policy_report(
    policy: Policy, evaluator: Evaluator, scanned: Sequence[ScannedFile], is_filtered: bool
) -> PolicyReport:
    """Return the policy as the report states it, with which of its exemptions and overrides were used."""
    unused_overrides = set(range(len(policy.overrides)))
    for file in scanned:
        unused_overrides -= set(policy.overrides_met(file.file.shown, file.images, unused_overrides))
    exemptions = tuple(
        ExemptionUse(
            selector=exemption.selector,
            rules=exemption.rules,
            reason=exemption.reason,
            used=index in evaluator.exemptions.used,
            level=exemption.level_in_words,
            except_kernel=exemption.except_kernel,
            level_needed=None if is_filtered else evaluator.exemptions.level_needed(index),
        )
        for index, exemption in enumerate(policy.exemptions)
    )
    overrides = tuple(
        OverrideUse(override.selector, index not in unused_overrides, tuple(policy.flags_that_beat(override)))
        for index, override in enumerate(policy.overrides)
    )
    thresholds, config = policy.general, policy.config and shown_path(policy.config)
    return PolicyReport(
        require=thresholds.require,
        max=thresholds.max,
        fail_on=thresholds.fail_on,
        allow_empty=policy.allow_empty,
        config=config,
        exemptions=exemptions,
        overrides=overrides,
        config_is_idle=policy.config_is_idle,
    )


def _sha256(path: str) -> str | None:
    import hashlib

    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
