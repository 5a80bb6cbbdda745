"""Adds up what the evaluator found in each file, and gives the run its verdict and exit status."""

from collections.abc import Iterable, Iterator, Sequence

from ...parsers.sentences import FilePath, FolderPath, as_path, sentence
from ..errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED
from ..inputs.files import Inputs
from ..model.image import Role
from ..model.report import Status, Verdict
from ..wording import counted
from .outcome import FileResult
from .policy import Policy


def conclude(results: Sequence[FileResult], undecided: Sequence[str], policy: Policy) -> tuple[Verdict | None, int]:
    """Return the verdict and the exit status. A failure is certain, so it outranks whatever is undecided."""
    if any(item.outcome.is_broken for item in results):
        return Verdict.FAIL, EXIT_BROKEN
    if undecided:
        return Verdict.UNDECIDED, EXIT_UNDECIDED
    if policy.is_gate:
        return Verdict.PASS, EXIT_OK
    return None, EXIT_UNDECIDED if any(item.outcome.is_unread for item in results) else EXIT_OK


def undecided_reasons(
    paths: Sequence[str],
    results: Sequence[FileResult],
    unread_libraries: Iterable[str],
    inputs: Inputs,
    policy: Policy,
    is_filtered: bool,
) -> Iterator[str]:
    """Yield each thing that keeps the policy from being decided."""
    for name in unread_libraries:
        yield sentence("the library {} was not found, and may hold device code", FilePath(name))
    for path in inputs.unfollowed if policy.path_selectors else ():
        yield sentence(
            "{} is a further name of a folder that has too many, and a path glob may cover it", FolderPath(path)
        )
    has_floor = policy.general.require is not None
    answered: set[int] = set()
    for report, outcome, arguments, is_named in results:
        if report.problem:
            yield sentence("{} {}", as_path(report.path), report.problem)
        elif outcome.is_unread and report.status is Status.DAMAGED:
            yield sentence("{} could not be read in full", FilePath(report.path))
        for (before, after), count in outcome.undecided.items():
            yield sentence("{}: {}{}{}", FilePath(report.path), before, counted(count, "image"), after)
        if outcome.has_code_elsewhere:
            yield sentence("{}: the device code is in another file", FilePath(report.path))
        is_exempt = any(graded.exempt and graded.rule.about_input for graded in outcome.symptoms)
        # A build folder in which nothing was built still holds CMake's compiler checks, whose images have no function.
        stands_for_argument = is_named or any(image.role is not Role.EMPTY for image in report.images)
        is_examined = outcome.examined and stands_for_argument and not has_floor
        is_judged = outcome.checked_against_minimum or outcome.is_judged_elsewhere or is_examined
        if is_judged or outcome.undecided or outcome.has_code_elsewhere or outcome.is_unread or is_exempt:
            answered |= arguments
    for argument, path in enumerate(paths):
        if argument not in answered and argument in inputs.with_exclusions:
            yield sentence("{} has nothing to judge besides what is excluded", as_path(path))
        elif argument not in answered and not policy.allow_empty:
            lacks = "kernel or device function" if has_floor else "device code"
            lacks += "" if policy.general.is_gate else " that an override covers"
            lacks += " that matches the filters" if is_filtered else ""
            yield sentence("{} has no {}, so there is nothing to judge (see --allow-empty)", as_path(path), lacks)
