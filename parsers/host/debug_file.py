"""Finds a host's separate debug file, by build id or `.gnu_debuglink`, where a debugger would look."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from ..binary.cursor import Cursor, align
from ..binary.files import native_path, open_any, shown_path
from ..errors import ReadError
from ..formats import elf
from ..unpack.loader import crc32

DEBUG_ROOT = "/usr/lib/debug"
_NT_GNU_BUILD_ID = 3


def has_dwarf(file: elf.Elf) -> bool:
    sections = map(file.section, (".debug_info", ".zdebug_info", ".debug_line"))
    return any(section and section.size and section.type != elf.SHT_NOBITS for section in sections)


def build_id(file: elf.Elf) -> str | None:
    with suppress(ReadError):
        return next(
            (note.data.hex() for note in file.notes(".note.gnu.build-id") if note.type == _NT_GNU_BUILD_ID), None
        )
    return None


def find_debug_file(host: elf.Elf, path: str) -> elf.Elf | None:
    folders = [os.path.dirname(os.path.abspath(path)), os.path.dirname(os.path.realpath(path))]
    if wanted := build_id(host):
        paths = (os.path.join(root, ".build-id", wanted[:2], wanted[2:] + ".debug") for root in (DEBUG_ROOT, *folders))
        if found := _first(paths, lambda file: build_id(file) == wanted and has_dwarf(file)):
            return found
    link = Cursor(host.named(".gnu_debuglink"), ".gnu_debuglink", order=host.order)
    try:
        name = native_path(link.string())
        link.offset = align(link.offset, 4)
        checksum = link.uint(4)
    except ReadError:
        return None
    places = (place for folder in folders for place in (folder, os.path.join(folder, ".debug"), DEBUG_ROOT + folder))
    paths = (os.path.join(place, name) for place in places)
    return _first(paths, lambda file: has_dwarf(file) and crc32(file.data) == checksum)


def find_original(companion: elf.Elf, path: str) -> Iterator[str]:
    """The binary that a debug companion was split from, if it lies nearby under the usual name."""
    folder, name = os.path.split(os.path.splitext(path)[0])
    wanted = build_id(companion)
    for candidate in (os.path.join(folder, name), os.path.join(os.path.dirname(folder), name)):
        if wanted and candidate != path and _first([candidate], lambda file: build_id(file) == wanted):
            yield shown_path(candidate)
            return


def _first(paths: Iterable[str], matches: Callable[[elf.Elf], bool]) -> elf.Elf | None:
    for data in open_any(paths):
        with suppress(ReadError):
            if data[:4] == elf.MAGIC and matches(file := elf.Elf(data)):
                return file
    return None
