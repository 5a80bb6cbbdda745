"""Finds build paths in the strings, `;FILE;FUNCTION;LINE;COLUMN;;`, that tell OpenMP's runtime where a construct is.

These strings are data of the program. They survive stripping, and flang writes them without any debug flag.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

import stringzilla

from ..binary.cursor import Bytes, text_of
from ..binary.search import occurrences
from ..formats import elf
from ..model import Image
from ..paths import absolute_folders
from .summarize import distinct

_LOCATION = r"(?s);([^;]*);(.*);\d+;\d+;;"
_END = b";;\0"
_LONGEST = 64 << 10
_PTX_INITIALIZER = rb"\{\s*+(59(?:\s*+,\s*+\d{1,3})++)\s*+\}"  # 59 is the semicolon.


def mentions_openmp(symbol_names: Bytes) -> bool:
    """Return whether a kernel or a call of the runtime is named. Other code is not searched for locations."""
    return any(stringzilla.find(symbol_names, prefix) >= 0 for prefix in (b"__omp_", b"__kmpc_"))


def build_folders(strings: Iterable[str]) -> tuple[str, ...]:
    """Return the absolute folders in the strings that are locations. A mapped variable's has its name first."""
    locations = filter(None, (re.fullmatch(_LOCATION, text) for text in strings))
    return absolute_folders(field for location in locations for field in location.groups())


def with_folders(facts: Image, strings: Iterable[str]) -> Image:
    """Add the folders in these location strings to the image's absolute paths."""
    if not (folders := build_folders(strings)):
        return facts
    return facts._replace(absolute_paths=distinct([*facts.absolute_paths, *folders]), has_paths_in_locations=True)


def strings_in_elf(file: elf.Elf) -> Iterator[str]:
    """Yield the candidate location strings in the data sections of an image that uses OpenMP."""
    names = (file.contents(section) for section in file.sections_of_type(elf.SHT_STRTAB))
    if not any(map(mentions_openmp, names)):
        return
    for section in file.sections:
        is_data = section.flags & (elf.SHF_ALLOC | elf.SHF_EXECINSTR) == elf.SHF_ALLOC
        if is_data and section.offset + section.size <= len(file.data):  # A cubin's shared memory has no bytes.
            yield from _strings_in(file.contents(section))


def _strings_in(data: memoryview) -> Iterator[str]:
    """Yield each candidate. Other data may precede it, so its start is found by counting semicolons from its end."""
    start = 0
    for end in occurrences(data, _END):
        text = bytes(data[max(start, end - _LONGEST) : end]).rpartition(b"\0")[2]
        yield text_of(b";".join([b"", *text.split(b";")[-4:], b";"]))
        start = end


def strings_in_spirv(composites: Iterable[Sequence[int]], constants: Mapping[int, int]) -> Iterator[str]:
    """Yield the strings that start with a semicolon. In SPIR-V a string is a composite of its characters' ids."""
    for members in composites:
        if members and constants.get(members[0]) == ord(";"):
            yield text_of(bytes(constants.get(member, 0) & 0xFF for member in members).rstrip(b"\0"))


def strings_in_ptx(text: Bytes) -> Iterator[str]:
    """Yield the strings that start with a semicolon. PTX lists their bytes, and may omit trailing zeros."""
    for found in re.finditer(_PTX_INITIALIZER, text) if mentions_openmp(text) else ():
        yield text_of(bytes(int(number) & 0xFF for number in found[1].split(b",")).rstrip(b"\0"))
