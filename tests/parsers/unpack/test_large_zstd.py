"""A large zstd payload is decompressed in one call, which must accept and refuse what the stream reader does."""

import random

import pytest

from debugaudit.parsers.binary.codecs import Codec, decompress, zstd_module
from debugaudit.parsers.errors import ReadError
from debugaudit.parsers.limits import Limits
from debugaudit.parsers.unpack.loader import Loader
from debugaudit.parsers.unpack.payload import ByteSource, Span

DATA = random.Random(1).randbytes(1000) * 400
FRAME = zstd_module().compress(DATA, options={zstd_module().CompressionParameter.checksum_flag: 1})


def outcome(read):
    try:
        return bytes(read())
    except ReadError as error:
        return type(error), str(error)


@pytest.mark.parametrize(
    ("packed", "declared", "limits", "is_sound"),
    [
        pytest.param(FRAME, len(DATA), Limits(), True, id="whole"),
        pytest.param(FRAME + bytes(7), len(DATA), Limits(), True, id="padded"),
        pytest.param(FRAME * 2, 2 * len(DATA), Limits(), True, id="two frames"),
        pytest.param(FRAME[:-4], len(DATA), Limits(), False, id="checksum cut off"),
        pytest.param(FRAME[:-4] + bytes(4), len(DATA), Limits(), False, id="wrong checksum"),
        pytest.param(FRAME, len(DATA) - 1, Limits(), False, id="longer than declared"),
        pytest.param(FRAME, len(DATA) + 1, Limits(), False, id="shorter than declared"),
        pytest.param(FRAME, len(DATA), Limits(unpacked=300_000), False, id="over the limit"),
    ],
)
def test_the_loader_agrees_with_the_stream_reader(tmp_path, packed, declared, limits, is_sound):
    (path := tmp_path / "packed").write_bytes(packed)
    source = ByteSource(str(path), (Span(0, len(packed), codec=Codec.ZSTD, unpacked=declared),))
    found = outcome(lambda: Loader(limits).load(source))
    assert found == outcome(lambda: decompress(Codec.ZSTD, memoryview(packed), declared, limits))
    assert isinstance(found, bytes) == is_sound
