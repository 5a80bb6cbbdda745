"""Puts the files of a build in the order in which they were made: for each target, each compile and then each link."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ....parsers.model import LLVM_IR, Format, Level
from ...model.image import DeviceImage, Role
from ...toolchains import steps
from ...toolchains.steps import BuildStep
from ...wording import natural_order
from .builds import Build, BuildImage

_IR = (*LLVM_IR, Format.PTX, Format.SPIRV, Format.TILE_IR)


class StepOutput(NamedTuple):
    """The images in one file that belong to one job and one target."""

    path: str
    step: BuildStep
    images: list[BuildImage]


class BuildJob(NamedTuple):
    """The compile of one source, or one link, which consumes the outputs of the compiles."""

    is_link: bool
    outputs: list[StepOutput]


class _JobKey(NamedTuple):
    is_link: bool
    folder: str
    stem: str


class _Item(NamedTuple):
    """An image with its job, its step, and the position of its file in the order of the build."""

    job: _JobKey
    position: int
    path: str
    step: BuildStep
    placed: BuildImage


def in_given_order(builds: Sequence[Build]) -> dict[str | None, list[BuildJob]]:
    """Return one job for each target, whose stages are the builds in the order given."""
    items = [
        _Item(
            job=_JobKey(False, "", ""),
            position=position,
            path=build.path,
            step=_step(placed, frozenset()),
            placed=placed,
        )
        for position, build in enumerate(builds)
        for placed in _code_images(build)
    ]
    return _by_target(items)


def in_pipeline_order(builds: Sequence[Build]) -> dict[str | None, list[BuildJob]]:
    """Return the jobs of each target, ordered by the names that compiler drivers give their temporary files."""
    images = [placed for build in builds for placed in _code_images(build)]
    names = frozenset(os.path.basename(placed.file.path) for placed in images)
    stepped = [(_step(placed, names), placed) for placed in images]
    stepped.sort(key=lambda pair: (pair[0], steps.is_reworked(pair[1].file.path), pair[1].file.path))
    positions = {path: index for index, path in enumerate(dict.fromkeys(placed.file.path for _, placed in stepped))}
    jobs = zip(_jobs_of(stepped), stepped, strict=True)
    return _by_target(
        [_Item(job=job, position=positions[p.file.path], path=_path(p), step=step, placed=p) for job, (step, p) in jobs]
    )


def _path(placed: BuildImage) -> str:
    """Return the path of the image's file: as typed if the user named it, and otherwise relative to the folder."""
    return placed.file.shown if placed.file.named else placed.member.partition("!")[0]


def _code_images(build: Build) -> Iterator[BuildImage]:
    for placed in build.images:
        image = placed.image
        if image.role is Role.CODE and (image.user_groups or image.level is Level.UNKNOWN) and not image.damage:
            yield placed


def _step(placed: BuildImage, names: frozenset[str]) -> BuildStep:
    return steps.step_of(os.path.basename(placed.file.path), placed.image, names)


def _jobs_of(stepped: Sequence[tuple[BuildStep, BuildImage]]) -> Iterator[_JobKey]:
    """Yield the compile or link that produced each image.

    Jobs are kept apart because two translation units can hold one template at different levels.
    """
    originals: dict[object, list[_JobKey]] = {}
    for step, placed in stepped:
        folder, name = os.path.split(placed.file.path)
        own = _JobKey(
            step is BuildStep.FINAL_FILE or steps.is_of_a_link(name, placed.image), folder, steps.stem_of(name)
        )
        alike = originals.setdefault(_content_key(placed.image), [])
        if step >= BuildStep.PACKAGER and alike:  # A copy belongs to its original's job, whatever its name.
            yield min(alike, key=lambda job: (job.stem != own.stem, job.is_link != own.is_link))
        else:
            alike.append(own)
            yield own


def _content_key(image: DeviceImage) -> object:
    """Return a value that is equal for an image and its copy.

    The size of PTX is left out, because a fatbin holds PTX without its comments.
    """
    functions = frozenset((name, group.level) for group in image.content.groups for name in group.names)
    return image.format, image.arch, functions, 0 if image.format is Format.PTX else image.content.size


def _by_target(items: Sequence[_Item]) -> dict[str | None, list[BuildJob]]:
    """Return the jobs of each target. IR that was compiled for other targets is listed only under those."""
    by_arch: dict[str | None, list[_Item]] = {}
    for item in items:
        by_arch.setdefault(item.placed.image.arch, []).append(item)
    borrowed = {arch: list(_ir_for(arch, by_arch)) for arch in by_arch if arch}
    lent = {id(item) for inputs in borrowed.values() for item in inputs}
    return {
        arch: list(_jobs([*(_retargeted(item, arch) for item in borrowed.get(arch or "", ())), *by_arch[arch]]))
        for arch in sorted(by_arch, key=lambda arch: natural_order(arch or ""))
        if not all(id(item) in lent for item in by_arch[arch])
    }


def _ir_for(arch: str, by_arch: dict[str | None, list[_Item]]) -> Iterator[_Item]:
    """Yield the IR from which a target with no IR of its own was compiled.

    That is the nearest older PTX, or else IR that names no processor.
    """
    first = min(by_arch[arch], key=lambda item: item.position)
    if first.placed.image.format in _IR:
        return
    older = [other for other in by_arch if other and 0 < _generation(other) <= _generation(arch) and other != arch]
    for other in (*sorted(older, key=_generation, reverse=True), None):
        earlier = (item for item in by_arch.get(other, ()) if item.position < first.position)
        if inputs := [item for item in earlier if item.placed.image.format in _IR]:
            yield from inputs
            return


def _generation(arch: str) -> int:
    found = re.match(r"sm_(\d{1,4})", arch)
    return int(found[1]) if found else 0


def _retargeted(item: _Item, arch: str | None) -> _Item:
    image = item.placed.image
    return item._replace(placed=item.placed._replace(image=image._replace(content=image.content._replace(arch=arch))))


def _jobs(items: Iterable[_Item]) -> Iterator[BuildJob]:
    jobs: dict[_JobKey, dict[int, StepOutput]] = {}
    for item in sorted(items, key=lambda item: (item.job, item.position)):
        output = jobs.setdefault(item.job, {}).setdefault(item.position, StepOutput(item.path, item.step, []))
        output.images.append(item.placed)
    return (BuildJob(key.is_link, list(outputs.values())) for key, outputs in jobs.items())
