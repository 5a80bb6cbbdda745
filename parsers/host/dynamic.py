"""The dynamic section, read through the program headers as the loader reads it."""

from contextlib import suppress
from typing import NamedTuple

from ..binary.cursor import Strings, records, window
from ..errors import ReadError
from ..formats import elf

DT_NULL, DT_NEEDED, DT_STRTAB, DT_SONAME, DT_RPATH, DT_RUNPATH = 0, 1, 5, 14, 15, 29


class Dynamic(NamedTuple):
    needed: tuple[str, ...] = ()
    soname: str | None = None
    rpath: str | None = None
    runpath: str | None = None


def read_dynamic(file: elf.Elf) -> Dynamic:
    with suppress(ReadError, StopIteration):
        segment = next(segment for segment in file.segments if segment.type == elf.PT_DYNAMIC)
        table = window(file.data, segment.offset, segment.size, "dynamic section")
        entries = []
        for tag, value in records(file.header.prefix + ("QQ" if file.header.is_64 else "II"), table):
            if tag == DT_NULL:
                break
            entries.append((tag, value))
        address = next(value for tag, value in entries if tag == DT_STRTAB)
        load = next(s for s in file.segments if s.type == elf.PT_LOAD and 0 <= address - s.address < s.size)
        strings = Strings(file.data[load.offset + address - load.address : load.offset + load.size], "dynamic strings")
        single = {tag: strings[value] for tag, value in entries if tag in (DT_SONAME, DT_RPATH, DT_RUNPATH)}
        needed = tuple(strings[value] for tag, value in entries if tag == DT_NEEDED)
        return Dynamic(needed, single.get(DT_SONAME), single.get(DT_RPATH), single.get(DT_RUNPATH))
    return Dynamic()
