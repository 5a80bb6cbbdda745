"""The survey with arrays gives the plain reader's answer, or steps aside."""

import random

import pytest

from debugaudit.parsers.errors import ReadError
from debugaudit.parsers.formats.elf import Elf
from debugaudit.parsers.images.dwarf import die_statistics
from debugaudit.parsers.images.fast_paths import bulk_statistics, die_arrays
from debugaudit.parsers.unpack.kinds import Kind
from support.images import sample_images, view_of
from support.samples import sample


@pytest.fixture
def taken(monkeypatch):
    """Whether the shortcut answered, for each unit that it was given. It is given every unit, in small parts."""
    taken, survey = [], bulk_statistics.unit_statistics

    def watched(*arguments):
        found = survey(*arguments)
        taken.append(found is not None)
        return found

    monkeypatch.setattr(die_statistics, "SMALLEST_FOR_BULK", 0)
    monkeypatch.setattr(die_arrays, "DIES_AT_ONCE", 16)
    monkeypatch.setattr(bulk_statistics, "unit_statistics", watched)
    return taken


def answers(kind, data, shortcuts):
    try:
        view = view_of(kind, data, deep=True, shortcuts=shortcuts)
        functions = [(view.variables(f), view.scope_bytes(f), view.gone_variables(f)) for f in view.functions()]
        return functions, list(view.defects())
    except ReadError as error:
        return str(error)


def test_on_every_sample(taken):
    for name, kind, data in sample_images(Kind.AMDGCN, Kind.CPU_ELF, Kind.ZEBIN):
        assert answers(kind, data, True) == answers(kind, data, False), name
    assert taken.count(True) >= 20


@pytest.mark.parametrize("section", ["info", "abbrev", "loclists", "rnglists", "addr"])
def test_with_a_changed_byte(section, taken):
    sound, chance = sample("calls_O2.hsaco").read_bytes(), random.Random(section)
    part = Elf(memoryview(sound)).section(f".debug_{section}")
    for _ in range(60):
        data, place = bytearray(sound), part.offset + chance.randrange(part.size)
        data[place] = chance.choice([0, 1, 3, 4, 0x80, 0xFF, data[place] ^ 1, chance.randrange(256)])
        assert answers(Kind.AMDGCN, data, True) == answers(Kind.AMDGCN, data, False), (place, data[place])
    assert True in taken and False in taken
