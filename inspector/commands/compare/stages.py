"""Follows each kernel through the files of a build, and names the step at which its level fell."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ....parsers.model import Format, Level
from ....parsers.privacy import Public, Sentence, Symbol
from ...diagnosis.causes import explain_loss
from ...errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED
from ...model.fix import Goal
from ...model.image import DeviceImage
from ...model.selection import Selector
from ...model.unmatched import unmatched_in_all
from ...toolchains import steps, toolchain_of
from . import pipelines
from .builds import Build, BuildImage
from .pipelines import BuildJob, StepOutput
from .two_builds import Change, compare, matching_name


class Stage(NamedTuple):
    """What one file of a build contains for one target."""

    path: str
    """The file."""
    step: Public
    """The build step that wrote the file, such as "front end" or "device link"."""
    tool: Public
    """The tool that ran the step, or an empty string if that is not known."""
    formats: tuple[Format, ...]
    """The formats of the file's images."""
    levels: dict[Level, int]
    """The number of kernels at each level, or of device functions if the file has no kernel."""
    fell: bool
    """Whether the level of some function is lower here than in the last earlier file that has it."""


class Pipeline(NamedTuple):
    """The files of one compile of a source, or of one link, for one target."""

    arch: Public | None
    """The target, or None for IR that names no processor."""
    stages: list[Stage]
    """The files, in the order in which they were made."""


class StageChange(NamedTuple):
    """A group of functions whose level changed in the same way at one step."""

    arch: Public | None
    """The target, or None for IR that names no processor."""
    step: Public
    """The build step at which the level changed."""
    tool: Public
    """The tool that ran the step, or an empty string if that is not known."""
    before: str
    """The last earlier file that has the functions."""
    after: str
    """The file that the step wrote."""
    old: Level
    """The level in `before`."""
    new: Level
    """The level in `after`."""
    kernels: tuple[Symbol, ...]
    """The symbols of the kernels that changed."""
    device_functions: tuple[Symbol, ...]
    """The symbols of the other functions that changed."""
    cause: Sentence
    """Why the level changed."""
    fix: Sentence
    """The change to the build that keeps the level."""


class Shortfall(NamedTuple):
    """A compile whose first file already has less debug info than the build asked for."""

    arch: Public | None
    """The target, or None for IR that names no processor."""
    path: str
    """The file that the front end wrote."""
    seen: Sentence
    """The evidence of what was asked for and what arrived."""
    cause: Sentence
    """Why the front end gave less."""
    fix: Sentence
    """The change to the build that gives the level which was asked for."""


class StageComparison(NamedTuple):
    """The result of following each function through the files of one build."""

    pipelines: list[Pipeline]
    """For each target, its compiles and then its links."""
    fell: list[StageChange]
    """The steps at which a level fell. Within a pipeline, the earliest comes first."""
    rose: list[StageChange]
    """The steps at which a level rose."""
    shortfalls: list[Shortfall]
    """The compiles whose front end already gave less than was asked for."""
    followed: int
    """The number of kernels and device functions that are in two stages or more, counted once for each target."""
    fail_on: tuple[Public, ...]
    """The directions, of "fell" and "rose", that give exit status 1."""
    troubles: list[Sentence]
    """A sentence for each input or image that could not be read."""
    unmatched_filters: Selector
    """The filters that selected nothing in any file."""

    @property
    def exit_status(self) -> int:
        """The command's exit status: 1 if a level moved as `fail_on` names, 3 if that cannot be told, or else 0."""
        if any({"fell": self.fell, "rose": self.rose}[direction] for direction in self.fail_on):
            return EXIT_BROKEN
        return EXIT_UNDECIDED if self.troubles or self.has_gap or not self.followed else EXIT_OK

    @property
    def has_gap(self) -> bool:
        """Whether some compile or link ends in an image of unknown level, so that the next step cannot be judged."""
        return any(Level.UNKNOWN in pipeline.stages[-1].levels for pipeline in self.pipelines)


def stages(builds: Sequence[Build], in_order: bool, fail_on: tuple[str, ...]) -> StageComparison:
    """Return the steps at which the level of a function changed.

    If `in_order` is set, each build is one stage. Otherwise the builds' files are sorted into the order of the steps.
    """
    by_target = pipelines.in_given_order(builds) if in_order else pipelines.in_pipeline_order(builds)
    walks = [_Walk(arch, jobs) for arch, jobs in by_target.items()]
    moves = [move for walk in walks for move in walk.moves]
    return StageComparison(
        pipelines=[pipeline for walk in walks for pipeline in walk.pipelines],
        fell=[move for move in moves if move.new < move.old],
        rose=[move for move in moves if move.new > move.old],
        shortfalls=[found for arch, jobs in by_target.items() for job in jobs for found in _shortfall(arch, job)],
        followed=sum(len(walk.followed) for walk in walks),
        fail_on=fail_on,
        troubles=[trouble for build in builds for trouble in build.troubles],
        unmatched_filters=unmatched_in_all([build.unmatched_filters for build in builds]),
    )


class _Holder(NamedTuple):
    """An image of an earlier stage, reduced to the functions for which it is still the latest file."""

    output: StepOutput
    placed: BuildImage


class _Walk:
    """A pass over one target's jobs, from the first file to the last, which collects every change of level."""

    def __init__(self, arch: str | None, jobs: Iterable[BuildJob]) -> None:
        self._arch = arch
        self.pipelines: list[Pipeline] = []
        self.moves: list[StageChange] = []
        self.followed: set[str] = set()
        compiled: list[_Holder] = []
        for job in jobs:
            holders, shown = list(compiled) if job.is_link else [], []
            for output in job.outputs:
                moves = list(self._moves(holders, output))
                self.moves += moves
                shown.append(_stage(output, fell=any(move.new < move.old for move in moves)))
                holders = [*_without(holders, _names(output.images)), *(_Holder(output, p) for p in output.images)]
            compiled += [] if job.is_link else holders
            self.pipelines.append(Pipeline(arch, shown))

    def _moves(self, holders: Sequence[_Holder], output: StepOutput) -> Iterator[StageChange]:
        """Yield the changes between the earlier stages and this output, grouped by earlier file and levels."""
        earlier = [holder.placed for holder in holders]
        self.followed |= _names(earlier) & _names(output.images)
        result = compare(Build("", earlier, []), Build("", output.images, []), ())
        changes = [(change, True) for change in (*result.fell, *result.rose)]
        changes += [(change, False) for change in (*result.device_functions.fell, *result.device_functions.rose)]
        held = {key: holder for holder in holders for key in _levels(holder.placed)}
        holding = {key: placed.image for placed in output.images for key in _levels(placed)}
        alike: dict[tuple[str, Level | None, Level | None], list[tuple[Change, bool]]] = {}
        for change, is_kernel in changes:
            source = held[matching_name(change.name), change.old]
            alike.setdefault((source.output.path, change.old, change.new), []).append((change, is_kernel))
        for members in alike.values():
            name, _, old, new, _ = members[0][0]
            assert old and new
            source, image = held[matching_name(name), old], holding[matching_name(name), new]
            loss = _why(source, output, image, old, new)
            kernels = tuple(dict.fromkeys(change.name for change, is_kernel in members if is_kernel))
            functions = tuple(dict.fromkeys(change.name for change, is_kernel in members if not is_kernel))
            yield StageChange(
                arch=self._arch,
                step=output.step.shown,
                tool=loss.tool,
                before=source.output.path,
                after=output.path,
                old=old,
                new=new,
                kernels=kernels,
                device_functions=functions,
                cause=loss.cause,
                fix=loss.fix,
            )


def _why(source: _Holder, output: StepOutput, image: DeviceImage, old: Level, new: Level) -> steps.StepLoss:
    if new < old and (loss := steps.loss_between(source.placed.image, image, source.output.step)):
        return loss
    is_translated = new < old and image.format is not source.placed.image.format
    cause = "this step does not carry the debug info over" if is_translated else "it was built with other debug options"
    toolchain = toolchain_of(image)
    fix = toolchain.fix_to_raise(Goal(at_least=old)) if new < old else toolchain.fix_to_cap(old)
    return steps.StepLoss(steps.tool_of(output.step, image), cause, fix.words_with_alternatives)


def _stage(output: StepOutput, fell: bool) -> Stage:
    images = [placed.image for placed in output.images]
    groups = [group for image in images for group in image.kernel_groups]
    lowest: dict[str, Level] = {}
    for group in groups or (group for image in images for group in image.user_groups):
        lowest |= {name: min(group.level, lowest.get(name, group.level)) for name in group.names}
    levels = dict(sorted(Counter(lowest.values()).items())) or {Level.UNKNOWN: 0}
    formats = tuple(dict.fromkeys(image.format for image in images))
    return Stage(
        path=output.path,
        step=output.step.shown,
        tool=steps.tool_of(output.step, images[0]),
        formats=formats,
        levels=levels,
        fell=fell,
    )


def _shortfall(arch: str | None, job: BuildJob) -> Iterator[Shortfall]:
    """Yield a loss that the front end itself caused. Only a later file, which has a host, shows what was asked."""
    first = job.outputs[0]
    at_first = {key for placed in first.images for key in _levels(placed)}
    hosted = (placed for output in job.outputs[1:] for placed in output.images if placed.image.host)
    for placed in hosted if first.step is steps.BuildStep.FRONT_END else ():
        judged = {(matching_name(name), group.level) for group in placed.image.judged_groups for name in group.names}
        if judged <= at_first and (loss := explain_loss(placed.image)):
            yield Shortfall(
                arch=arch,
                path=first.path,
                seen=loss.graded.symptom.seen,
                cause=loss.cause,
                fix=loss.fix.words_with_alternatives,
            )
            return


def _levels(placed: BuildImage) -> Iterator[tuple[str, Level | None]]:
    return ((matching_name(name), group.level) for group in placed.image.user_groups for name in group.names)


def _names(images: Iterable[BuildImage]) -> set[str]:
    return {name for placed in images for name, _ in _levels(placed)}


def _without(holders: Iterable[_Holder], names: set[str]) -> Iterator[_Holder]:
    """Yield the holders with the named functions removed, leaving out those that become empty."""
    for output, placed in holders:
        image = placed.image
        groups = (
            g._replace(names=tuple(n for n in g.names if matching_name(n) not in names)) for g in image.user_groups
        )
        if kept := tuple(group for group in groups if group.names):
            yield _Holder(output, placed._replace(image=image._replace(content=image.content._replace(groups=kept))))
