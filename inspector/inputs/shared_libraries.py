"""Finds the shared libraries that a program needs as the dynamic loader would, without running anything."""

import glob
import os
import re
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ...parsers.binary.files import native_path, open_regular
from ...parsers.errors import ReadError
from ...parsers.formats.elf import MAGIC, Elf
from ...parsers.host.dynamic import Dynamic, read_dynamic

_LOADER_CONFIG = "/etc/ld.so.conf"
_DEFAULT_FOLDERS = ("/lib64", "/usr/lib64", "/lib", "/usr/lib")


class _Linked(NamedTuple):
    abi: tuple[int, bool, str]  # the loader passes over a library for another CPU, word size or byte order
    dynamic: Dynamic


class LibrarySearch:
    def __init__(self, library_path: str) -> None:
        self._library_path = library_path.replace(";", ":")
        self._linked: dict[str, _Linked | None] = {}

    def needed_by(self, program: str) -> tuple[list[tuple[str, os.stat_result]], list[str]]:
        """The libraries found, in the loader's breadth-first order, and the names of the others."""
        root = self._read(program)
        if root is None:
            return [], []
        found, missing = [], []
        settled = {root.dynamic.soname}
        program_folder = os.path.dirname(os.path.realpath(program))
        environment = _folders(self._library_path, program_folder)
        queue = deque([(root.dynamic, program_folder, list[str]())])
        while queue:
            dynamic, origin, inherited = queue.popleft()
            # RPATH passes down to a library's own needs. RUNPATH does not, and switches RPATH off.
            rpath = inherited if dynamic.runpath else _folders(native_path(dynamic.rpath or ""), origin) + inherited
            runpath = _folders(native_path(dynamic.runpath or ""), origin)
            folders = [*([] if dynamic.runpath else rpath), *environment, *runpath, *self._system_folders]
            for name in dynamic.needed:
                if name in settled:
                    continue
                settled.add(name)
                for path in _candidates(native_path(name), origin, folders):
                    if (library := self._read(path)) and library.abi == root.abi:
                        found.append((_tidy(path), os.stat(path)))
                        settled.add(library.dynamic.soname)
                        queue.append((library.dynamic, os.path.dirname(os.path.abspath(_tidy(path))), rpath))
                        break
                else:
                    missing.append(name)
        return found, missing

    def _read(self, path: str) -> _Linked | None:
        if path not in self._linked:
            self._linked[path] = None
            try:
                data = open_regular(path)
                if data[:4] == MAGIC:
                    file = Elf(data)
                    abi = (file.header.machine, file.header.is_64, file.header.prefix)
                    self._linked[path] = _Linked(abi, read_dynamic(file))
            except ReadError:
                pass
        return self._linked[path]

    @cached_property
    def _system_folders(self) -> list[str]:
        multiarch = sorted(glob.glob("/usr/lib/*-linux-*") + glob.glob("/usr/*-linux-*/lib"))
        return [*_configured_folders(_LOADER_CONFIG, set()), *multiarch, *_DEFAULT_FOLDERS]


def _expand(text: str, origin: str) -> list[str]:
    text = re.sub(r"\$(?:ORIGIN\b|\{ORIGIN\})", lambda _: origin, text)
    return list(dict.fromkeys(re.sub(r"\$(?:LIB\b|\{LIB\})", lib, text) for lib in ("lib64", "lib")))


def _folders(search_path: str, origin: str) -> list[str]:
    entries = search_path.split(":") if search_path else []
    return [folder for entry in entries for folder in _expand(entry or ".", origin)]


def _candidates(name: str, origin: str, folders: list[str]) -> list[str]:
    return _expand(name, origin) if "/" in name else [os.path.join(folder, name) for folder in folders]


def _tidy(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name) if ".." in folder.split("/") else os.path.normpath(path)


def _configured_folders(config: str, seen: set[str]) -> Iterator[str]:
    if config in seen:
        return
    seen.add(config)
    try:
        lines = os.fsdecode(bytes(open_regular(config))).splitlines()
    except ReadError:
        return
    for line in lines:
        words = line.partition("#")[0].split()
        if words[:1] != ["include"]:
            yield from words
            continue
        for pattern in words[1:]:
            for included in sorted(glob.glob(os.path.join(os.path.dirname(config), pattern))):
                yield from _configured_folders(os.path.realpath(included), seen)
