"""Adds up what the judge found in each file, and gives the run its verdict and exit status."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...parsers.sentences import FilePath, FolderPath, as_path, replaced, sentence
from ..errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED
from ..model.image import DeviceImage, Groups
from ..model.report import FileReport, PolicyReport, Status, Verdict
from ..rules.rule import Ruling, Topic
from ..summary import headline
from ..wording import counted
from .policy import Policy


class Tally:
    """What one file comes to under the policy."""

    def __init__(self) -> None:
        self.rulings: list[Ruling] = []
        self.floored: list[tuple[DeviceImage, Groups]] = []  # what a floor applied to
        self.examined = 0  # images that gave the policy something to judge
        self.doubts: Counter[str] = Counter()  # images, by why they cannot be judged; {} stands for the count
        self.is_unread = False  # something is damaged, and not exempt
        self.is_broken = False
        self.is_judged_elsewhere = False  # it has LTO IR that went into another audited file


class Judged(NamedTuple):
    report: FileReport
    tally: Tally
    arguments: set[int]  # the indexes of the command's paths that led to the file


def conclude(
    judged: Sequence[Judged], undecided: Sequence[str], policy: Policy, stated: PolicyReport
) -> tuple[Verdict | None, int, str]:
    """The verdict, the exit status and the headline. A failure is certain, so it outranks a doubt."""
    files = [item.report for item in judged]
    floored = [copy for item in judged for copy in item.tally.floored]
    if any(item.tally.is_broken for item in judged):
        rulings = [ruling for item in judged for ruling in item.tally.rulings]
        return Verdict.FAIL, EXIT_BROKEN, headline.of_failure(rulings, floored)
    if undecided:
        return Verdict.UNDECIDED, EXIT_UNDECIDED, headline.of_doubt(undecided)
    if policy.is_gate:
        return Verdict.PASS, EXIT_OK, headline.of_pass(files, floored, stated)
    is_unread = any(item.tally.is_unread for item in judged)
    return None, EXIT_UNDECIDED if is_unread else EXIT_OK, headline.of_levels(files)


def doubts(
    paths: Sequence[str],
    judged: Sequence[Judged],
    unread_libraries: Iterable[str],
    unfollowed: Iterable[str],
    policy: Policy,
    is_filtered: bool,
) -> Iterator[str]:
    """What keeps a policy from being judged."""
    for name in unread_libraries:
        yield sentence("the library {} was not found, and may hold device code", FilePath(name))
    for path in unfollowed if policy.path_selectors else ():
        yield sentence(
            "{} is a further name of a folder that has too many, and a path glob may cover it", FolderPath(path)
        )
    has_floor = policy.general.require is not None
    answered: set[int] = set()
    for report, tally, arguments in judged:
        if report.problem:
            yield sentence("{} {}", as_path(report.path), report.problem)
        elif tally.is_unread and report.status is Status.DAMAGED:
            yield sentence("{} could not be read in full", FilePath(report.path))
        for doubt, count in tally.doubts.items():
            yield sentence("{}: {}", FilePath(report.path), replaced(doubt, "{}", counted(count, "image")))
        is_exempt = any(ruling.exempt and ruling.rule.topic is Topic.INPUT for ruling in tally.rulings)
        is_judged = tally.floored or tally.is_judged_elsewhere or (tally.examined and not has_floor)
        if is_judged or tally.doubts or tally.is_unread or is_exempt:
            answered |= arguments
    for argument, path in enumerate(paths):
        if argument not in answered and not policy.allow_empty:
            lacks = "kernel or device function" if has_floor else "device code"
            lacks += "" if policy.general.is_gate else " that an override covers"
            lacks += " that matches the filters" if is_filtered else ""
            yield sentence("{} has no {}, so there is nothing to judge (see --allow-empty)", as_path(path), lacks)
