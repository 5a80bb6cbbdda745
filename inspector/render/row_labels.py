"""Decides which images the table of a report lists, and names the file, source or kernel that each belongs to."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...parsers.model import Level
from ...parsers.paths import shortest_unique_names
from ..model import kernels
from ..model.image import DeviceImage, Role
from ..model.report import FileReport
from ..model.source_names import ambiguous_base_names, short_names
from ..wording import counted, listed

NOTHING = "-"
_LONG_PATH = 44
_ROLE_LABELS = {Role.EMPTY: "(no functions)", Role.PRELINK: "(before linking)", Role.EMBEDDED: "(embedded IR)"}


class LabelledImages(NamedTuple):
    """The images of a table, each with the label of its row."""

    noun: str
    """What a label names: a "source", a "file" or, in a JIT's cache, a "kernel"."""
    images: list[tuple[str, DeviceImage]]
    notes: list[str]
    """Sentences that count the files which are not listed."""


class _Binary(NamedTuple):
    """An object, a library or a program, which may be a member of a package."""

    path: str
    images: list[DeviceImage]
    is_archive: bool


def is_cache(files: Sequence[FileReport]) -> bool:
    """Return whether all the images are entries of a JIT's cache."""
    return any(file.images for file in files) and all(image.cached for file in files for image in file.images)


def labelled_images(files: Sequence[FileReport], folder: str | None, lists_all: bool) -> LabelledImages:
    """Return the images to list. If all the files lie in one `folder`, their labels are relative to it.

    Unless `lists_all` is set, a build is shown by its final programs and libraries.
    """
    binaries, notes = _binaries(files, folder), list[str]()
    by_file = len(binaries) > 1
    if by_file and not lists_all:
        binaries, notes = _final_binaries(binaries)
    images = [image for binary in binaries for image in binary.images]
    if by_file:
        names = _distinct_paths([binary.path for binary in binaries])
        labels = [name for name, binary in zip(names, binaries, strict=True) for _ in binary.images]
    else:
        short = short_names(images)
        labels = _numbered_namesakes([_source_label(image, short) for image in images], images)
    labelled = [(_with_role(label, image, lists_all), image) for label, image in zip(labels, images, strict=True)]
    if not lists_all and any(image.role is not Role.EMPTY for image in images):
        labelled = [(label, image) for label, image in labelled if image.role is not Role.EMPTY]
    if by_file and not lists_all:
        # The inputs of a device link are worth a row only if they have a level that the linked code lacks.
        linked_levels = {image.level for image in images if image.role is Role.CODE}
        labelled = [
            (label, image)
            for label, image in labelled
            if image.role is not Role.PRELINK or image.level not in linked_levels
        ]
    return LabelledImages("kernel" if is_cache(files) else "file" if by_file else "source", labelled, notes)


def _binaries(files: Sequence[FileReport], folder: str | None) -> list[_Binary]:
    """Divide the files into binaries. A static library is split into its objects only if it is the only input."""
    binaries = []
    for file in files:
        path = file.path.removeprefix(os.path.join(folder, "")) if folder else file.path
        is_kept_whole = len(files) > 1 and all(image.host and not image.host.linked for image in file.images)
        by_member: dict[tuple[str, ...], list[DeviceImage]] = {}
        for image in file.images:
            by_member.setdefault(() if is_kept_whole else image.members, []).append(image)
        for members, images in by_member.items():
            name = "!".join(members if members and len(files) == 1 else (path, *members))
            binaries.append(_Binary(name, images, is_archive=is_kept_whole and bool(images[0].members)))
    return binaries


def _final_binaries(binaries: Sequence[_Binary]) -> tuple[list[_Binary], list[str]]:
    """Return the binaries that did not go into others, and a sentence that counts those that did."""
    from ..model.linked_files import intermediate_files

    intermediate = intermediate_files([binary.images for binary in binaries])
    final = [binary for index, binary in enumerate(binaries) if index not in intermediate]
    with_code = [index for index in intermediate if any(i.role is not Role.EMPTY for i in binaries[index].images)]
    archives = sum(binaries[index].is_archive for index in with_code)
    counts = ((len(with_code) - archives, "object"), (archives, "static library"))
    inputs = listed(counted(count, noun) for count, noun in counts if count)
    return final, [f"Not listed: {inputs} that went into these."] if with_code else []


def _distinct_paths(paths: Sequence[str]) -> list[str]:
    """Return a label for each path. A long path loses the folders that do not tell it from the others."""
    short = shortest_unique_names(paths)
    labels = [path if len(path) <= _LONG_PATH else _with_ellipsis(path, short[path]) for path in paths]
    uses = Counter(labels)
    labels = [label if uses[label] == 1 else path for label, path in zip(labels, paths, strict=True)]
    # Redaction leaves only base names, and an archive may hold two members of one name.
    uses, seen = Counter(labels), Counter[str]()
    for index, label in enumerate(labels):
        if uses[label] > 1:
            seen[label] += 1
            labels[index] = f"{label} ({seen[label]})"
    return labels


def _with_ellipsis(path: str, unique_tail: str) -> str:
    """Return as many of the path's last components as fit, and at least `unique_tail`."""
    start = path.find("/", len(path) - _LONG_PATH + 3)
    tail = max(unique_tail, path[start + 1 :] if start >= 0 else "", key=len)
    return f".../{tail}" if len(tail) + 4 < len(path) else path


def _with_role(label: str, image: DeviceImage, keeps_label: bool) -> str:
    """Return the label, or what the image is if it is not the user's code. A JIT's cache is listed by its kernels."""
    if image.role is Role.CODE:
        return kernels.name_for(image) or label
    role = f"({image.vendor.name})" if image.vendor else _ROLE_LABELS[image.role]
    return f"{label} {role}" if keeps_label and label != NOTHING else role


def _numbered_namesakes(labels: Sequence[str], images: Sequence[DeviceImage]) -> list[str]:
    """Number the sources that share a file name and differ in level, so that their rows can be told apart."""
    ambiguous = ambiguous_base_names(images)
    levels: dict[str, set[Level]] = {}
    for label, image in zip(labels, images, strict=True):
        if label in ambiguous and image.role is Role.CODE:
            levels.setdefault(label, set()).add(image.level)
    numbered, seen = [], Counter[tuple[str, str, str]]()
    for label, image in zip(labels, images, strict=True):
        if image.role is Role.CODE and len(levels.get(label, ())) > 1:
            kind = label, image.target, image.format
            seen[kind] += 1
            numbered.append(f"{label} ({seen[kind]})")
        else:
            numbered.append(label)
    return numbered


def _source_label(image: DeviceImage, short: dict[str, str]) -> str:
    sources = [short[source] for source in image.content.sources]
    if not sources and image.members and image.level is Level.UNKNOWN:
        return "!".join(image.members)
    return listed(sources, most=2) or NOTHING
