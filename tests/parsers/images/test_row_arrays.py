"""Counting lines with arrays gives the counts of the rows, or steps aside."""

import random

import pytest

from debugaudit.parsers.errors import ReadError
from debugaudit.parsers.formats.elf import Elf
from debugaudit.parsers.images.dwarf import image_dwarf
from debugaudit.parsers.images.shortcuts import row_arrays
from debugaudit.parsers.unpack.kinds import Kind
from support import dwarf_writer as dwarf
from support.images import sample_images, view_of
from support.samples import sample

NAMES = ("a", "b", "c", "d")
# Files 1 and 3 have one path.
FILES = b"/src\0\0" + b"".join(name + b"\0\x01\0\0" for name in (b"a.hip", b"b.h", b"a.hip", b"c.h", b"d.h")) + b"\0"


@pytest.fixture
def counted(monkeypatch):
    """How many functions the shortcut counted, for each image. It is given every image, in small parts."""
    counted, counts = [], row_arrays.counts

    def watched(*arguments):
        found = counts(*arguments)
        counted.append(len(found))
        return found

    monkeypatch.setattr(image_dwarf, "_MOST_LINES_KEPT", 0)
    monkeypatch.setattr(row_arrays, "BYTES_AT_ONCE", 32)
    monkeypatch.setattr(row_arrays, "counts", watched)
    return counted


def answers(kind, data, shortcuts=True):
    try:
        view = view_of(kind, data, deep=True, shortcuts=shortcuts)
        return [(view.line_coverage(f), view.distinct_lines(f)) for f in view.functions()], list(view.defects())
    except ReadError as error:
        return str(error)


def test_on_every_sample(counted):
    for name, kind, data in sample_images(Kind.AMDGCN, Kind.CUBIN, Kind.CPU_ELF, Kind.ZEBIN):
        assert answers(kind, data) == answers(kind, data, shortcuts=False), name
    assert sum(counted) >= 100


def random_sequence(chance, address):
    """Its operands often look like opcodes, and it may run into the next function."""
    line, opcodes = 1, [b"\x04\x02" * chance.randrange(2), dwarf.set_address(address)]
    for _ in range(chance.randrange(1, 8)):
        target = chance.choice([0, line + 2, line + 3, line + 4, 7, 300, 70_000])
        opcodes += [dwarf.advance_line(target - line), dwarf.advance_pc(chance.choice([0, 2, 3, 4, 5]))]
        opcodes += chance.choices(
            [b"\x04\x01", b"\x04\x03", b"\x04\x04", b"\x05\x05", b"\x05\x00", b"\x05\x82\x03"], k=2
        )
        step = chance.randrange(3)
        special = bytes(
            [len(dwarf.OPERAND_COUNTS) + 1 - dwarf.LINE_BASE + step + dwarf.LINE_RANGE * chance.randrange(9)]
        )
        opcodes.append(chance.choice([b"", b"", b"\x06", b"\x08", b"\x0a"]) + (special if step else dwarf.COPY))
        line = target + step
    return b"".join([*opcodes, dwarf.advance_pc(chance.choice([0, 4, 200])), dwarf.END_SEQUENCE])


def test_on_random_programs(counted):
    chance = random.Random(1)
    for _ in range(300):
        starts = [dwarf.TEXT + index * dwarf.FUNCTION_SIZE + chance.choice([0, 0, 0, 0, 4]) for index in range(4)]
        opcodes = b"".join(random_sequence(chance, start) for start in chance.sample([0, *starts], 4))
        data = dwarf.code_object(NAMES, line=dwarf.line_program(opcodes, version=4, tables=FILES))
        assert answers(Kind.AMDGCN, data) == answers(Kind.AMDGCN, data, shortcuts=False), opcodes.hex(" ")
    assert sum(counted) >= 300 and 0 in counted


def test_with_a_changed_byte(counted, monkeypatch):
    sound, chance = sample("chain_G.cubin").read_bytes(), random.Random(2)
    part = Elf(memoryview(sound)).section(".debug_line")
    for _ in range(300):
        data, place = bytearray(sound), part.offset + chance.randrange(part.size)
        data[place] = chance.choice([0, 1, 2, 3, 4, 9, 12, 0x80, 0xFF, data[place] ^ 1, chance.randrange(256)])
        with monkeypatch.context() as without:
            without.setattr(row_arrays, "counts", lambda *_: {})
            expected = answers(Kind.CUBIN, data)
        assert answers(Kind.CUBIN, data) == expected, (place, data[place])
    assert max(counted) > 0 and 0 in counted
