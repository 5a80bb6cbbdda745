"""Device code in streams with unusual headers or checksums, stored as text, or in a section named like a table."""

import gzip
import io
import lzma
import marshal
import pickle
import random
import struct
import zipfile
import zlib

import cramjam
import pytest

from support import containers as build
from support.command import run
from support.elf_writer import SHF_ALLOC, SHF_EXECINSTR, Section, build_elf
from support.embedding import HEADER
from support.samples import sample, write

CUBIN = sample("twice.cubin").read_bytes()
PTX = build.ptx("k", lines=True)
NOISE = random.Random(0).randbytes(5000)
SHT_STRTAB, SHT_RELA, SHF_COMPRESSED = 3, 4, 0x800


def deflated(data, window_bits, level=6, strategy=zlib.Z_DEFAULT_STRATEGY):
    compressor = zlib.compressobj(level, zlib.DEFLATED, window_bits, 8, strategy)
    return compressor.compress(data) + compressor.flush()


def lzma_alone(data, has_size=False, **properties):
    stream = lzma.compress(data, lzma.FORMAT_ALONE, filters=[{"id": lzma.FILTER_LZMA1, **properties}])
    return stream[:5] + struct.pack("<Q", len(data)) + stream[13:] if has_size else stream


def lzma_zip(data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("inner", data)
    return file.getvalue()


def unfinished(data):
    compressor = zlib.compressobj()
    return compressor.compress(data) + compressor.flush(zlib.Z_SYNC_FLUSH)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0xFF]) + data[at:][1:]


ENCODINGS = {
    **{f"zlib {bits}": lambda data, bits=bits: deflated(data, bits, bits - 6) for bits in range(9, 15)},
    "zlib 8": lambda data: b"\x08\x1d" + deflated(data, 9, strategy=zlib.Z_RLE)[2:],
    "zlib 12, level 6": lambda data: deflated(data, 12),
    "zlib 12, fixed codes": lambda data: deflated(data, 12, strategy=zlib.Z_FIXED),
    "lzma lp=2": lambda data: lzma_alone(data, lc=0, lp=2, pb=0),
    "lzma 12 kB": lambda data: lzma_alone(data, dict_size=3 << 12),
    "lzma with a size": lambda data: lzma_alone(data + bytes(256), has_size=True, lc=4, pb=0),
    "lzma after zeros": lambda data: lzma_alone(bytes(256) + data, has_size=True, lc=1),
    "lzma zip": lzma_zip,
    "snappy": lambda data: bytes(cramjam.snappy.compress(data)),
    "gzip, wrong checksum": lambda data: flipped(gzip.compress(data), -8),
    "gzip, wrong size": lambda data: flipped(gzip.compress(data), -1),
    "gzip, no checksum": lambda data: gzip.compress(data)[:-8],
    "long gzip, wrong checksum": lambda data: flipped(gzip.compress(random.Random(1).randbytes(400_000) + data), -8),
    "zlib, wrong checksum": lambda data: flipped(zlib.compress(data), -1),
    "zlib, no checksum": lambda data: deflated(data, 13)[:-4],
    "zlib, unfinished": unfinished,
    "xz, wrong checksum": lambda data: flipped(lzma.compress(data), -28),
    **{f"pickle {n}": lambda data, n=n: pickle.dumps({"n": b"first", "k": [data]}, n) for n in range(3)},
}


def in_section(data, name=".rodata", **fields):
    return build_elf([Section(name, data, **fields)])


@pytest.mark.parametrize("after", [b"", bytes(64), NOISE], ids=len)
@pytest.mark.parametrize("image", [CUBIN, PTX], ids=["cubin", "ptx"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_encoded_image_is_found_in_host_data(read, encoding, image, after):
    expected = read(image).sound_kernels()
    encoded = ENCODINGS[encoding](image)
    is_seen_twice = (
        "checksum" in encoding and image in encoded
    )  # A damaged stream's bytes are also searched as they lie.
    assert read(in_section(NOISE + encoded + after)).sound_kernels() == expected * (1 + is_seen_twice) != []


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_other_data_in_these_encodings_is_quiet_and_hides_nothing(read, encoding):
    encoded = ENCODINGS[encoding](b"help text " * 99 + NOISE)
    assert read(in_section(encoded + PTX + encoded[:200] + NOISE)).sound_kernels() == ["k"]


@pytest.mark.parametrize("offset", range(4080, 4100, 3))
@pytest.mark.parametrize("encoding", ["zlib 9", "lzma lp=2", "lzma with a size"])
def test_a_header_across_two_search_windows(read, encoding, offset):
    assert read(in_section(NOISE[:offset] + ENCODINGS[encoding](PTX))).sound_kernels() == ["k"]


def test_a_stream_among_instructions_that_look_like_its_header(read):
    code = b"\x48\x89\xe5\x48\x89\x7d\xf8\x48\xc7\xc0\1\0\0\0" * 20_000
    host = in_section(code + deflated(CUBIN, 12) + code, ".text", flags=SHF_ALLOC | SHF_EXECINSTR)
    assert read(host).sound_kernels() == read(CUBIN).kernels


def test_tables_that_repeat_a_zlib_header_are_quiet(read):
    tables = (b"\x38\x8d" + bytes([third, 0x33]) for third in range(2, 256, 8))
    assert read(in_section(b"".join(entry * 5000 for entry in tables) + PTX)).sound_kernels() == ["k"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("after", [b"", b"\0\0", NOISE], ids=len)
def test_ptx_in_utf_16(read, encoding, after):
    text = (PTX + build.ptx("b")).decode().encode(encoding)
    assert read(in_section(b"\1" + text + after + CUBIN)).sound_kernels() == ["k", "b", *read(CUBIN).kernels]


@pytest.mark.parametrize("place", [bytes, in_section], ids=["file", "host"])
@pytest.mark.parametrize("value", [CUBIN, PTX, PTX.decode()], ids=["cubin", "bytes", "text"])
@pytest.mark.parametrize("protocol", range(3))
def test_a_pickle_of_an_old_protocol(read, protocol, value, place):
    outcome = read(place(pickle.dumps({"kernel": value}, protocol)))
    assert outcome.sound_kernels() == read(CUBIN if value is CUBIN else PTX).kernels


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        *((name, {}) for name in (".debug_info", ".zdebug_x", ".llvmbc", ".eh_frame", ".gnu.hash2", ".gnu.lto_x")),
        (".rela.x", {"type": SHT_RELA, "link": 1}),
        (".strings", {"type": SHT_STRTAB}),
    ],
)
def test_a_section_is_not_skipped_for_its_name(read, name, fields):
    assert read(in_section(CUBIN, name, **fields)).sound_kernels() == read(CUBIN).kernels


@pytest.mark.parametrize("data", [PTX + NOISE * 400, NOISE * 400 + PTX], ids=["start", "end"])
def test_an_image_at_either_end_of_large_debug_data(read, data):
    assert read(in_section(data, ".debug_info")).sound_kernels() == ["k"]
    assert read(build.coff({".debug$S": data})).sound_kernels() == ["k"]


def test_an_image_in_a_compressed_debug_section(read):
    data = struct.pack("<IIQQ", 1, 0, len(PTX), 1) + zlib.compress(PTX)
    assert read(in_section(data, ".debug_info", flags=SHF_COMPRESSED)).sound_kernels() == ["k"]


def test_images_in_the_constants_of_host_ir_text(read):
    def string(data):
        text = "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}" for byte in data)
        return f'[{len(data)} x i8] c"{text}"'

    shader = sample("cl-line-tables.spv").read_bytes()
    words = ", ".join(f"i32 {word}" for (word,) in struct.iter_unpack("<i", shader))
    constants = [string(PTX), string(b"help " * 99), string(gzip.compress(CUBIN)), f"[0 x i32] [{words}]"]
    text = 'target triple = "x86_64-pc-linux-gnu"\n' + "".join(
        f"@c{n} = constant {c}\n" for n, c in enumerate(constants)
    )
    outcome = read(text.encode())
    assert outcome.sound_kernels() == ["k", *read(CUBIN).kernels, *read(shader).kernels]
    assert outcome.places[0] == ("line 2:+0x0",)


PYC_HEADER = b"\xa7\r\r\n" + bytes(12)


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b"KERNELS v1\n" + PTX, 1),
        (b"# kernels\n" + PTX + b"END\n", 1),
        (gzip.compress(b"KERNELS v1\n" + PTX), 1),
        (HEADER + deflated(PTX, 12), 1),
        (PYC_HEADER + marshal.dumps((PTX.decode(), None)), 1),
        (PYC_HEADER + marshal.dumps((".version 8.0\n.target sm_80\n{functions}", None)), 0),
        (b"For example::\n\n" + b"".join(b"    " + line for line in PTX.splitlines(True)) + b"\nThat is all.\n", 0),
        (b"<pre>\n" + PTX + b"</pre>\n", 0),
    ],
    ids=["header", "trailer", "stream", "zlib", "pyc", "template", "indented", "web page"],
)
def test_ptx_inside_another_member_of_a_package(here, data, status):
    wheel = write(here / "a.whl", build.zip_file({"k.bin": data, "clean.ptx": build.ptx()}))
    assert run(wheel, "--max", "none").status == status
