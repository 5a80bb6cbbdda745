"""Seeded damage to every kind of image. `read_bytes` lets any exception through that is not a reader's own."""

import re

import pytest

from debugaudit.parsers.model import Level
from debugaudit.parsers.unpack.kinds import IMAGES, Kind
from support import damage
from support.images import read_bytes, sample_images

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
    for inquiry in INQUIRIES:
        try:
            image = read_bytes(kind, data, **inquiry)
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
