"""Finds the shared libraries that a program needs as the dynamic loader would, without running anything.

Where the loader's choice depends on the machine, every candidate is taken, each with its own needs.
"""

import os
import re
import stat
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...parsers.binary.files import native_path, open_regular
from ...parsers.errors import ReadError
from ...parsers.formats import elf
from ...parsers.host.dynamic import DynamicSection, LinkedElf, read_linked
from .folders import leads_nowhere
from .loader_paths import LoaderPaths, SearchPath, expand
from .packaged_libraries import PackageContents

_PRELOAD_LIST = "/etc/ld.so.preload"
_NOT_FOLLOWED = "cannot be followed to the libraries that it needs: "
# The C and C++ runtime, which a package expects of its system. One for another CPU or for musl is not on this machine.
_RUNTIME = r"(?:ld-linux[-\w]*|ld64|libc\.musl-\w+|lib(?:c|m|mvec|dl|rt|pthread|util|resolv|gcc_s|stdc\+\+))\.so[.\d]*"


class NeededLibraries(NamedTuple):
    """The result of following a program's dependencies."""

    found: dict[str, os.stat_result]
    """The `stat` result of each library by its path, in the loader's breadth-first order."""
    missing: list[str]
    """The names of the libraries that were not found."""
    unread: dict[str, str]
    """The reason, by path, why a file or its dependencies could not be read."""


class _Loaded(NamedTuple):
    """A program or library whose dependencies are still to be followed."""

    dynamic: DynamicSection
    origin: str
    inherited: list[SearchPath]
    """The RPATH folders of the files that led to this one."""
    is_certain: bool


class LibrarySearch:
    """A search that honours the LD_LIBRARY_PATH and LD_PRELOAD of `environment`, and reads each file once."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._library_path = environment.get("LD_LIBRARY_PATH", "").replace(";", ":")
        preloads = environment.get("LD_PRELOAD", "")
        with suppress(ReadError):
            preloads += " " + os.fsdecode(bytes(open_regular(_PRELOAD_LIST)))
        self._preloads = preloads.replace(":", " ").split()
        self._paths = LoaderPaths()
        self._linked: dict[str, LinkedElf | None] = {}
        self._problems: dict[str, str] = {}

    def needs_of(self, program: str) -> NeededLibraries:
        """Return the libraries that a program or library on disk needs, directly or indirectly."""
        needs = NeededLibraries({}, [], {})
        root = self._read(program, needs)
        if root is None:
            return needs
        # The kernel tells the loader a program's real path. A library's $ORIGIN is the folder in which it was found.
        origin = os.path.dirname(os.path.realpath(program) if root.is_program else _absolute(program))
        self._follow(root, origin, needs, None)
        return needs

    def needs_of_members(self, package: PackageContents, all_packages: Sequence[PackageContents]) -> NeededLibraries:
        """Return what the members need from outside their package.

        A library that no search path leads to is not missing if a package among the inputs holds it. It is audited
        there, and programs load such libraries by their path first, or rely on being installed together.
        """
        needs = NeededLibraries({}, [], {})
        for path, member in package.members():
            own = needs._replace(missing=[])
            self._follow(member, os.path.dirname(path), own, package)
            for name in own.missing:
                is_shipped = any((os.path.basename(name), member.abi) in other.provides for other in all_packages)
                if not (is_shipped or re.fullmatch(_RUNTIME, name)):
                    needs.missing.append(name)
        for name, problem in package.unread.items():
            needs.unread[f"{package.path}!{name}"] = _NOT_FOLLOWED + problem
        return needs

    def _follow(self, root: LinkedElf, origin: str, needs: NeededLibraries, package: PackageContents | None) -> None:
        """Add the dependencies of `root` to `needs`, breadth first."""
        visited = set()
        environment = self._paths.folders(self._library_path, origin)
        # `settled` names need no further search. `provided` names have a library on at least some machines.
        settled, provided = {root.dynamic.soname}, set[str | None]()
        queue, preloads = deque([_Loaded(root.dynamic, origin, [], is_certain=True)]), self._preloads
        while queue:
            dynamic, origin, rpath, is_certain = queue.popleft()
            # RPATH passes down to a library's own needs. RUNPATH does not, and switches RPATH off.
            if dynamic.runpath is None:
                rpath = self._paths.folders(native_path(dynamic.rpath or ""), origin) + rpath
                folders = rpath + environment
            else:
                folders = environment + self._paths.folders(native_path(dynamic.runpath), origin)
            for name in (*preloads, *dynamic.needed, *dynamic.optional):
                if name in settled:
                    continue
                places = self._candidates(native_path(name), origin, folders)
                libraries = list(self._first_of(places, root, needs, package))
                is_sure = is_certain and [place.is_certain for place, _ in libraries] == [True]
                for place, library in libraries:
                    if (path := _tidy(place.path)) not in visited:
                        visited.add(path)
                        if not (package and package.holds(path)):
                            needs.found[path] = os.stat(path)
                        queue.append(_Loaded(library.dynamic, os.path.dirname(_absolute(path)), rpath, is_sure))
                    provided |= {name, library.dynamic.soname}
                    if is_sure:
                        settled.add(library.dynamic.soname)
                if name in dynamic.needed and name not in provided:
                    needs.missing.append(name)
                if is_certain and "$" not in name and (name in dynamic.needed or libraries):
                    settled.add(name)
            preloads = []

    def _candidates(self, name: str, origin: str, folders: list[SearchPath]) -> Iterator[SearchPath]:
        for file in expand(name, origin):
            if "/" in file.path:
                yield file
            else:
                yield from _in(folders, name)
                yield from self._paths.cached(name)
                yield from _in(self._paths.default_folders, name)

    def _first_of(
        self, places: Iterable[SearchPath], root: LinkedElf, needs: NeededLibraries, package: PackageContents | None
    ) -> Iterator[tuple[SearchPath, LinkedElf]]:
        """Yield the libraries that some machine would load, up to the first that every machine finds."""
        for place in places:
            library: LinkedElf | None
            if package and (member := package.library_at(place.path, root.abi)):
                place, library = place._replace(path=member[0]), member[1]
            else:
                library = self._read(place.path, needs)
            if library and library.abi == root.abi:
                yield place, library
                if place.is_certain:
                    return

    def _read(self, path: str, needs: NeededLibraries) -> LinkedElf | None:
        if path not in self._linked:
            self._linked[path] = None
            try:
                self._linked[path] = _read_linked(path)
            except OSError as error:
                # The loader, too, passes over a folder that it may not enter.
                if not (leads_nowhere(path, error) or isinstance(error, PermissionError)):
                    self._problems[path] = f"cannot be opened: {error.strerror}"
            except ReadError as error:
                self._problems[path] = _NOT_FOLLOWED + error.message
        if path in self._problems:
            needs.unread[path] = self._problems[path]
        return self._linked[path]


def _read_linked(path: str) -> LinkedElf | None:
    if not stat.S_ISREG(os.stat(path).st_mode) or (data := open_regular(path))[:4] != elf.MAGIC:
        return None
    return read_linked(data)


def _in(folders: list[SearchPath], name: str) -> Iterator[SearchPath]:
    return (SearchPath(os.path.join(folder.path, name), folder.is_certain) for folder in folders)


def _absolute(path: str) -> str:
    return os.path.abspath(_tidy(path))


def _tidy(path: str) -> str:
    """Normalise a path as the kernel does, where `..` after a link leads to the parent of the link's target."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name) if ".." in folder.split("/") else os.path.normpath(path)
