"""Decodes line programs of DWARF 2 to 5. Every program is read, because `-lineinfo` leaves no unit to point at one."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...binary.cursor import Cursor
from ...errors import ReadError
from . import forms
from .line_files import FileEntry, FileTable, read_files
from .sections import DwarfSections
from .units import string_of

DW_LNS_copy, DW_LNS_advance_pc, DW_LNS_advance_line, DW_LNS_set_file, DW_LNS_set_column = 1, 2, 3, 4, 5
DW_LNS_negate_stmt, DW_LNS_const_add_pc, DW_LNS_fixed_advance_pc, DW_LNS_set_prologue_end = 6, 8, 9, 10
DW_LNE_end_sequence, DW_LNE_set_address = 1, 2
DW_LNE_NVIDIA_inlined_call, DW_LNE_NVIDIA_set_function_name = 0x90, 0x91
_SET_WIDE_ADDRESS = bytes([9, DW_LNE_set_address])
_WHAT = ".debug_line"

# A row holds an address, a file number, a line, a column, flags and a context. Line 0 means "no source line". The
# context is empty unless ptxas marked the row as inlined; it is then the undecoded operands that `inlined_calls`
# explains. A named tuple would take three times as long to make, and a library has tens of millions of rows.
LineRow = tuple[int, int, int, int, int, bytes]
IS_STATEMENT, ENDS_PROLOGUE = 1, 2
# Before sm_90, where only the context changes, ptxas sets it and advances the address, but writes no row.
IS_IMPLIED = 4


class LineSequence(NamedTuple):
    """The rows from one DW_LNE_set_address to the next, or to the end of the sequence."""

    start: int
    end: int
    rows: list[LineRow]

    @property
    def may_have_lost_calls(self) -> bool:
        """Whether the first row may be of inlined code, although it has no context.

        From sm_90 on, ptxas 13.0 to 13.4 can lose the calls with which a relocatable function begins. It writes their
        innermost row twice instead. A kernel's first row can be repeated too, but that one is the kernel's own.
        """
        return len(self.rows) > 1 and self.rows[0] == self.rows[1] and any(row[5] for row in self.rows)


class LineProgram:
    """A line program. Creating one reads its header and moves the cursor `outer` past the program."""

    def __init__(self, sections: DwarfSections, outer: Cursor) -> None:
        self.offset = outer.offset
        cursor, offset_size = forms.read_length(outer)
        version = forms.read_version(cursor)
        address_size = cursor.fields("Bx")[0] if version == 5 else 8
        header_size = cursor.uint(offset_size)
        # Trust the stored length over the fields: with inlining, ptxas adds a word to the header.
        header = Cursor(cursor.data, _WHAT, cursor.skip(header_size), cursor.offset, cursor.order)
        self.data, self.start, self.end, self.order = cursor.data, cursor.offset, cursor.end, cursor.order
        self.min_instruction_length = header.byte()
        header.skip(1 if version >= 4 else 0)  # This skips maximum_operations_per_instruction.
        self._first_flags = IS_STATEMENT if header.byte() else 0
        line_base, line_range, self.opcode_base = header.fields("bBB")
        if not line_range or not self.opcode_base:
            raise header.error("expected a line range and an opcode base above 0")
        self.operand_counts = bytes(header.take(self.opcode_base - 1))
        self._line_base, self._line_range = line_base, line_range
        self._sections, self._header = sections, header
        self._encoding = forms.Encoding(version, address_size, offset_size)

    @cached_property
    def files(self) -> FileTable:
        """The program's table of files and directories."""
        return read_files(self._header, self.start - self.offset, self._encoding, self._sections)

    @property
    def special_opcodes(self) -> list[tuple[int, int]]:
        """The address advance and the line advance of each special opcode, indexed by opcode."""
        return _special_opcodes(self.opcode_base, self._line_base, self._line_range, self.min_instruction_length)

    def checksum(self, entry: FileEntry) -> str:
        """Return the file's MD5 in hexadecimal. It was read as a number in the image's byte order."""
        return (entry.md5 % 2**128).to_bytes(16, self.order).hex()

    def source_text(self, file: int) -> str:
        """Return the embedded text of the file with this number, or an empty string if there is none."""
        return string_of(self._sections, *self.files.texts.get(file, (0, ""))) or ""

    def inlined_calls(self, sequence: LineSequence) -> Iterator[tuple[bytes, str, LineRow | None]]:
        """Yield each inline context of the sequence, with the inlined function's name and the row of its call.

        The row is None if its number is out of range.

        A call's own context comes earlier. Its row is known by its number in the sequence, from 1.

        From sm_90 on, ptxas can write the first row of a callee twice and count it once. A row that repeats the one
        before it therefore takes a number only if the very next row refers to it.
        """
        numbered: list[LineRow] = []
        repeated: LineRow | None = None
        seen = {b""}
        for row in sequence.rows:
            if row[5] not in seen:
                seen.add(row[5])
                operands = Cursor(row[5], _WHAT)
                number, name = operands.uleb(), operands.uleb() + (self.files.name_base or 0)
                if repeated and number == len(numbered) + 1:
                    numbered.append(repeated)
                function = string_of(self._sections, forms.DW_FORM_strp, name) or ""
                yield row[5], function, numbered[number - 1] if 0 < number <= len(numbered) else None
            repeated = row if numbered and row == numbered[-1] else None
            if not repeated and not row[4] & IS_IMPLIED:
                numbered.append(row)

    def sequences(
        self, offset: int = 0, one_sequence: bool = False, first_line_only: bool = False, until: int | None = None
    ) -> Iterator[LineSequence]:
        """Yield the line sequences from `offset` on, or from the start of the program if it is 0.

        `one_sequence` stops at the first DW_LNE_end_sequence, and `first_line_only` also stops at the first row with a
        line. No opcode is read that starts at the offset `until` or later.
        """
        stop = self.end if until is None else min(until, self.end)
        try:
            yield from self._decode(offset or self.start, stop, one_sequence or first_line_only, first_line_only)
        except IndexError:
            raise _cut_short(self.end) from None

    def starts_with_line(self, offset: int, address: int) -> bool:
        """Return whether the sequence at `offset` starts at this address, with a row that has a line."""
        for start, _, rows in self.sequences(offset, first_line_only=True):
            return start == address == rows[0][0] and rows[0][2] != 0
        return False

    def _decode(self, offset: int, stop: int, one_sequence: bool, first_line_only: bool) -> Iterator[LineSequence]:
        # Operands are decoded in place, as a call for each would double the time of the tool's hottest loop.
        data, end = memoryview(self.data)[: self.end], self.end
        opcode_base, min_instruction_length, special = (
            self.opcode_base,
            self.min_instruction_length,
            self.special_opcodes,
        )
        start = address = column = 0
        file = line = 1
        flags, context = self._first_flags, b""
        rows: list[LineRow] = []
        while offset < stop:
            opcode = data[offset]
            offset += 1
            if opcode >= opcode_base:
                address_step, line_step = special[opcode]
                address += address_step
                line += line_step
            elif opcode == DW_LNS_copy:
                pass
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
                    operand += (byte - 1) << bits  # Subtracting 1 clears the previous byte's continuation bit.
                    bits += 7
                    if bits > 70:
                        raise ReadError("expected the end of a LEB128 number", offset, _WHAT)
                if opcode == DW_LNS_advance_line:
                    line += operand - (1 << bits) if byte & 0x40 else operand
                elif opcode == DW_LNS_set_file:
                    file = operand
                elif opcode == DW_LNS_advance_pc:
                    address = (address + operand * min_instruction_length) & 0xFFFFFFFFFFFFFFFF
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
            elif opcode and opcode != DW_LNS_fixed_advance_pc and not self.operand_counts[opcode - 1]:
                continue
            elif not (opcode or rows) and offset + 10 <= end and data[offset : offset + 2] == _SET_WIDE_ADDRESS:
                start = address = int.from_bytes(data[offset + 2 : offset + 10], self.order)
                offset += 10
                continue
            else:
                cursor = Cursor(self.data, _WHAT, offset, self.end, self.order)
                extended, operand = self._rare_opcode(cursor, opcode)
                offset = cursor.offset
                if extended is None:
                    address += operand
                    continue
                if rows:
                    yield LineSequence(start, address, rows)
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
            yield LineSequence(start, address + 1, rows)

    def _rare_opcode(self, cursor: Cursor, opcode: int) -> tuple[int | None, int]:
        """Decode an uncommon opcode.

        If it is an extended opcode that ends a sequence, return it with the next address. Otherwise return None with
        the address advance.
        """
        if opcode == DW_LNS_fixed_advance_pc:
            return None, cursor.uint(2)
        if opcode:
            for _ in range(self.operand_counts[opcode - 1]):
                cursor.uleb()
            return None, 0
        body = cursor.take(cursor.uleb())
        if not body:
            raise cursor.error("expected an extended opcode, found a length of 0")
        if body[0] in (DW_LNE_end_sequence, DW_LNE_set_address):
            return body[0], int.from_bytes(body[1:9], cursor.order)
        return None, 0


def read_programs(sections: DwarfSections) -> Iterator[LineProgram]:
    """Yield every line program in `.debug_line`."""
    cursor = Cursor(sections.get("line"), _WHAT, order=sections.order)
    while forms.has_more(cursor):
        yield LineProgram(sections, cursor)


@lru_cache(maxsize=16)  # A producer gives all its programs the same parameters.
def _special_opcodes(
    opcode_base: int, line_base: int, line_range: int, min_instruction_length: int
) -> list[tuple[int, int]]:
    """Return the address advance and the line advance of each opcode."""
    adjusted = (divmod(opcode - opcode_base, line_range) for opcode in range(256))
    return [(operations * min_instruction_length, line_base + line) for operations, line in adjusted]


def _cut_short(end: int) -> ReadError:
    return ReadError("the last opcode runs past the end of its program", end, _WHAT)


def _first_operand(operands: bytes) -> bytes:
    cursor = Cursor(operands, _WHAT)
    cursor.uleb()
    return operands[: cursor.offset]
