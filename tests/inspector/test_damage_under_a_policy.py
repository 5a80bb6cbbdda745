"""A verdict never rests on bytes that a shortcut skipped."""

import random

import pytest

from debugaudit import inspector
from debugaudit.parsers.formats.dwarf.lines import read_programs
from debugaudit.parsers.formats.dwarf.sections import PlainSections
from debugaudit.parsers.formats.elf import Elf
from debugaudit.parsers.images.fast_paths.sequence_starts import is_well_formed
from debugaudit.parsers.unpack.kinds import Kind
from support import containers
from support.command import run
from support.images import read_bytes, sample_images, view_of
from support.samples import sample, write


@pytest.fixture
def destroyed_tail(tmp_path):
    cubin = next(image.data for image in sample_images(Kind.CUBIN) if image.name.startswith("plain.o:"))
    filler = bytes(random.Random(0).choices(b"abcd", k=1 << 20))
    fatbin = containers.fatbin(containers.fatbin_entry(cubin + filler, 2, codec="zstd"))
    return write(tmp_path / "k.fatbin", fatbin[:-4096] + bytes(4096))


def test_a_compressed_cubin_is_unpacked_to_its_end(destroyed_tail, tmp_path):
    config = write(tmp_path / "debugaudit.toml", 'max = "none"\n')
    assert run(destroyed_tail, "--max", "none").status == 3
    assert run(destroyed_tail, "--fail-on", "absolute-paths").status == 3
    assert run(destroyed_tail, "--config", config).status == 3
    assert run("compare", destroyed_tail, destroyed_tail).status == 3
    assert inspector.audit(destroyed_tail, max="none").exit_status == 3
    assert inspector.audit(destroyed_tail, config=config).exit_status == 3
    assert inspector.compare(destroyed_tail, destroyed_tail).exit_status == 3


@pytest.mark.parametrize("name", ["chain_sm80.cubin", "chain_O2.hsaco"])
def test_zeros_in_a_line_program_do_not_pass(name, tmp_path):
    data = sample(name).read_bytes()
    lines = Elf(memoryview(data)).section(".debug_line")
    end = lines.offset + lines.size
    assert run(write(tmp_path / name, data[: end - 16] + bytes(16) + data[end:]), "--require", "lines").status == 3


def test_sound_line_programs_need_no_decoding():
    views = [view_of(image.kind, image.data) for image in sample_images(Kind.CUBIN, Kind.AMDGCN)]
    programs = [program for view in views if getattr(view, "dwarf", None) for program in view.dwarf.programs]
    assert len(programs) > 100
    assert all(map(is_well_formed, programs))


@pytest.mark.parametrize("name", ["chain_sm80.cubin", "chain_O2.hsaco"])
def test_a_line_program_that_is_called_well_formed_decodes(name):
    sound, chance, verdicts = (
        bytes(Elf(memoryview(sample(name).read_bytes())).named(".debug_line")),
        random.Random(0),
        [],
    )
    start = next(read_programs(PlainSections({"line": sound}))).start
    for _ in range(300):
        lines = bytearray(sound)
        lines[chance.randrange(start, len(lines))] = chance.choice([0, 0, 2, 9, 12, 0x80, 0xFF])
        (program,) = read_programs(PlainSections({"line": lines}))
        verdicts.append(is_well_formed(program))
        if verdicts[-1]:
            list(program.sequences())
    assert set(verdicts) == {True, False}


def test_every_format_is_refused_as_without_shortcuts():
    chance = random.Random(0)
    for kind in (Kind.PTX, Kind.BITCODE):
        for image in sample_images(kind)[::6]:
            at = chance.randrange(len(image.data))
            data = image.data[:at] + b"?" * 8 + image.data[at + 8 :]
            assert read_bytes(kind, data, decides=True) == read_bytes(kind, data, shortcuts=False), image.name
