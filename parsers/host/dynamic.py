"""The dynamic section, read through the program headers as the loader reads it."""

from itertools import takewhile

from ..binary.cursor import Strings, records, window
from ..errors import ReadError
from ..formats import elf
from ..records import NamedTuple

DT_NULL, DT_NEEDED, DT_STRTAB, DT_SONAME, DT_RPATH, DT_RUNPATH = 0, 1, 5, 14, 15, 29
DT_DEPAUDIT, DT_AUDIT, DT_AUXILIARY, DT_FILTER = 0x6FFFFEFB, 0x6FFFFEFC, 0x7FFFFFFD, 0x7FFFFFFF


class Dynamic(NamedTuple):
    needed: tuple[str, ...] = ()  # with the libraries that a filter stands for
    optional: tuple[str, ...] = ()  # loaded if they are there: auxiliary filters and auditing libraries
    soname: str | None = None
    rpath: str | None = None
    runpath: str | None = None


class Linked(NamedTuple):
    abi: tuple[int, bool, str]  # the loader passes over a library for another CPU, word size or byte order
    is_program: bool
    dynamic: Dynamic


def read_linked(data: memoryview) -> Linked | None:
    """Return what the loader reads of an ELF file, or None if it is neither a program nor a shared library."""
    file = elf.Elf(data)
    if not file.is_linked:
        return None
    is_program = file.header.type == elf.ET_EXEC or any(segment.type == elf.PT_INTERP for segment in file.segments)
    return Linked((file.header.machine, file.header.is_64, file.header.prefix), is_program, read_dynamic(file))


def read_dynamic(file: elf.Elf) -> Dynamic:
    # A debug companion keeps the segment, without its bytes.
    segment = next((segment for segment in file.segments if segment.type == elf.PT_DYNAMIC and segment.size), None)
    if segment is None:
        return Dynamic()
    table = window(file.data, segment.offset, segment.size, "dynamic section")
    rows = records(file.header.prefix + ("QQ" if file.header.is_64 else "II"), table)
    entries = list(takewhile(lambda entry: entry[0] != DT_NULL, rows))
    address = dict(entries).get(DT_STRTAB, -1)
    load = next((s for s in file.segments if s.type == elf.PT_LOAD and 0 <= address - s.address < s.size), None)
    if load is None:
        raise ReadError("expected the address of its strings", segment.offset, "dynamic section")
    strings = Strings(file.data[load.offset + address - load.address : load.offset + load.size], "dynamic strings")

    def texts(*tags: int) -> tuple[str, ...]:
        return tuple(strings[value] for tag, value in entries if tag in tags)

    auditing = (name for names in texts(DT_AUDIT, DT_DEPAUDIT) for name in names.split(":") if name)
    soname, rpath, runpath = (next(reversed(texts(tag)), None) for tag in (DT_SONAME, DT_RPATH, DT_RUNPATH))
    return Dynamic(texts(DT_NEEDED, DT_FILTER), (*texts(DT_AUXILIARY), *auditing), soname, rpath, runpath)
