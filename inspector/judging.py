"""Applies one policy to the files that an audit has read."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..parsers.binary.files import shown_path
from ..parsers.model import Host
from .audit_request import AuditRequest
from .inputs.files import Inputs
from .model.image import DeviceImage
from .model.report import (
    Baseline,
    ExemptionUse,
    FileReport,
    OverrideUse,
    PolicyReport,
    SuggestedExemption,
    Verdict,
)
from .model.selection import narrowed
from .policy.evaluate import Evaluator
from .policy.outcome import FileOutcome, FileResult
from .policy.policy import Policy
from .policy.verdict import conclude, undecided_reasons
from .rules.program import Program
from .rules.symptom import Symptom
from .scan.scan import ScannedFile
from .summary.headline import headline

if TYPE_CHECKING:
    from .inputs.suppliers import Suppliers


class Judgement(NamedTuple):
    """What comes of applying one policy to all the files."""

    evaluator: Evaluator
    programs: list[Program]
    results: list[FileResult]
    undecided: tuple[str, ...]


def judge(named: Sequence[str], inputs: Inputs, scanned: Sequence[ScannedFile], request: AuditRequest) -> Judgement:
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
    return Judgement(evaluator, [program for own in programs for program in own], results, undecided)


def baseline_for(
    named: Sequence[str], inputs: Inputs, scanned: Sequence[ScannedFile], request: AuditRequest
) -> Baseline:
    """Add exemptions and judge again until no more help. Accepting the kernels can bring other functions to light."""
    from .policy.baseline import merged, missing_exemptions, with_exemptions

    entries: list[SuggestedExemption] = []
    while True:
        policy = with_exemptions(request.policy._replace(config=request.baseline_path), entries)
        _, programs, results, undecided = judge(
            named, inputs, scanned, request._replace(policy=policy, with_hashes=False)
        )
        missing = missing_exemptions([item.outcome for item in results], programs, policy)
        if not (new := [entry for entry in missing if entry not in entries]):
            verdict, _ = conclude(results, undecided, policy)
            obstacle = None if verdict is Verdict.PASS else headline(verdict, results, undecided, PolicyReport())
            return Baseline(tuple(merged(entries)), obstacle)
        entries += new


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
        for members, (images, hosts) in programs_in(scanned).items()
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
    return FileResult(report, outcome, file.arguments, file.named)


def programs_in(scanned: ScannedFile) -> dict[tuple[str, ...], tuple[list[DeviceImage], list[Host]]]:
    """Return the images and hosts of each program in a file, by the archive members that lead to it.

    Each member of a zip or tar archive is a program of its own. The objects of a static archive belong together.
    """
    programs: dict[tuple[str, ...], tuple[list[DeviceImage], list[Host]]] = {}
    for image, payload in zip(scanned.images, scanned.payloads, strict=True):
        programs.setdefault(payload.members[: payload.packaged], ([], []))[0].append(image)
    for members, host in scanned.hosts:
        programs.setdefault(members, ([], []))[1].append(host)
    return programs


def policy_report(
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
            level_refused=evaluator.exemptions.refused.get(index),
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
