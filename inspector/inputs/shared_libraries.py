"""Finds the shared libraries that a program needs as the dynamic loader would, without running anything.

Where the loader's choice depends on the machine, every candidate is taken, each with its own needs.
"""

import os
import stat
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from ...parsers.binary.files import native_path, open_regular
from ...parsers.errors import ReadError
from ...parsers.formats import elf
from ...parsers.host.dynamic import Dynamic, read_dynamic
from ...parsers.records import NamedTuple
from .folders import leads_nowhere
from .loader_paths import LoaderPaths, Place, expand

_PRELOAD_LIST = "/etc/ld.so.preload"


class Needs(NamedTuple):
    found: dict[str, os.stat_result]  # by path, in the loader's breadth-first order
    missing: list[str]  # by name
    unread: dict[str, str]  # by path, why it is not known what a file is or needs


class _Linked(NamedTuple):
    abi: tuple[int, bool, str]  # the loader passes over a library for another CPU, word size or byte order
    is_program: bool
    dynamic: Dynamic


class _Loaded(NamedTuple):
    dynamic: Dynamic
    origin: str
    inherited: list[Place]  # the RPATH of those that led here
    is_certain: bool


class LibrarySearch:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._library_path = environment.get("LD_LIBRARY_PATH", "").replace(";", ":")
        preloads = environment.get("LD_PRELOAD", "")
        with suppress(ReadError):
            preloads += " " + os.fsdecode(bytes(open_regular(_PRELOAD_LIST)))
        self._preloads = preloads.replace(":", " ").split()
        self._paths = LoaderPaths()
        self._linked: dict[str, _Linked | None] = {}
        self._problems: dict[str, str] = {}

    def needs_of(self, program: str) -> Needs:
        needs = Needs({}, [], {})
        root = self._read(program, needs)
        if root is None:
            return needs
        # The kernel tells the loader a program's real path. A library's $ORIGIN is the folder in which it was found.
        origin = os.path.dirname(os.path.realpath(program) if root.is_program else _absolute(program))
        environment = self._paths.folders(self._library_path, origin)
        # The names that need no further search, and those that have a library on at least some machines.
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
                libraries = list(self._first_of(self._candidates(native_path(name), origin, folders), root, needs))
                is_sure = is_certain and [place.is_certain for place, _ in libraries] == [True]
                for place, library in libraries:
                    if (path := _tidy(place.path)) not in needs.found:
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
        return needs

    def _candidates(self, name: str, origin: str, folders: list[Place]) -> Iterator[Place]:
        for file in expand(name, origin):
            if "/" in file.path:
                yield file
            else:
                yield from _in(folders, name)
                yield from self._paths.cached(name)
                yield from _in(self._paths.default_folders, name)

    def _first_of(self, places: Iterable[Place], root: _Linked, needs: Needs) -> Iterator[tuple[Place, _Linked]]:
        """Those that some machine would load: up to the first that every machine finds."""
        for place in places:
            if (library := self._read(place.path, needs)) and library.abi == root.abi:
                yield place, library
                if place.is_certain:
                    return

    def _read(self, path: str, needs: Needs) -> _Linked | None:
        if path not in self._linked:
            self._linked[path] = None
            try:
                self._linked[path] = _read_linked(path)
            except OSError as error:
                # The loader, too, passes over a folder that it may not enter.
                if not (leads_nowhere(path, error) or isinstance(error, PermissionError)):
                    self._problems[path] = f"cannot be opened: {error.strerror}"
            except ReadError as error:
                self._problems[path] = f"cannot be followed to the libraries that it needs: {error}"
        if path in self._problems:
            needs.unread[path] = self._problems[path]
        return self._linked[path]


def _read_linked(path: str) -> _Linked | None:
    if not stat.S_ISREG(os.stat(path).st_mode) or (data := open_regular(path))[:4] != elf.MAGIC:
        return None
    file = elf.Elf(data)
    if not file.is_linked:
        return None
    is_program = file.header.type == elf.ET_EXEC or any(segment.type == elf.PT_INTERP for segment in file.segments)
    return _Linked((file.header.machine, file.header.is_64, file.header.prefix), is_program, read_dynamic(file))


def _in(folders: list[Place], name: str) -> Iterator[Place]:
    return (Place(os.path.join(folder.path, name), folder.is_certain) for folder in folders)


def _absolute(path: str) -> str:
    return os.path.abspath(_tidy(path))


def _tidy(path: str) -> str:
    """`..` after a link to a folder leads to the parent of that link's target."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name) if ".." in folder.split("/") else os.path.normpath(path)
