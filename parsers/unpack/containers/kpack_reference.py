"""Follows a split library's reference to its kpack archives: on disk, or among the members of its package."""

import glob
import os
import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from ...binary.files import native_path, shown_path
from ...errors import Problem, ProblemKind, ReadError
from ...formats import elf
from ...formats.kpack import KpackEntry, bundled_size, read_reference, read_table
from ...formats.signatures import KPACK_REFERENCE_SECTION
from ...paths import base_name
from ..member_tree import MemberTree
from ..payload import ByteSource, Payload, from_root
from .kpack import code_objects

# ROCm's loader lets the first variable replace the recorded paths. That depends on the machine, so every candidate is
# audited.
_VARIABLES = ("ROCM_KPACK_PATH", "ROCM_KPACK_PATH_PREFIX")
_MOST_PATHS = 256

Load = Callable[[ByteSource], memoryview]


class _KpackArchive(NamedTuple):
    name: str
    source: ByteSource | None  # This is None for a dangling link.
    search_path: str | None  # This is the recorded path that led to the archive.


def follow(data: memoryview, parent: Payload, load: Load) -> Iterator[Payload]:
    """Yield the library's code objects from its kpack archives, and a problem for each archive that is missing.

    If no code object is found, yield nothing: the host reader then reports that the device code is elsewhere.
    """
    library = elf.Elf(data)
    binary, search_paths = read_reference(library.named(KPACK_REFERENCE_SECTION))
    paths = search_paths[:_MOST_PATHS]
    emptied = sum(section.size for section in library.sections if section.name == ".hip_fatbin")
    archives = list(_in_package(paths, parent, load) if parent.package else _on_disk(paths, parent.source.path))
    broken_links = dict.fromkeys(archive.name for archive in archives if archive.source is None)
    missing = [*broken_links, *_not_found(paths, archives)]
    found: list[KpackEntry] = []
    is_damaged = False
    for source, name in {source: name for name, source, _ in archives if source}.items():
        archive = parent._replace(source=source, kind=None, members=(*parent.members, name), location="")
        try:
            stored = load(source)
            if bytes(stored[:4]) != b"KPAK":
                raise ReadError("expected a kpack archive", 0)
            entries = [entry for entry in read_table(stored).entries if entry.binary == binary]
        except ReadError as error:
            is_damaged = True
            yield archive._replace(problem=error.problem)
        else:
            found += entries
            yield from code_objects(stored, archive, entries)
    if not found:
        return
    for name in missing:
        yield _missing(parent, name, "the library refers to this kpack archive, and it is missing")
    if not (missing or is_damaged) and (size := bundled_size(found)) < emptied:
        reason = (
            f"a kpack archive is missing: {emptied:,} bytes of device code were taken out of the library, "
            f"and the archives that were found account for at most {size:,}"
        )
        yield _missing(parent, paths[0] if paths else "(kpack archive)", reason)


def _missing(reference: Payload, name: str, reason: str) -> Payload:
    problem = Problem(ProblemKind.OPAQUE, reason, "install the archives of all targets beside the library")
    return reference._replace(kind=None, members=(*reference.members, name), location="", problem=problem)


def _not_found(search_paths: tuple[str, ...], archives: list[_KpackArchive]) -> list[str]:
    """Return the recorded paths that led nowhere while others did. Those with one file name count as one."""
    if not any(archive.search_path for archive in archives):
        return []
    present = {base_name(archive.name) for archive in archives}
    present |= {base_name(archive.search_path) for archive in archives if archive.search_path}
    absent = {base_name(path): path for path in reversed(search_paths)}
    return sorted(path for name, path in absent.items() if not any(fnmatchcase(p, _pattern(name)) for p in present))


def _pattern(path: str) -> str:
    return glob.escape(path).replace("@GFXARCH@", "*")


def _on_disk(search_paths: tuple[str, ...], path: str) -> Iterator[_KpackArchive]:
    folders = dict.fromkeys((os.path.dirname(path), os.path.dirname(os.path.realpath(path))))
    candidates: list[tuple[str, str | None]]
    candidates = [(os.path.join(base, native_path(name)), name) for base in folders for name in search_paths]
    candidates += (
        (entry, None) for name in _VARIABLES for entry in os.environ.get(name, "").split(os.pathsep) if entry
    )
    first_names: dict[str, str] = {}
    for candidate, search_path in candidates:
        if "\0" in candidate or candidate.count("@GFXARCH@") > 2:  # More wildcards could walk a whole file system.
            continue
        for found in sorted(glob.glob(_pattern(candidate))):
            found = first_names.setdefault(os.path.realpath(found), found)
            if os.path.isfile(found) or not os.path.exists(found):
                source = ByteSource(found) if os.path.isfile(found) else None
                yield _KpackArchive(shown_path(os.path.normpath(found)), source, search_path)


def _in_package(search_paths: tuple[str, ...], library: Payload, load: Load) -> Iterator[_KpackArchive]:
    """Yield the members of the library's package that match a search path, following links."""
    package = library.package
    assert package and package.kind
    tree = MemberTree[ByteSource]()
    with suppress(ReadError):  # The walk through the package reports its damage.
        for member in package.kind.module.unpack(load(package.source), package):
            if member.leads_to is not None:
                tree.links[from_root(member.members[-1])] = member.leads_to
            elif member.members != package.members and not member.problem:
                tree.files[from_root(member.members[-1])] = member.source
    folder = posixpath.dirname(library.members[library.packaged - 1])
    for path in search_paths:
        place, file_name = posixpath.split(posixpath.join(folder, path))
        pattern = _pattern(from_root(posixpath.join(tree.resolve(place), file_name)))
        for name in (*tree.files, *tree.links):
            if fnmatchcase(name, pattern):
                yield _KpackArchive(name, tree.files.get(tree.resolve(name)), path)
