"""Line programs, versions 2 to 5. Every program is read, as `-lineinfo` leaves no unit to point at one."""

import posixpath
from collections.abc import Iterator
from functools import cached_property, lru_cache

from ...binary.cursor import Cursor
from ...errors import ReadError
from ...paths import is_absolute
from ...records import NamedTuple
from . import forms
from .budget import Budget
from .sections import Sections
from .units import string_of

DW_LNS_copy, DW_LNS_advance_pc, DW_LNS_advance_line, DW_LNS_set_file, DW_LNS_set_column = 1, 2, 3, 4, 5
DW_LNS_negate_stmt, DW_LNS_const_add_pc, DW_LNS_fixed_advance_pc, DW_LNS_set_prologue_end = 6, 8, 9, 10
DW_LNE_end_sequence, DW_LNE_set_address = 1, 2
DW_LNE_NVIDIA_inlined_call, DW_LNE_NVIDIA_set_function_name = 0x90, 0x91
DW_LNCT_path, DW_LNCT_directory_index, DW_LNCT_timestamp, DW_LNCT_size, DW_LNCT_MD5 = 1, 2, 3, 4, 5
DW_LNCT_source, DW_LNCT_LLVM_source = 6, 0x2001
_NUMERIC_CONTENTS = (DW_LNCT_directory_index, DW_LNCT_timestamp, DW_LNCT_size, DW_LNCT_MD5)
_WHAT = ".debug_line"
_PATH_BYTES_PER_HEADER_BYTE = 256
_Field = tuple[int, forms.Value]  # a form and its value

# Address, file number, line, column, flags and context. Line 0 means "no source line". A named tuple takes three
# times as long to make, and a library has tens of millions of rows. The context is empty unless ptxas marked the row
# as inlined; it is then the undecoded operands that `inlined_calls` explains.
LineRow = tuple[int, int, int, int, int, bytes]
IS_STATEMENT, ENDS_PROLOGUE = 1, 2
# Before sm_90, where only the context changes, ptxas sets it and advances the address, but writes no row.
IS_IMPLIED = 4


class Run(NamedTuple):
    """The rows from one DW_LNE_set_address to the next, or to the end of the sequence."""

    start: int
    end: int
    rows: list[LineRow]

    @property
    def has_wrong_contexts(self) -> bool:
        """From sm_90 on, ptxas 13.0 to 13.4 can lose the calls with which a relocatable function begins.

        It writes their innermost row twice instead, without a context, and the later contexts name the wrong rows.
        """
        return len(self.rows) > 1 and self.rows[0] == self.rows[1] and any(row[5] for row in self.rows)


class FileEntry(NamedTuple):
    """A number that is not recorded is 0."""

    name: str
    folder: int
    time: int = 0
    size: int = 0
    md5: int = 0
    text: _Field | None = None


class Files(NamedTuple):
    by_number: dict[int, str]
    folders: list[str]
    has_source_text: bool
    name_base: int | None  # where the names of inlined functions start in .debug_str, if ptxas says so
    texts: dict[int, _Field]  # by number, where the source text of each file would be
    entries: dict[int, FileEntry]


class LineProgram:
    def __init__(self, sections: Sections, outer: Cursor) -> None:
        self.offset = outer.offset
        cursor, offset_size = forms.read_length(outer)
        version = forms.read_version(cursor)
        address_size = cursor.fields("Bx")[0] if version == 5 else 8
        header_size = cursor.uint(offset_size)
        # Trust the stored length over the fields: with inlining, ptxas adds a word to the header.
        header = Cursor(cursor.data, _WHAT, cursor.skip(header_size), cursor.offset, cursor.order)
        self.data, self.start, self.end = cursor.data, cursor.offset, cursor.end
        self._quantum = header.byte()
        header.skip(1 if version >= 4 else 0)  # maximum_operations_per_instruction
        self._first_flags = IS_STATEMENT if header.byte() else 0
        line_base, line_range, self.opcode_base = header.fields("bBB")
        if not line_range or not self.opcode_base:
            raise header.error("expected a line range and an opcode base above 0")
        self._operand_counts = bytes(header.take(self.opcode_base - 1))
        self._line_base, self._line_range = line_base, line_range
        self._sections, self._header = sections, header
        self._encoding = forms.Encoding(version, address_size, offset_size)

    @cached_property
    def files(self) -> Files:
        budget = Budget(_PATH_BYTES_PER_HEADER_BYTE * (self.start - self.offset), _WHAT)
        if self._encoding.version == 5:
            folders = [entry.name for entry in self._table(budget)]
            entries = dict(enumerate(self._table(budget)))
            folders[1:] = [_join(folders[0], folder, budget) for folder in folders[1:]]
        else:
            folders = ["", *iter(self._header.string, "")]
            entries = {}
            for number, name in enumerate(iter(self._header.string, ""), 1):
                entries[number] = FileEntry(name, self._header.uleb(), self._header.uleb(), self._header.uleb())
        paths = {
            number: _join(folders[entry.folder] if entry.folder < len(folders) else "", entry.name, budget)
            for number, entry in entries.items()
        }
        name_base = self._header.uint(4) if self._header.end - self._header.offset >= 4 else None
        texts = {number: entry.text for number, entry in entries.items() if entry.text}
        has_source_text = any(self._text(text, budget).strip() for text in texts.values())
        return Files(paths, folders, has_source_text, name_base, texts, entries)

    def checksum(self, entry: FileEntry) -> str:
        """In hexadecimal. The form is read as a number, in the file's byte order."""
        return (entry.md5 % 2**128).to_bytes(16, self._header.order).hex()

    def source_text(self, file: int) -> str:
        """Empty unless the compiler embedded it."""
        return string_of(self._sections, *self.files.texts.get(file, (0, ""))) or ""

    def _text(self, field: _Field, budget: Budget) -> str:
        text = string_of(self._sections, *field) or ""
        budget.spend(0 if text.strip() else len(text))
        return text

    def _table(self, budget: Budget) -> Iterator[FileEntry]:
        """The entries of a version 5 table."""
        header = self._header
        columns = [(header.uleb(), header.uleb()) for _ in range(header.byte())]
        count = header.uleb()
        if count > header.end - header.offset:
            raise header.error(f"expected a plausible number of files, found {count:,}")
        for _ in range(count):
            row = {content: forms.read_form(header, form, self._encoding) for content, form in columns}
            path = string_of(self._sections, *row.get(DW_LNCT_path, (0, ""))) or ""
            folder, time, size, md5 = (_number(row.get(content)) for content in _NUMERIC_CONTENTS)
            budget.spend(len(path) + len(columns))
            text = row.get(DW_LNCT_LLVM_source) or row.get(DW_LNCT_source)
            yield FileEntry(path, folder, time, size, md5, text)

    def inlined_calls(self, run: Run) -> Iterator[tuple[bytes, str, LineRow | None]]:
        """Each context of a run: the function that was inlined, and the row of its call, unless that is out of range.

        A call's own context comes earlier. Its row is known by its number in the sequence, from 1.
        """
        numbered: list[LineRow] = []
        seen = {b""}
        for row in run.rows:
            if row[5] not in seen:
                seen.add(row[5])
                operands = Cursor(row[5], _WHAT)
                number, name = operands.uleb(), operands.uleb() + (self.files.name_base or 0)
                function = string_of(self._sections, forms.DW_FORM_strp, name) or ""
                yield row[5], function, numbered[number - 1] if 0 < number <= len(numbered) else None
            if not row[4] & IS_IMPLIED:
                numbered.append(row)

    def runs(self, offset: int = 0, one_sequence: bool = False, first_line_only: bool = False) -> Iterator[Run]:
        """Decodes from the sequence at `offset`: all that follows, that one, or that one up to its first line."""
        try:
            yield from self._decode(offset or self.start, one_sequence or first_line_only, first_line_only)
        except IndexError:
            raise _cut_short(self.end) from None

    def _decode(self, offset: int, one_sequence: bool, first_line_only: bool) -> Iterator[Run]:
        # Operands are decoded in place, as a call for each would double the time of the tool's hottest loop.
        data, end = memoryview(self.data)[: self.end], self.end
        opcode_base, quantum = self.opcode_base, self._quantum
        special = _special_opcodes(opcode_base, self._line_base, self._line_range, quantum)
        start = address = column = 0
        file = line = 1
        flags, context = self._first_flags, b""
        rows: list[LineRow] = []
        while offset < end:
            opcode = data[offset]
            offset += 1
            if opcode >= opcode_base:
                address_step, line_step = special[opcode]
                address += address_step
                line += line_step
            elif opcode == DW_LNS_set_column and data[offset] < 0x80:
                column = data[offset]
                offset += 1
                continue
            elif DW_LNS_advance_pc <= opcode <= DW_LNS_set_column:
                operand = byte = data[offset]
                offset += 1
                bits = 7
                while byte > 0x7F:
                    byte = data[offset]
                    offset += 1
                    operand += (byte - 1) << bits  # the - 1 clears the previous byte's continuation bit
                    bits += 7
                    if bits > 70:
                        raise ReadError("expected the end of a LEB128 number", offset, _WHAT)
                if opcode == DW_LNS_advance_line:
                    line += operand - (1 << bits) if byte & 0x40 else operand
                elif opcode == DW_LNS_set_file:
                    file = operand
                elif opcode == DW_LNS_advance_pc:
                    address = (address + operand * quantum) & 0xFFFFFFFFFFFFFFFF
                    if rows and context != rows[-1][5] and data[offset] != DW_LNS_copy:
                        rows.append((address, file, line, column, IS_IMPLIED, context))
                else:
                    column = operand
                continue
            elif not opcode and 2 < data[offset] < 0x80 and data[offset + 1] == DW_LNE_NVIDIA_inlined_call:
                following = offset + 1 + data[offset]
                context = data[offset + 2 : following].tobytes() if data[offset + 2] else b""
                offset = following
                continue
            elif not opcode and 1 < data[offset] < 0x80 and data[offset + 1] == DW_LNE_NVIDIA_set_function_name:
                following = offset + 1 + data[offset]
                context = context and _first_operand(context) + data[offset + 2 : following]
                offset = following
                continue
            elif opcode == DW_LNS_negate_stmt:
                flags ^= IS_STATEMENT
                continue
            elif opcode == DW_LNS_set_prologue_end:
                flags |= ENDS_PROLOGUE
                continue
            elif opcode == DW_LNS_const_add_pc:
                address += special[255][0]
                continue
            elif opcode > DW_LNS_copy and opcode != DW_LNS_fixed_advance_pc and not self._operand_counts[opcode - 1]:
                continue
            elif opcode != DW_LNS_copy:
                cursor = Cursor(self.data, _WHAT, offset, self.end, self._sections.order)
                extended, operand = self._rare_opcode(cursor, opcode)
                offset = cursor.offset
                if extended is None:
                    address += operand
                    continue
                if rows:
                    yield Run(start, address, rows)
                    rows = []
                start = address = operand
                if extended == DW_LNE_end_sequence:
                    if one_sequence:
                        return
                    file, line, column, flags, context = 1, 1, 0, self._first_flags, b""
                continue
            rows.append((address, file, line, column, flags, context))
            flags &= IS_STATEMENT
            if first_line_only and line:
                break
        if offset > end:
            raise _cut_short(end)
        if rows:
            yield Run(start, address + 1, rows)

    def _rare_opcode(self, cursor: Cursor, opcode: int) -> tuple[int | None, int]:
        """The extended opcode that ends a run, with the next address; or None, with an address advance."""
        if opcode == DW_LNS_fixed_advance_pc:
            return None, cursor.uint(2)
        if opcode:
            for _ in range(self._operand_counts[opcode - 1]):
                cursor.uleb()
            return None, 0
        body = cursor.take(cursor.uleb())
        if not body:
            raise cursor.error("expected an extended opcode, found a length of 0")
        if body[0] in (DW_LNE_end_sequence, DW_LNE_set_address):
            return body[0], int.from_bytes(body[1:9], cursor.order)
        return None, 0


def read_programs(sections: Sections) -> Iterator[LineProgram]:
    cursor = Cursor(sections.get("line"), _WHAT, order=sections.order)
    while forms.has_more(cursor):
        yield LineProgram(sections, cursor)


@lru_cache(maxsize=16)  # a producer gives all its programs the same parameters
def _special_opcodes(opcode_base: int, line_base: int, line_range: int, quantum: int) -> list[tuple[int, int]]:
    """The address and line advance of each opcode."""
    adjusted = (divmod(opcode - opcode_base, line_range) for opcode in range(256))
    return [(operations * quantum, line_base + line) for operations, line in adjusted]


def _cut_short(end: int) -> ReadError:
    return ReadError("the last opcode runs past the end of its program", end, _WHAT)


def _first_operand(operands: bytes) -> bytes:
    cursor = Cursor(operands, _WHAT)
    cursor.uleb()
    return operands[: cursor.offset]


def _number(field: _Field | None) -> int:
    return field[1] if field and isinstance(field[1], int) and field[1] >= 0 else 0


def _join(folder: str, name: str, budget: Budget) -> str:
    budget.spend(len(folder))
    return name if is_absolute(name) or folder in ("", ".") else posixpath.join(folder, name)
