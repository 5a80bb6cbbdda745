"""The bitstream and the module's records, against LLVM's "Bitcode File Format"."""

import pytest

from debugaudit.parsers.errors import ReadError
from debugaudit.parsers.formats.bitcode.layout import top_blocks
from debugaudit.parsers.formats.bitcode.stream import BlockReader, read_block_info
from debugaudit.parsers.unpack.kinds import Kind
from support import bitcode_writer as bc
from support.bitcode_writer import ARRAY, BLOB, CHAR6, FIXED, VBR
from support.images import kernels, read_bytes, refusal

SOME_BLOCK, FIRST_ABBREVIATION = 30, 4


def records(write):
    stream = bc.Bitstream()
    with stream.block(SOME_BLOCK):
        write(stream)
    data = memoryview(bytes(stream))
    (block,) = top_blocks(data)
    return [(code, operands, blob and bytes(blob)) for code, operands, blob in BlockReader(data, block, {}).records()]


def test_plain_records():
    values = [0, 31, 32, 1023, 1024, (1 << 64) - 1] * 40
    assert records(lambda stream: stream.record(70, *values)) == [(70, values, None)]


def test_every_operand_encoding():
    def write(stream):
        stream.define((VBR, 3), 300, (FIXED, 32), (FIXED, 0), (VBR, 0), (CHAR6,), (ARRAY,), (CHAR6,))
        stream.define(9, (BLOB,))
        stream.fixed(FIRST_ABBREVIATION, 3)
        stream.vbr(27, 3)
        stream.fixed(0xFEDCBA98, 32)
        for value in (63, 4, 0, 26, 52, 62):  # a character, then a count and four more
            stream.fixed(value, 6)
        stream.fixed(FIRST_ABBREVIATION + 1, 3)
        stream.blob(b"hello")
        stream.record(1)

    assert records(write) == [(27, [300, 0xFEDCBA98, 0, 0, *b"_aA0."], None), (9, [], b"hello"), (1, [], None)]


def test_shared_abbreviations_come_before_a_blocks_own():
    stream = bc.Bitstream()
    with stream.block(bc.BLOCKINFO, 2):
        for block_id, code in [(SOME_BLOCK, 51), (SOME_BLOCK + 1, 99), (SOME_BLOCK, 52)]:
            stream.record(1, block_id)
            stream.define(code)
    with stream.block(SOME_BLOCK):
        stream.define(53)
        for number in range(3):
            stream.fixed(FIRST_ABBREVIATION + number, 3)
    data = memoryview(bytes(stream))
    info, block = top_blocks(data)
    assert [record.code for record in BlockReader(data, block, read_block_info(data, info)).records()] == [51, 52, 53]


@pytest.mark.parametrize(
    ("operands", "reason"),
    [
        ((), "only at the end"),
        ((1, (ARRAY,)), "only at the end"),
        ((1, (BLOB,), 1), "only at the end"),
        ((1, (ARRAY,), 5), "the elements of an array"),
        ((1, (ARRAY,), (FIXED, 0)), "the elements of an array"),
        ((1, (ARRAY,), (BLOB,)), "the elements of an array"),
        ((1, (VBR, 1)), "an operand encoding"),
        ((1, (FIXED, 65)), "an operand encoding"),
        ((1, (6,)), "an operand encoding"),
        ((1,) * 65, "at most 64 operands"),
    ],
)
def test_bad_abbreviations(operands, reason):
    with pytest.raises(ReadError, match=reason):
        records(lambda stream: stream.define(*operands))


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize("old", [False, True], ids=["LLVM 8 on", "LLVM 5 to 7"])
def test_every_emission_kind(old, shortcuts):
    kinds = {
        "none": bc.NO_DEBUG,
        "full": bc.FULL_DEBUG,
        "line-tables": bc.LINE_TABLES_ONLY,
        "line-directives": bc.DEBUG_DIRECTIVES_ONLY,
    }
    image = read_bytes(Kind.BITCODE, bc.module(list(kinds.items()), old_subprograms=old), shortcuts=shortcuts)
    assert kernels(image) == {level: level for level in kinds}
    assert image.producers == ("LLVM99.0.0",)


def test_functions_without_names_stay_apart():
    image = read_bytes(Kind.BITCODE, bc.module([("", bc.FULL_DEBUG), ("", None), ("a", None)]))
    assert kernels(image) == {"@0": "full", "@1": "none", "a": "none"}


@pytest.mark.parametrize(
    ("kind", "options", "reason"),
    [
        (bc.FULL_DEBUG, {"epoch": 1}, "bitcode epoch 1 is newer"),
        (bc.FULL_DEBUG, {"version": 3}, "bitcode module version 3"),
        (bc.FULL_DEBUG, {"copies": 2}, "the bitcode holds several modules"),
        (4, {}, "the emission kind 4 is not a known one"),
    ],
)
def test_what_cannot_be_read_is_unknown(kind, options, reason):
    assert refusal(read_bytes(Kind.BITCODE, bc.module([("a", kind)], **options))).startswith(f"opaque: {reason}")
