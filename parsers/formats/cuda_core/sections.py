"""Reads the section headers of a CUDA core dump as one array, since a full GPU gives 800,000 of them."""

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...binary.cursor import StringTable, window
from ...binary.files import release
from ...errors import ReadError
from .. import elf

Records = NDArray[np.void]


class SectionType(IntEnum):
    """The types of the sections that are read. Names repeat within a dump, so only the type identifies a section."""

    STRINGS = elf.SHT_STRTAB
    BUILT_IMAGE = 0x8000_0006
    LOADED_IMAGE = 0x8000_0007
    CALL_STACK = 0x8000_0008
    DEVICE = 0x8000_0009
    CONTEXT = 0x8000_000A
    SM = 0x8000_000B
    GRID = 0x8000_000C
    BLOCK = 0x8000_000D
    WARP = 0x8000_000E
    LANE = 0x8000_000F
    MODULE = 0x8000_0010


def row_layout(**fields: tuple[int, str]) -> np.dtype[np.void]:
    """Return the type of a row whose fields are each given as an offset and a NumPy format."""
    offsets, formats = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "offsets": offsets, "formats": formats})


# A section's parent is a row of a table: `link` is the number of that table's section, and `info` the row's index.
_HEADER = row_layout(
    type=(4, "<u4"), offset=(24, "<u8"), size=(32, "<u8"), link=(40, "<u4"), info=(44, "<u4"), row_size=(56, "<u8")
)
_HEADERS_AT_ONCE = 1 << 16


class Extent(NamedTuple):
    """The position of a section's contents in the dump."""

    offset: int
    size: int


class DumpedModule(NamedTuple):
    """A module that the program had loaded."""

    image: Extent  # This is the cubin as it was built if the dump has that, and otherwise the loaded one.
    loaded: Extent | None  # This is the cubin with the addresses that the driver gave to its code.
    link: int
    info: int


class CoreDump:
    """The sections of a dump. Damage that leaves something to read is collected in `damage` instead of being raised."""

    def __init__(self, data: memoryview) -> None:
        self.data = data
        self.damage: list[ReadError] = []
        self._header = header = elf.read_header(data)
        if not header.is_64 or header.prefix != "<" or (header.shoff and header.shentsize != _HEADER.itemsize):
            raise ReadError("expected a little-endian dump with section headers of 64 bytes", 0, "ELF header")
        self._headers = self._whole_headers()
        self._types = np.concatenate([np.zeros(0, np.uint32), *self._checked_types()])

    def of_type(self, *types: SectionType) -> tuple[NDArray[np.intp], Records]:
        """Return the numbers and the headers of the sections of these types."""
        numbers = np.flatnonzero(np.isin(self._types, types))
        # Copying plain bytes is several times as fast as copying field by field.
        return numbers, self._headers.view(f"V{_HEADER.itemsize}")[numbers].view(_HEADER)

    @cached_property
    def modules(self) -> list[DumpedModule]:
        """The modules, in the order of their sections. The two copies of one share their parent."""
        _, headers = self.of_type(SectionType.BUILT_IMAGE, SectionType.LOADED_IMAGE)
        images = [
            (kind == SectionType.BUILT_IMAGE, Extent(offset, size), (link, info))
            for kind, offset, size, link, info, _ in headers.tolist()
        ]
        built = {parent for is_built, _, parent in images if is_built}
        loaded = {parent: extent for is_built, extent, parent in images if not is_built}
        return [
            DumpedModule(extent, loaded.get(parent) if is_built else extent, *parent)
            for is_built, extent, parent in images
            if is_built or parent not in built
        ]

    def text(self, offset: int) -> str | None:
        """Return the text that a row refers to, or None if the dump has lost it."""
        numbers, headers = self.of_type(SectionType.STRINGS)
        for header in headers[numbers != self._name_table()][:1]:
            try:
                return StringTable(window(self.data, int(header["offset"]), int(header["size"]), "texts"), "")[offset]
            except ReadError:
                break
        return None

    def _name_table(self) -> int:
        is_extended = self._header.shstrndx == elf.SHN_XINDEX and len(self._headers)
        return int(self._headers[0]["link"]) if is_extended else self._header.shstrndx

    def _whole_headers(self) -> Records:
        start, size = self._header.shoff, len(self.data)
        room = max(0, size - start) // _HEADER.itemsize if start else 0
        if not room:
            place = f"it has {size:,} bytes, and that starts at byte {start:,}" if start else "its header names none"
            self.damage.append(ReadError(f"the dump is cut off before its section table: {place}"))
            return np.zeros(0, _HEADER)
        headers = np.frombuffer(self.data, _HEADER, room, start)
        count = self._header.shnum or int(headers[0]["size"])
        if count > room:
            self.damage.append(ReadError(f"the dump is cut off: it has {room:,} of its {count:,} section headers"))
        return headers[:count]

    def _checked_types(self) -> Iterator[NDArray[np.uint32]]:
        """Yield the types of the sections in batches, and record the first sign that sections were lost."""
        for start in range(0, len(self._headers), _HEADERS_AT_ONCE):
            batch = self._headers[start : start + _HEADERS_AT_ONCE]
            types, is_real = batch["type"].copy(), np.arange(start, start + len(batch)) > 0
            is_cut = is_real & (types != elf.SHT_NOBITS) & ~self.holds(batch)
            is_zeroed = is_real & (types == elf.SHT_NULL)
            if not self.damage and is_cut.any():
                number = start + int(is_cut.argmax())
                reason = f"the dump is cut off: it has {len(self.data):,} bytes, and section {number:,} goes past them"
                self.damage.append(ReadError(reason))
            elif not self.damage and is_zeroed.any():
                number = start + int(is_zeroed.argmax())
                self.damage.append(ReadError(f"the dump is incomplete: the header of section {number:,} is blank"))
            release(self.data)
            yield types

    def holds(self, headers: Records) -> NDArray[np.bool_]:
        """Return for each of these sections whether all of it lies inside the file."""
        offsets, sizes = headers["offset"], headers["size"]
        is_inside: NDArray[np.bool_] = (sizes == 0) | (sizes <= len(self.data) - np.minimum(offsets, len(self.data)))
        return is_inside
