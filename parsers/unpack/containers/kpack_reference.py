"""Follows a split library's reference to its kpack archives: on disk, or among the members of its package."""

import glob
import os
import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from ...binary.files import native_path, shown_path
from ...errors import ReadError
from ...formats.kpack import read_reference, read_table
from ..payload import Payload, Source, from_root
from .kpack import code_objects

# The loader lets the first replace the recorded list. That depends on the machine, so every candidate is audited.
_VARIABLES = ("ROCM_KPACK_PATH", "ROCM_KPACK_PATH_PREFIX")
_MOST_PATHS = 256

Load = Callable[[Source], memoryview]


def follow(data: memoryview, parent: Payload, load: Load) -> Iterator[Payload]:
    """The archives' code objects count as the library's own. Without any, the host says that they are elsewhere."""
    binary, search_paths = read_reference(data)
    paths = search_paths[:_MOST_PATHS]
    archives = list(_in_package(paths, parent, load) if parent.package else _on_disk(paths, parent.source.path))
    for name, source in archives:
        archive = parent._replace(source=source, kind=None, members=(*parent.members, name), location="")
        try:
            stored = load(source)
            if bytes(stored[:4]) != b"KPAK":
                raise ReadError("expected a kpack archive", 0)
            entries = [entry for entry in read_table(stored).entries if entry.binary == binary]
        except ReadError as error:
            yield archive._replace(problem=error.problem)
        else:
            yield from code_objects(stored, archive, entries)


def _pattern(path: str) -> str:
    return glob.escape(path).replace("@GFXARCH@", "*")


def _on_disk(search_paths: tuple[str, ...], path: str) -> Iterator[tuple[str, Source]]:
    folders = (os.path.dirname(path), os.path.dirname(os.path.realpath(path)))
    candidates = [os.path.join(base, native_path(name)) for base in folders for name in search_paths]
    candidates += (entry for name in _VARIABLES for entry in os.environ.get(name, "").split(os.pathsep) if entry)
    seen: set[str] = set()
    for candidate in candidates:
        if "\0" in candidate or candidate.count("@GFXARCH@") > 2:  # more could walk a whole file system
            continue
        for found in sorted(glob.glob(_pattern(candidate))):
            if os.path.isfile(found) and (real := os.path.realpath(found)) not in seen:
                seen.add(real)
                yield shown_path(os.path.normpath(found)), Source(found)


def _in_package(search_paths: tuple[str, ...], library: Payload, load: Load) -> Iterator[tuple[str, Source]]:
    package = library.package
    assert package and package.kind
    folder = posixpath.dirname(library.members[library.packaged - 1])
    patterns = [_pattern(from_root(posixpath.join(folder, path))) for path in search_paths]
    with suppress(ReadError):  # the walk through the package reports its damage
        for member in package.kind.module.unpack(load(package.source), package):
            if member.members != package.members and not member.problem and member.leads_to is None:
                name = member.members[-1]
                if any(fnmatchcase(from_root(name), pattern) for pattern in patterns):
                    yield name, member.source
