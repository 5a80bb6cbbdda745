"""The part of the rule `mixed-images` that finds a file whose kernels stand out in its folder or package."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...parsers.model import Format, Level
from ...parsers.paths import components
from ..model.image import DeviceImage
from ..model.level_words import LEVEL_IN_WORDS
from ..model.linked_files import intermediate_files
from ..model.report import Severity
from ..toolchains.toolchain_sources import is_toolchain_file
from ..wording import counted
from ._mixed_levels import comparable_kernels, goal_to_match
from .program import Program
from .symptom import Claim, Counted, Fault, Symptom

_LEAST_MAJORITY = 2  # This many files must agree for each one that differs.
_DEPTH_OF_A_PROJECT = {"home": 3, "Users": 3, "tmp": 2, "opt": 2, "build": 2}


class _UniformFile(NamedTuple):
    """A program, library or object whose kernels all have one level."""

    program: Program
    level: Level
    images: list[DeviceImage]

    @property
    def kernels(self) -> set[str]:
        return {name for image in self.images for group in image.kernel_groups for name in group.names}

    @property
    def targets(self) -> set[str]:
        return {image.target for image in self.images}

    @property
    def folder(self) -> list[str]:
        return components("/".join((self.program.path, *self.program.members)))[:-1]


def odd_files(programs: Sequence[Program]) -> Iterator[tuple[Program, list[Symptom]]]:
    """Yield each program of one folder or package that stands out, with its symptoms.

    A folder may hold unrelated packages, or a debug and a release build, so files are compared only if their contents
    and their places suggest one build.
    """
    binaries = list(filter(None, map(_with_one_level, programs)))
    if len({binary.level for binary in binaries}) < 2:
        return
    linked_elsewhere = {programs[index] for index in intermediate_files([program.images for program in programs])}
    by_compiler: dict[object, list[_UniformFile]] = {}
    for binary in binaries:
        if binary.program not in linked_elsewhere and (compiler := binary.images[0].compiler):
            by_compiler.setdefault(compiler, []).append(binary)
    for alike in by_compiler.values():
        yield from _odd_among(alike)


def _with_one_level(program: Program) -> _UniformFile | None:
    compared = (image for image in program.code if image.format is not Format.TILE_IR)
    # The entries of a JIT's cache, and images that are stored as data, come from other builds.
    images = [image for image in compared if comparable_kernels(image) and not (image.cached or image.is_prebuilt)]
    levels = {group.level for image in images for group in comparable_kernels(image)}
    return _UniformFile(program, levels.pop(), images) if len(levels) == 1 else None


def _odd_among(binaries: Sequence[_UniformFile]) -> Iterator[tuple[Program, list[Symptom]]]:
    ((level, count),) = Counter(binary.level for binary in binaries).most_common(1)
    usual = [binary for binary in binaries if binary.level is level]
    odd = [binary for binary in binaries if binary.level is not level]
    if not odd or count < _LEAST_MAJORITY * len(odd):
        return
    kernels = set().union(*(binary.kernels for binary in usual))
    root = posixpath.commonprefix([binary.folder for binary in usual])
    is_one_project = _share_a_source_tree(usual)
    for binary in odd:
        if binary.kernels <= kernels or len(binary.kernels) >= len(kernels):
            continue  # It is another build of the same code, or no minority.
        if binary.level < level:
            is_among = binary.folder[: len(root)] == root
            # The next folder may hold another package, so that case is only worth a note.
            is_beside = binary.folder[: len(root[:-1])] == root[:-1] and binary.targets == usual[0].targets
            is_related, severity = is_one_project and (is_among or is_beside), None if is_among else Severity.NOTE
        else:  # Files without debug info do not say where their sources were.
            is_related = all((other.folder, other.targets) == (binary.folder, binary.targets) for other in usual)
            severity = Severity.NOTE  # A build often has one file with more debug info on purpose.
        if is_related:
            yield binary.program, list(_symptoms(binary, usual[0], len(kernels), severity))


def _symptoms(
    odd: _UniformFile, usual: _UniformFile, usual_kernels: int, severity: Severity | None
) -> Iterator[Symptom]:
    for image in odd.images:
        yield Symptom(
            image=image,
            fault=Fault.ODD_SOURCE,
            claim=Claim(Counted.FUNCTIONS, "has", f"{LEVEL_IN_WORDS[odd.level]}, unlike the rest of the build"),
            seen=f"{odd.level}, against {usual.level} in {counted(usual_kernels, 'kernel')} of other files",
            groups=comparable_kernels(image),
            expected=goal_to_match(odd.level, usual.level),
            severity=severity,
            peer=usual.images[0],
        )


def _share_a_source_tree(binaries: Sequence[_UniformFile]) -> bool:
    """Return whether all the binaries that record the folders of their sources have a source tree in common."""
    trees = [set(map(_tree_of, folders)) for binary in binaries if (folders := _source_folders(binary))]
    return not trees or bool(set.intersection(*trees))


def _source_folders(binary: _UniformFile) -> list[str]:
    folders = {folder for image in binary.images for folder in image.content.absolute_paths}
    return [folder for folder in folders if not is_toolchain_file(folder + "/", False)]


def _tree_of(folder: str) -> tuple[str, ...]:
    """Return the top folder, or below a folder that many projects share, as much as names the project."""
    parts = components(folder)
    return tuple(parts[: _DEPTH_OF_A_PROJECT.get(parts[0], 1)] if parts else ())
