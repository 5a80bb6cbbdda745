"""Seeded damage to every kind of image. `read_bytes` lets any exception through that is not a reader's own."""

import re

import pytest

from debugaudit.parsers.formats.elf import Elf
from debugaudit.parsers.model import Level
from debugaudit.parsers.unpack.kinds import IMAGES, Kind
from support import damage
from support.command import run
from support.images import read_bytes, refusal, sample_images
from support.samples import sample, write

INQUIRIES = ({}, {"deep": True})
KINDS = sorted(IMAGES, key=lambda kind: kind.name)
ELF_KINDS = [Kind.AMDGCN, Kind.CPU_ELF, Kind.CUBIN, Kind.ZEBIN]


def with_debug_info(kind):
    images = [image for image in sample_images(kind) if read_bytes(kind, image.data).level > Level.NONE]
    assert images
    return sorted(images, key=lambda image: len(image.data))


def smallest_of_each_level(kind):
    by_level = {read_bytes(kind, image.data).level: image for image in reversed(with_debug_info(kind))}
    return list(by_level.values())


def check(kind, data, what):
    """Returns how many of the ways to read it gave `unknown`."""
    unknown = 0
    for read_options in INQUIRIES:
        try:
            image = read_bytes(kind, data, **read_options)
        except Exception as error:
            error.add_note(what)
            raise
        assert (image.level is Level.UNKNOWN) == bool(image.problem and image.problem.reason), what
        unknown += image.level is Level.UNKNOWN
    return unknown


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_mutations(kind):
    images = smallest_of_each_level(kind)
    count = (60 if kind is Kind.BITCODE else 150) // len(images)
    cases = [(f"{image.name}: {what}", data) for image in images for what, data in damage.mutations(image.data, count)]
    assert 0 < sum(check(kind, data, what) for what, data in cases) < len(INQUIRIES) * len(cases)


@pytest.mark.parametrize("kind", ELF_KINDS, ids=lambda kind: kind.name)
def test_extreme_fields_in_the_elf_tables(kind):
    data = next(image for image in with_debug_info(kind) if read_bytes(kind, image.data).level is Level.FULL).data
    table, count = int.from_bytes(data[40:48], "little"), int.from_bytes(data[60:62], "little")
    cases = list(damage.every_extreme_field(data, 16, 64, widths=(2, 8)))
    for row in range(table, table + 64 * count, 64):
        # Offset and size; then link and info, which can name the section itself.
        cases += (case for at in (24, 32) for case in damage.every_extreme_field(data, row + at, row + at + 8, (8,)))
        cases.append(
            (
                f"links to itself at {row}",
                damage.patched(data, row + 40, 2 * ((row - table) // 64).to_bytes(4, "little")),
            )
        )
    assert sum(check(kind, damaged, what) for what, damaged in cases) > count


def shortest_telling_cut(kind, data):
    """Text has no length, so a cut before its first sign of a line can leave a valid module without any."""
    signs = {Kind.PTX: rb"\n\s*\.loc\s+\d+\s+[1-9]", Kind.LLVM_TEXT: rb"!dbg !\d"}
    return re.search(signs[kind], data).end() if kind in signs else 0


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_a_cut_image_never_reads_as_none(kind):
    images = with_debug_info(kind)
    for number, image in enumerate(images):
        floor = shortest_telling_cut(kind, image.data)
        for what, data in damage.truncations(image.data, 1500 if number == 0 else 20, seed=number):
            if len(data) >= floor:
                assert read_bytes(kind, data).level is not Level.NONE, f"{image.name}: {what}"


def test_spirv_cut_between_any_two_instructions():
    """These cuts leave well-formed instructions, so only what is missing can give them away."""
    cuts = 0
    for image in with_debug_info(Kind.SPIRV):
        order = "little" if image.data[0] == 3 else "big"
        end = 20
        while end < len(image.data) < 6000:
            assert read_bytes(Kind.SPIRV, image.data[:end]).level is not Level.NONE, f"{image.name}: cut to {end}"
            end += 4 * (int.from_bytes(image.data[end : end + 4], order) >> 16)
            cuts += 1
    assert cuts >= 2000


def with_zeroed_names(data, how):
    file, data = Elf(memoryview(data)), bytearray(data)
    table = file.sections[file.header.shstrndx]
    if how == "no-table":
        data[62:64] = bytes(2)
    else:
        start = data.index(b".debug_" if how == "some" else b"\0", table.offset)
        data[start : table.offset + table.size] = bytes(table.offset + table.size - start)
    return bytes(data)


@pytest.mark.parametrize("how", ["some", "all", "no-table"])
@pytest.mark.parametrize("kind", [Kind.CUBIN, Kind.AMDGCN, Kind.ZEBIN, Kind.CPU_ELF])
def test_zeroed_section_names_are_damage(kind, how):
    data = next(image.data for image in sample_images(kind) if b".debug_line" in image.data)
    assert refusal(read_bytes(kind, with_zeroed_names(data, how))).startswith("damaged")


def test_zeroed_section_names_of_a_host_are_damage(tmp_path):
    path = write(tmp_path / "k.o", with_zeroed_names(sample("nvidia/bin/lineinfo.o").read_bytes(), "all"))
    result = run(path, "--require", "lines")
    assert result.status == 3
    assert "found only zeros" in result.err


def test_a_cubin_of_cuda_9_has_no_suffix():
    data = bytearray(sample("ptxas118_hand.cubin").read_bytes())
    data[20:24], data[48:52] = (90).to_bytes(4, "little"), (0x3C0D3C).to_bytes(4, "little")
    assert read_bytes(Kind.CUBIN, bytes(data)).arch == "sm_60"
