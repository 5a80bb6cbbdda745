"""Reads the headers of an RPM package: a lead, a signature header padded to 8 bytes, and the main header."""

import stat
from typing import Annotated, NamedTuple

from ..binary.cursor import Cursor, align, unpack_at
from ..binary.layout import U32, Layout
from ..errors import ReadError

_WHAT = "RPM header"
_LEAD_SIZE = 96
_HEADER_MAGIC = b"\x8e\xad\xe8\x01"
_MODES, _FLAGS, _DEVICES, _INODES = 1030, 1037, 1095, 1096
_FOLDER_INDEXES, _BASE_NAMES, _FOLDERS, _LONG_SIZES = 1116, 1117, 1118, 5008
_GHOST = 0x40  # This flag marks a file that the package owns but does not contain.


class _HeaderRecord(NamedTuple):
    magic: Annotated[bytes, "4s"]
    reserved: U32
    nindex: U32  # This is the number of index records.
    hsize: U32  # This is the size of their values, in bytes.


class _IndexRecord(NamedTuple):
    tag: U32
    type: U32
    offset: U32
    value_count: U32


_HEADER, _INDEX_RECORD = Layout(_HeaderRecord, ">"), Layout(_IndexRecord, ">")


class RpmFile(NamedTuple):
    """A file that the package's header lists."""

    path: str
    mode: int
    size: int
    # This is the index of the file whose archive entry holds the content. For hard links it is the last of them.
    content_index: int


class RpmHeader:
    """The main header of a package. The archive starts at the offset `end`."""

    def __init__(self, data: memoryview) -> None:
        cursor = Cursor(data, _WHAT, _LEAD_SIZE)
        self._read_tags(cursor)
        cursor.offset = align(cursor.offset, 8)
        self._read_tags(cursor)
        self.end = cursor.offset

    @property
    def archive_lacks_names(self) -> bool:
        """Whether names and sizes are only in this header, as in format 6 or with a file above 4 GB."""
        return _LONG_SIZES in self._tags

    def files(self) -> list[RpmFile]:
        """Return the files of a package that has a stripped archive."""
        folders = self._texts(_FOLDERS)
        try:
            places = zip(self._numbers(_FOLDER_INDEXES, "I"), self._texts(_BASE_NAMES), strict=True)
            paths = [folders[index] + name for index, name in places]
            modes, flags = self._numbers(_MODES, "H"), self._numbers(_FLAGS, "I")
            inodes = list(zip(self._numbers(_DEVICES, "I"), self._numbers(_INODES, "I"), strict=True))
            linkable = (n for n, mode in enumerate(modes) if stat.S_ISREG(mode) and not flags[n] & _GHOST)
            last = {inodes[n]: n for n in linkable if inodes[n][1]}
            rows = enumerate(zip(paths, modes, self._numbers(_LONG_SIZES, "Q"), inodes, strict=True))
            return [RpmFile(path, mode, size, last.get(inode, n)) for n, (path, mode, size, inode) in rows]
        except (IndexError, ValueError):
            raise ReadError("expected a name, a mode and a size for each file", _LEAD_SIZE, _WHAT) from None

    def _read_tags(self, cursor: Cursor) -> None:
        header = _HEADER.take(cursor)
        if header.magic != _HEADER_MAGIC:
            raise cursor.error("expected the header's magic")
        index = _INDEX_RECORD.table(cursor.take(header.nindex * _INDEX_RECORD.size))
        self._tags = {record.tag: (record.offset, record.value_count) for record in index}
        self._values = memoryview(cursor.take(header.hsize))

    def _numbers(self, tag: int, letter: str) -> tuple[int, ...]:
        offset, count = self._tags.get(tag, (0, 0))
        return unpack_at(f">{count}{letter}", self._values, offset, _WHAT)

    def _texts(self, tag: int) -> list[str]:
        offset, count = self._tags.get(tag, (0, 0))
        cursor = Cursor(self._values, _WHAT, offset)
        return [cursor.string() for _ in range(count)]
