"""Each shortcut gives the plain path's answer, is really taken, and steps aside when its assumption fails."""

import random

import pytest

from debugaudit.parsers import read as reader
from debugaudit.parsers.formats.bitcode import last_block, metadata_index
from debugaudit.parsers.images.fast_paths import cubin_prefix, cubin_without_debug, first_dies, sequence_starts
from debugaudit.parsers.unpack.kinds import Kind
from support import bitcode_writer as bc
from support import containers
from support import dwarf_writer as dw
from support.damage import patched
from support.images import kernels, levels, read_bytes, refusal, sample_images, view_of
from support.reading import read_file
from support.samples import ANSWERS, sample, write

SHORTCUTS = {
    "first_entries": (first_dies, "full_unit"),
    "cubin_prefix": (cubin_prefix, "read"),
    "cubin_without_debug": (cubin_without_debug, "read"),
    "last_block": (last_block, "find_last"),
    "metadata_index": (metadata_index, "node_positions"),
    "sequence_starts": (sequence_starts, "index"),
}
FATBIN_CUBIN, EI_ABIVERSION = 2, 8


@pytest.fixture
def taken(monkeypatch):
    """For each shortcut, whether each call of it gave an answer."""
    calls = {name: [] for name in SHORTCUTS}

    def watched(name, function):
        def call(*arguments):
            result = function(*arguments)
            calls[name].append(result is not None)
            return result

        return call

    for name, (module, function) in SHORTCUTS.items():
        monkeypatch.setattr(module, function, watched(name, getattr(module, function)))
    return calls


def images_of(path, **read_options):
    return [found.image for found in read_file(path, **read_options).images]


def both_ways(kind, data):
    image = read_bytes(kind, data)
    assert image == read_bytes(kind, data, shortcuts=False)
    return image


def test_every_sample_reads_the_same(taken):
    for name in ANSWERS:
        assert images_of(sample(name)) == images_of(sample(name), shortcuts=False), name
    assert taken["sequence_starts"].count(True) >= 100
    assert taken["cubin_without_debug"].count(True) >= 15
    assert taken["last_block"].count(True) >= 50
    assert taken["metadata_index"].count(True) >= 15


@pytest.mark.parametrize("read_options", [{"deep": True}, {"shortcuts": False}], ids=str)
def test_none_is_tried_when_they_are_off(taken, read_options, large_cubin):
    for path in (sample("both19-O2-g.o"), large_cubin(sample_images(Kind.CUBIN)[0].data)):
        assert images_of(path, **read_options)
    assert not any(taken.values())


@pytest.fixture
def large_cubin(tmp_path):
    """Writes a fatbin whose one cubin is compressed, and padded to the size from which the prefix is read."""

    def write(cubin, whole=True):
        if whole:
            cubin += bytes(reader.SMALLEST_FOR_PREFIX)
        path = tmp_path / "large.fatbin"
        path.write_bytes(containers.fatbin(containers.fatbin_entry(cubin, FATBIN_CUBIN, codec="zstd")))
        return path

    return write


@pytest.fixture
def plain_cubin():
    return next(image.data for image in sample_images(Kind.CUBIN) if image.name.startswith("plain.o:"))


class TestCubinPrefix:
    def test_every_sample_cubin_reads_the_same(self, taken, large_cubin):
        for cubin in sample_images(Kind.CUBIN):
            path = large_cubin(cubin.data)
            (quick,), (plain,) = images_of(path), images_of(path, shortcuts=False)
            assert quick == plain, cubin.name
            assert not (taken["cubin_prefix"][-1] and plain.debug_bytes), cubin.name
        assert taken["cubin_prefix"].count(True) >= 5
        assert taken["cubin_prefix"].count(False) >= 40

    def test_lists_device_functions_too(self, taken, large_cubin, plain_cubin):
        (image,) = images_of(large_cubin(plain_cubin))
        assert taken["cubin_prefix"] == [True]
        assert levels(image).keys() > kernels(image).keys()

    @pytest.mark.parametrize(
        ("old", "new"),
        [
            (b"\0.shstrtab\0", b"\0.shstrtaB\0"),
            (b"\0.text.", b"\0.texT."),
            (b"\xff\xff\xff\xff", b"\xfe\xff\xff\xfe"),
            (b"NVIDIA Corp", b"NVIDIA Inc."),
        ],
        ids=[
            "names are not first",
            "the kernels have no sections",
            "the symbols have no end",
            "the note is not found",
        ],
    )
    def test_steps_aside(self, taken, large_cubin, plain_cubin, old, new):
        (image,) = images_of(large_cubin(plain_cubin.replace(old, new)))
        assert taken["cubin_prefix"] == [False]
        assert kernels(image) == ANSWERS["nvidia/bin/plain.o"]["images"][0]["kernels"]

    def test_a_newer_abi_is_unknown(self, large_cubin, plain_cubin):
        (image,) = images_of(large_cubin(patched(plain_cubin, EI_ABIVERSION, b"\x09")))
        assert refusal(image).startswith("opaque: cubin ABI version 9 is newer")

    def test_a_cut_cubin_is_unknown(self, taken, large_cubin, plain_cubin, monkeypatch):
        monkeypatch.setattr(reader, "SMALLEST_FOR_PREFIX", 1)
        (image,) = images_of(large_cubin(plain_cubin[: len(plain_cubin) // 2], whole=False))
        assert taken["cubin_prefix"] == [False]
        assert refusal(image).startswith("damaged: section table")


class TestCubinWithoutDebug:
    def test_every_sample_cubin_reads_the_same(self, taken, tmp_path):
        for cubin in sample_images(Kind.CUBIN):
            path = write(tmp_path / "k.cubin", cubin.data)
            (quick,), (plain,) = images_of(path, decides=True), images_of(path, shortcuts=False)
            assert quick == plain, cubin.name
            assert not (taken["cubin_without_debug"][-1] and plain.debug_bytes), cubin.name
        assert taken["cubin_without_debug"].count(True) >= 10
        assert taken["cubin_without_debug"].count(False) >= 40

    @pytest.mark.parametrize("name", [b".debug_line", b".gnu_debuglink", b".comment", b""])
    def test_steps_aside_for_a_section_that_tells_more(self, taken, tmp_path, plain_cubin, name):
        old = b"\0.note.nv.tkinfo\0"
        renamed = plain_cubin.replace(old, (b"\0" + name).ljust(len(old) - 2, b"\0") + b"x\0", 1)
        images_of(write(tmp_path / "k.cubin", renamed))
        assert taken["cubin_without_debug"] == [False]

    def test_a_gate_sees_the_same_damage_as_the_plain_reader(self, taken, tmp_path, plain_cubin):
        rng, damaged = random.Random(0), 0
        for _ in range(1500):
            at, size = rng.randrange(len(plain_cubin)), rng.choice((1, 2, 8, 64, 512))
            filling = rng.choice((bytes(size), b"\xff" * size, rng.randbytes(size)))
            path = write(tmp_path / "k.cubin", patched(plain_cubin, at, filling)[: len(plain_cubin)])
            plain = images_of(path, shortcuts=False)
            assert images_of(path, decides=True) == plain, (at, filling)
            damaged += any(image.problem for image in plain)
        assert damaged >= 100
        assert taken["cubin_without_debug"].count(True) >= 500


class TestSequenceStarts:
    FIRST, SECOND, THIRD = (dw.TEXT + index * dw.FUNCTION_SIZE for index in range(3))

    def lined(self, *programs):
        data = dw.code_object("abc", line=b"".join(map(dw.line_program, programs)))
        return "".join(name for name, level in sorted(levels(both_ways(Kind.AMDGCN, data)).items()) if level != "none")

    def test_a_sequence_for_each_function(self, taken):
        assert self.lined(dw.sequence(self.FIRST) + dw.sequence(self.THIRD)) == "ac"
        assert taken["sequence_starts"] == [True]

    def test_functions_that_share_a_sequence(self, taken):
        rows = dw.COPY + dw.advance_pc(2 * dw.FUNCTION_SIZE) + dw.COPY + dw.advance_pc(4)
        assert self.lined(dw.set_address(self.FIRST) + rows + dw.END_SEQUENCE) == "ac"
        assert taken["sequence_starts"] == [True]

    def test_a_first_row_without_a_line(self):
        late = dw.advance_line(-1) + dw.COPY + dw.advance_pc(4) + dw.advance_line(9) + dw.COPY + dw.advance_pc(4)
        assert self.lined(dw.set_address(self.FIRST) + late + dw.END_SEQUENCE + dw.sequence(self.SECOND, 0)) == "a"

    def test_steps_aside_for_two_copies_of_a_function(self, taken):
        assert self.lined(dw.sequence(self.FIRST, 0), dw.sequence(self.FIRST)) == "a"
        assert taken["sequence_starts"] == [False]

    def test_steps_aside_where_two_programs_describe_one_section(self, taken):
        reaching = dw.set_address(self.FIRST) + dw.COPY + dw.advance_pc(2 * dw.FUNCTION_SIZE) + dw.COPY
        assert self.lined(reaching + dw.advance_pc(4) + dw.END_SEQUENCE, dw.sequence(self.SECOND)) == "abc"
        assert taken["sequence_starts"] == [False]

    def test_a_sequence_gives_way_to_the_next_of_its_program(self, taken):
        reaching = dw.set_address(self.FIRST) + dw.COPY + dw.advance_pc(2 * dw.FUNCTION_SIZE) + dw.COPY
        assert self.lined(reaching + dw.advance_pc(4) + dw.END_SEQUENCE + dw.sequence(self.SECOND)) == "ab"
        assert taken["sequence_starts"] == [True]

    def test_steps_aside_for_short_addresses(self, taken):
        assert self.lined(dw.set_address(self.SECOND, 4) + dw.COPY + dw.advance_pc(4) + dw.END_SEQUENCE) == "b"
        assert taken["sequence_starts"] == [False]

    def test_steps_aside_for_a_second_address_in_a_sequence(self, taken):
        rows = dw.set_address(self.FIRST) + 30 * dw.COPY + dw.set_address(self.THIRD) + dw.COPY
        assert self.lined(rows + dw.END_SEQUENCE) == "ac"
        assert taken["sequence_starts"] == [False]

    def test_an_operand_that_looks_like_an_address(self):
        assert self.lined(dw.extended(0x80, dw.sequence(self.THIRD)) + dw.sequence(self.FIRST)) == "a"

    def test_random_programs(self, taken):
        rng = random.Random(0)
        for _ in range(400):
            address, opcodes, expected = dw.TEXT, b"", set()
            while address < self.THIRD + dw.FUNCTION_SIZE:
                opcodes += dw.set_address(address)
                line = 1
                for _ in range(rng.randint(1, 4)):
                    if rng.random() < 0.2:
                        opcodes += dw.set_address(address)
                    before, line = line, rng.choice((0, 0, 1, 2, 500))
                    step = rng.choice((1, 4, dw.FUNCTION_SIZE - address % dw.FUNCTION_SIZE, 2 * dw.FUNCTION_SIZE))
                    opcodes += dw.advance_line(line - before) + rng.randint(1, 2) * dw.COPY + dw.advance_pc(step)
                    expected.add("abc"[(address - dw.TEXT) // dw.FUNCTION_SIZE :][:1] if line else "")
                    address += step
                opcodes += dw.END_SEQUENCE
            assert self.lined(opcodes) == "".join(sorted(expected)), opcodes.hex(" ")
        assert taken["sequence_starts"].count(True) >= 100


KINDS = [("a", bc.FULL_DEBUG), ("b", bc.LINE_TABLES_ONLY), ("c", None)]
KIND_LEVELS = {"a": "full", "b": "line-tables", "c": "none"}


@pytest.mark.parametrize(
    ("after", "found"),
    [((), True), ((bc.USELIST,), True), ((99,), False), ((bc.USELIST, bc.USELIST), False)],
    ids=["last", "before a use list", "before an unknown block", "before two use lists"],
)
def test_last_block(taken, after, found):
    assert levels(both_ways(Kind.BITCODE, bc.module(KINDS, after_attachments=after))) == KIND_LEVELS
    assert taken["last_block"] == [found, found, False]


@pytest.mark.parametrize("error", [0, -40, -3, 1, 2, 3, 64, 1 << 40])
def test_metadata_index(taken, error):
    assert levels(both_ways(Kind.BITCODE, bc.module(KINDS, index_error=error))) == KIND_LEVELS
    assert taken["metadata_index"] == [error == 0]


@pytest.mark.parametrize("prefix", [40, 1500])
def test_first_entries_on_every_sample_with_the_prefix_made_small(taken, monkeypatch, prefix):
    monkeypatch.setattr(first_dies, "PREFIX", prefix)
    for image in sample_images(Kind.PTX):
        both_ways(Kind.PTX, image.data)
    assert any(taken["first_entries"]) == (prefix > 40)  # 40 bytes hold no entry, so it steps aside


@pytest.mark.parametrize("needs_line", [lambda file: False, lambda file: file.path.endswith(".h")])
def test_the_files_with_lines_are_the_same(monkeypatch, needs_line):
    answers = []
    ask = sequence_starts.SequenceIndex.may_have_files
    monkeypatch.setattr(
        sequence_starts.SequenceIndex, "may_have_files", lambda *given: answers.append(ask(*given)) or answers[-1]
    )
    for kind in (Kind.CUBIN, Kind.AMDGCN):
        for image in sample_images(kind):
            quick, plain = (view_of(kind, image.data, shortcuts=shortcuts) for shortcuts in (True, False))
            found, expected = (view.last_lines(view.functions(), needs_line) for view in (quick, plain))
            assert found == expected, image.name
    assert answers.count(False) >= 20
