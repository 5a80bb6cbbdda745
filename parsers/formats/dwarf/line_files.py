"""Reads the table of files in the header of a line program."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ...binary.cursor import ByteOrder, Bytes, Cursor
from ...errors import ReadError
from ...paths import is_absolute
from . import forms
from .budget import WorkBudget
from .sections import DwarfSections
from .units import string_of

DW_LNCT_path, DW_LNCT_directory_index, DW_LNCT_timestamp, DW_LNCT_size, DW_LNCT_MD5 = 1, 2, 3, 4, 5
DW_LNCT_source, DW_LNCT_LLVM_source = 6, 0x2001
_NUMERIC_CONTENTS = (DW_LNCT_directory_index, DW_LNCT_timestamp, DW_LNCT_size, DW_LNCT_MD5)
_PATH_BYTES_PER_HEADER_BYTE = 256
_LARGEST_CACHED, _STRINGS_PER_TABLE_BYTE = 64 << 10, 16
_Field = tuple[int, forms.Value]  # This is a form and its value.


class FileEntry(NamedTuple):
    """One file of a line program. A number that is not recorded is 0."""

    name: str
    folder: int
    time: int = 0
    size: int = 0
    md5: int = 0
    text: _Field | None = None


class FileTable(NamedTuple):
    """The files and directories of a line program."""

    by_number: dict[int, str]
    folders: list[str]
    has_source_text: bool
    name_base: int | None  # This is where the names of inlined functions start in .debug_str, if ptxas recorded it.
    texts: dict[int, _Field]  # This maps a file's number to the field that holds or refers to its source text.
    entries: dict[int, FileEntry]


def read_files(table: Cursor, header_size: int, encoding: forms.Encoding, sections: DwarfSections) -> FileTable:
    """Read the file table at the cursor, through a cache.

    A source has the same table for each of its targets, and reading it only once saves an eighth of the time on
    rocSPARSE.
    """
    size = table.end - table.offset
    strings = sections.get("line_str") if encoding.version == 5 else b""
    if size <= _LARGEST_CACHED and len(strings) <= _STRINGS_PER_TABLE_BYTE * size:
        raw = bytes(table.data[table.offset : table.end])
        if files := _parse_cached(raw, header_size, encoding, table.order, bytes(strings)):
            return files
    return _files(table, header_size, encoding, sections)


@lru_cache(maxsize=16)
def _parse_cached(
    table: bytes, header_size: int, encoding: forms.Encoding, order: ByteOrder, strings: bytes
) -> FileTable | None:
    """Return the parsed table, or None if it is damaged or needs a section other than `.debug_line_str`."""
    try:
        return _files(Cursor(table, "", order=order), header_size, encoding, _LineStringsAlone(order, strings))
    except ReadError:
        return None


class _LineStringsAlone:
    def __init__(self, order: ByteOrder, strings: bytes) -> None:
        self.order, self._strings = order, strings

    def get(self, name: str, /) -> Bytes:
        if name != "line_str":
            raise ReadError(f"needs .debug_{name}")
        return self._strings


def _files(table: Cursor, header_size: int, encoding: forms.Encoding, sections: DwarfSections) -> FileTable:
    budget = WorkBudget(_PATH_BYTES_PER_HEADER_BYTE * header_size, table.what)
    if encoding.version == 5:
        folders = [entry.name for entry in _entries(table, encoding, sections, budget)]
        entries = dict(enumerate(_entries(table, encoding, sections, budget)))
        folders[1:] = [_join(folders[0], folder, budget) for folder in folders[1:]]
    else:
        folders = ["", *iter(table.string, "")]
        entries = {}
        for number, name in enumerate(iter(table.string, ""), 1):
            entries[number] = FileEntry(name, table.uleb(), table.uleb(), table.uleb())
    paths = {
        number: _join(folders[entry.folder] if entry.folder < len(folders) else "", entry.name, budget)
        for number, entry in entries.items()
    }
    name_base = table.uint(4) if table.end - table.offset >= 4 else None
    texts = {number: entry.text for number, entry in entries.items() if entry.text}
    has_source_text = any(_text(text, sections, budget).strip() for text in texts.values())
    return FileTable(
        by_number=paths,
        folders=folders,
        has_source_text=has_source_text,
        name_base=name_base,
        texts=texts,
        entries=entries,
    )


def _entries(
    table: Cursor, encoding: forms.Encoding, sections: DwarfSections, budget: WorkBudget
) -> Iterator[FileEntry]:
    """Yield the entries of a DWARF 5 table of directories or files."""
    columns = [(table.uleb(), table.uleb()) for _ in range(table.byte())]
    count = table.uleb()
    if count > table.end - table.offset:
        raise table.error(f"expected a plausible number of files, found {count:,}")
    for _ in range(count):
        row = {content: forms.read_form(table, form, encoding) for content, form in columns}
        path = string_of(sections, *row.get(DW_LNCT_path, (0, ""))) or ""
        folder, time, size, md5 = (_number(row.get(content)) for content in _NUMERIC_CONTENTS)
        budget.spend(len(path) + len(columns))
        text = row.get(DW_LNCT_LLVM_source) or row.get(DW_LNCT_source)
        yield FileEntry(name=path, folder=folder, time=time, size=size, md5=md5, text=text)


def _text(field: _Field, sections: DwarfSections, budget: WorkBudget) -> str:
    text = string_of(sections, *field) or ""
    budget.spend(0 if text.strip() else len(text))
    return text


def _number(field: _Field | None) -> int:
    return field[1] if field and isinstance(field[1], int) and field[1] >= 0 else 0


def _join(folder: str, name: str, budget: WorkBudget) -> str:
    budget.spend(len(folder))
    return name if is_absolute(name) or folder in ("", ".") else posixpath.join(folder, name)
