"""Reads which shared libraries an ELF file needs, and where the loader is told to look for them."""

from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple, cast

from ..binary.cursor import StringTable
from ..errors import ReadError
from ..formats import elf
from ..formats.pyelftools import opened

if TYPE_CHECKING:
    from elftools.elf.dynamic import DynamicSegment


class DynamicSection(NamedTuple):
    """The entries of a dynamic section that decide which libraries are loaded."""

    needed: tuple[str, ...] = ()  # This includes the libraries that DT_FILTER names.
    optional: tuple[str, ...] = ()  # Auxiliary filters and auditing libraries are loaded only if they exist.
    soname: str | None = None
    rpath: str | None = None
    runpath: str | None = None


class LinkedElf(NamedTuple):
    """What the dynamic loader reads of a program or a shared library."""

    abi: tuple[int, bool, str]  # The loader skips a library for another CPU, word size or byte order.
    is_program: bool
    dynamic: DynamicSection


def read_linked(data: memoryview) -> LinkedElf | None:
    """Return what the loader reads of an ELF file, or None if it is neither a program nor a shared library."""
    file = elf.Elf(data)
    if not file.is_linked:
        return None
    is_program = file.header.type == elf.ET_EXEC or any(segment.type == elf.PT_INTERP for segment in file.segments)
    return LinkedElf((file.header.machine, file.header.is_64, file.header.prefix), is_program, read_dynamic(file))


def read_dynamic(file: elf.Elf) -> DynamicSection:
    """Read the dynamic section through the program headers, as the loader does."""
    segments = {number: segment for number, segment in enumerate(file.segments) if segment.type == elf.PT_DYNAMIC}
    # A debug companion keeps the segment, without its bytes.
    if not any(segment.size for segment in segments.values()):
        return DynamicSection()
    if len(segments) > 1:
        raise ReadError(f"expected one dynamic segment, found {len(segments)}", file.header.phoff, "program headers")
    ((number, place),) = segments.items()
    from elftools.common.utils import struct_parse

    with opened(file, "dynamic section") as parsed:
        segment = cast("DynamicSegment", parsed.get_segment(number))
        # `iter_tags` would also decode each name, and fails on one that is not UTF-8.
        offsets = range(place.offset, place.offset + place.size, 2 * file.word_size)
        entries = (struct_parse(parsed.structs.Elf_Dyn, parsed.stream, offset) for offset in offsets)
        tags = list(takewhile(lambda tag: tag["d_tag"] != "DT_NULL", entries))
        _, strings_offset = segment.get_table_offset("DT_STRTAB")
    if strings_offset is None:
        raise ReadError("expected the address of its strings", place.offset, "dynamic section")
    # pyelftools gives no text for filters and auditing libraries, and loses the bytes of a path that is not UTF-8.
    strings = StringTable(file.data[strings_offset:], "dynamic strings")

    def texts(*kinds: str) -> tuple[str, ...]:
        return tuple(strings[tag["d_val"]] for tag in tags if tag["d_tag"] in kinds)

    def last(kind: str) -> str | None:
        return next(reversed(texts(kind)), None)

    auditing = (name for names in texts("DT_AUDIT", "DT_DEPAUDIT") for name in names.split(":") if name)
    return DynamicSection(
        needed=texts("DT_NEEDED", "DT_FILTER"),
        optional=(*texts("DT_AUXILIARY"), *auditing),
        soname=last("DT_SONAME"),
        rpath=last("DT_RPATH"),
        runpath=last("DT_RUNPATH"),
    )
