"""Finds DWARF that is kept in another file, searching where debuggers do and checking the same ids and checksums."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from ...binary.cursor import Cursor, text_of
from ...binary.files import native_path, open_any, shown_path
from ...context import ReadContext
from ...errors import ReadError
from ...formats import elf
from ...paths import base_name
from ...unpack.loader import crc32

DEBUG_ROOT = "/usr/lib/debug"
_NT_GNU_BUILD_ID = 3


class DebugFile(NamedTuple):
    """A separate ELF file with DWARF, and the path at which it was found."""

    file: elf.Elf
    path: str


def has_dwarf(file: elf.Elf) -> bool:
    """Return whether the file itself holds DIEs or line programs."""
    sections = map(file.section, (".debug_info", ".zdebug_info", ".debug_line"))
    return any(section and section.size and section.type != elf.SHT_NOBITS for section in sections)


def build_id(file: elf.Elf) -> str | None:
    """Return the GNU build id in hexadecimal, or None if it is missing or damaged."""
    with suppress(ReadError):
        notes = file.notes(".note.gnu.build-id")
        return next((note.data.hex() for note in notes if note.type == _NT_GNU_BUILD_ID), None)
    return None


def find_debug_file(host: elf.Elf, context: ReadContext) -> DebugFile | None:
    """Return the separate debug file that the build id or `.gnu_debuglink` leads to, if there is one."""
    folders = _folders(context.input_path)
    wanted = build_id(host)
    if wanted and (found := _first(_by_id(wanted, folders), lambda file: build_id(file) == wanted and has_dwarf(file))):
        return found
    if not (link := _debug_link(host)):
        return None
    name, checksum = link
    places = (place for folder in folders for place in (folder, os.path.join(folder, ".debug"), DEBUG_ROOT + folder))
    paths = (os.path.join(place, name) for place in places)
    return _first(paths, lambda file: has_dwarf(file) and crc32(file.data) == checksum, _members(name, context))


def find_supplement(file: elf.Elf, path: str, context: ReadContext) -> DebugFile | None:
    """Return the file into which `dwz -m` moved the DIEs and strings that several binaries share."""
    try:
        name, wanted = _supplement_named(file)
    except ReadError:
        return None
    folders = _folders(path)
    paths = [os.path.join(folder, native_path(spelled)) for spelled in (name, base_name(name)) for folder in folders]
    return _first(
        [*paths, *_by_id(wanted, folders)],
        lambda found: wanted == (build_id(found) or _supplement_named(found)[1]),
        _members(name, context),
    )


def find_original(companion: elf.Elf, path: str) -> Iterator[str]:
    """Yield the path of the binary that a debug file was split from, if it is nearby under the usual name."""
    folder, name = os.path.split(os.path.splitext(path)[0])
    wanted = build_id(companion)
    candidates = (os.path.join(folder, name), os.path.join(os.path.dirname(folder), name))
    if wanted and (found := _first((c for c in candidates if c != path), lambda file: build_id(file) == wanted)):
        yield shown_path(found.path)


def _debug_link(host: elf.Elf) -> tuple[str, int] | None:
    """Return the file name and the checksum in `.gnu_debuglink`, or None if it is missing or damaged."""
    if not host.named(".gnu_debuglink"):
        return None
    from ...formats.pyelftools import opened

    with suppress(ReadError), opened(host, ".gnu_debuglink") as parsed:
        if link := parsed.get_dwarf_link():
            return native_path(text_of(link["filename"])), link["checksum"]
    return None


def _supplement_named(file: elf.Elf) -> tuple[str, str]:
    """Return the supplementary file's path and id, from GNU's section or that of DWARF 5 (section 7.3.6)."""
    if link := file.named(".gnu_debugaltlink"):
        cursor = Cursor(link, ".gnu_debugaltlink")
        return cursor.string(), link[cursor.offset :].hex()
    cursor = Cursor(file.named(".debug_sup"), ".debug_sup")
    cursor.skip(3)  # Skip the version and is_supplementary.
    return cursor.string(), cursor.take(cursor.uleb()).hex()


def _folders(path: str) -> list[str]:
    return [os.path.dirname(os.path.abspath(path)), os.path.dirname(os.path.realpath(path))]


def _by_id(wanted: str, folders: Iterable[str]) -> Iterator[str]:
    return (os.path.join(root, ".build-id", wanted[:2], f"{wanted[2:]}.debug") for root in (DEBUG_ROOT, *folders))


def _members(name: str, context: ReadContext) -> Iterator[tuple[str, memoryview]]:
    return ((context.input_path, data) for data in context.in_package(name))


def _first(
    paths: Iterable[str], matches: Callable[[elf.Elf], bool], members: Iterable[tuple[str, memoryview]] = ()
) -> DebugFile | None:
    """Return the first ELF file that matches, trying the package's members before the paths on disk."""
    on_disk = ((path, data) for path in dict.fromkeys(paths) for data in open_any([path]))
    for path, data in chain(members, on_disk):
        with suppress(ReadError):
            if data[:4] == elf.MAGIC and matches(file := elf.Elf(data)):
                return DebugFile(file, path)
    return None
