"""Inputs that unpack to far more than they weigh."""

import bz2
import json
import lzma
import struct
import subprocess
import sys
import zlib

import pytest

from debugaudit.parsers.errors import ProblemKind
from debugaudit.parsers.limits import MIB, Limits
from support import containers as build
from support.containers import compressed_bundle, fatbin, fatbin_entry, ptx, raw_zip
from support.elf_writer import EM_CUDA, SHF_COMPRESSED, SHF_EXECINSTR, STT_FUNC, Section, Symbol, build_elf
from support.samples import ROOT

GIB = 1 << 30
HUGE = 16 * GIB
PIECE = 16 * MIB
FILL = b"x"  # text, in which nothing is searched for

CAPPED_READ = """
import json, pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
sys.path.insert(0, sys.argv[1])
from debugaudit.parsers.limits import Limits
from support.reading import read_file
limits = Limits(json.loads(sys.argv[2]))
results = [read_file(pathlib.Path(path), limits).images for path in sys.argv[3:]]
print(json.dumps([[found.image.problem[:2] for found in images] for images in results]))
"""


@pytest.fixture
def read_capped(tmp_path):
    """For each input, the problem of each image, as a process with 1 GB of address space finds them."""
    if sys.platform != "linux":
        pytest.skip("only Linux enforces RLIMIT_AS")

    def read(inputs, unpacked=None):
        for name, data in inputs.items():
            (tmp_path / name).write_bytes(data)
        command = [sys.executable, "-c", CAPPED_READ, ROOT / "tests", json.dumps(unpacked)]
        command += [tmp_path / name for name in inputs]
        return dict(zip(inputs, json.loads(subprocess.check_output(command)), strict=True))

    return read


def zstd_bomb(size=HUGE):
    """One frame of run-length blocks (RFC 8878), with no content size."""
    block, last = ((128 << 10 << 3 | 2 | is_last).to_bytes(3, "little") + FILL for is_last in (0, 1))
    return b"\x28\xb5\x2f\xfd\0\x38" + block * (size // (128 << 10) - 1) + last


def deflate_bomb():
    """After a full flush, deflate blocks can be repeated."""
    packer = zlib.compressobj(9, wbits=-15)
    return (packer.compress(FILL * PIECE) + packer.flush(zlib.Z_FULL_FLUSH)) * (HUGE // PIECE) + b"\3\0"


def gzip_bomb():
    return b"\x1f\x8b\x08" + bytes(7) + deflate_bomb() + bytes(8)


def bz2_bomb():
    return bz2.compress(FILL * PIECE) * (HUGE // PIECE)


def xz_bomb():
    return lzma.compress(FILL * PIECE, preset=0, check=lzma.CHECK_NONE) * (HUGE // PIECE)


def declaring(size):
    """Every container and codec that declares a size. LZ4 and LZMA get less to unpack: they cannot be repeated."""
    deflated, zstd = deflate_bomb(), zstd_bomb()
    alone = lzma.compress(FILL * PIECE, lzma.FORMAT_ALONE, preset=0)
    methods = {8: deflated, 12: bz2_bomb(), 14: b"\x09\x14\x05\0" + alone[:5] + alone[13:], 93: zstd, 95: xz_bomb()}
    inputs = {f"zip-{method}": raw_zip({b"x": (method, 2, packed, size, 0)}) for method, packed in methods.items()}
    lz4 = b"\x1fx\1\0" + b"\xff" * (4 * MIB) + b"\0\x50xxxxx"
    for codec, packed in {"lz4": lz4, "zstd": zstd}.items():
        for kind in (build.FATBIN_PTX, build.FATBIN_CUBIN):
            inputs[f"fatbin-{codec}-{kind}"] = fatbin(fatbin_entry(packed, kind, codec=codec, unpacked=size))
    inputs["fatbin-group"] = fatbin(build.fatbin_group(ptx(), packed=zstd, unpacked=size))
    for version in (1, 2, 3):
        declared = size if version == 3 else min(size, 0xFFFFFFFF)
        for method, packed in enumerate((b"\x78\xda" + deflated + bytes(4), zstd)):
            inputs[f"bundle-{version}-{method}"] = compressed_bundle(packed, version, method, declared)
    return inputs


def test_a_header_that_admits_16_gb(read_capped):
    for name, ((trouble, reason),) in read_capped(declaring(HUGE)).items():
        assert trouble == ProblemKind.LIMIT and "raise it with --max-unpacked" in reason, (name, reason)


def test_a_header_that_declares_little_is_held_to_it(read_capped):
    for name, ((trouble, reason),) in read_capped(declaring(MIB)).items():
        assert trouble == ProblemKind.DAMAGED and ("found more" in reason or "LZ4 block" in reason), (name, reason)


@pytest.mark.parametrize("bomb", [gzip_bomb, bz2_bomb, xz_bomb, zstd_bomb], ids=lambda bomb: bomb.__name__)
def test_a_stream_that_declares_nothing(read_capped, bomb):
    limit = None if bomb is zstd_bomb else 64 * MIB  # the slower codecs need seconds to reach the default
    ((trouble, reason),) = read_capped({"bomb": bomb()}, limit)["bomb"]
    assert trouble == ProblemKind.LIMIT and "raise it with --max-unpacked" in reason


def test_a_payload_within_the_limit_and_beyond_the_memory(read_capped):
    ((trouble, reason),) = read_capped({"large": zstd_bomb(GIB)})["large"]
    assert trouble == ProblemKind.LIMIT and "--max-unpacked" in reason


def nested(pack, depth):
    data = ptx("a")
    for _ in range(depth):
        data = pack(data)
    return data


def test_2000_nested_archives(read_capped):
    packers = {
        "ar": lambda data: build.ar({"x": data}),
        "zip": lambda data: build.zip_file({"x": data}, 0),
        "zst": build.zstd,
        "offload": build.offload_binary,
    }
    inputs = {name: nested(pack, 2000) for name, pack in packers.items()}
    header = bytearray(build.tar({"x": b""})[:512])
    headers = []
    for depth in range(2000):
        header[124:136], header[148:156] = b"%011o\0" % (1024 * depth), b" " * 8
        header[148:155] = b"%06o\0" % sum(header)
        headers.append(bytes(header))
    inputs["tar"] = b"".join(reversed(headers)) + bytes(512 * 2000)
    for name, ((trouble, reason),) in read_capped(inputs).items():
        assert trouble == ProblemKind.LIMIT and "raise it with --max-depth" in reason, (name, reason)


def test_each_limit_can_be_raised(read):
    deep, wide = nested(lambda data: build.ar({"x": data}), 40), build.ar({str(n): ptx("a") for n in range(20)})
    for data, flag, low, high in (
        (deep, "--max-depth", Limits(), Limits(depth=40)),
        (wide, "--max-entries", Limits(entries=19), Limits(entries=20)),
        (build.zstd(ptx("a")), "--max-unpacked", Limits(len(ptx("a")) - 1), Limits(len(ptx("a")))),
    ):
        assert flag in read(data, low).only_problem(ProblemKind.LIMIT)
        assert "a" in read(data, high).sound_kernels()


def test_a_refused_entry_hides_no_neighbour(read):
    outcome = read(fatbin(fatbin_entry(zstd_bomb(), codec="zstd", unpacked=HUGE), fatbin_entry(ptx("a"))))
    assert "--max-unpacked" in outcome.only_problem(ProblemKind.LIMIT)
    assert outcome.kernels == ["a"]


@pytest.fixture
def small_default(monkeypatch):
    """One payload may unpack to 1 MB, and a small input to 4 MB in all."""
    monkeypatch.setattr("debugaudit.parsers.limits.DEFAULT_UNPACKED", MIB)


MEGABYTE = zstd_bomb(MIB)
INNER_BOMB = build.padded(fatbin(fatbin_entry(MEGABYTE, codec="zstd", unpacked=MIB)), 256 << 10)
PIECES = {
    "entries": fatbin(fatbin_entry(MEGABYTE, codec="zstd", unpacked=MIB) * 8),
    "groups": fatbin(build.fatbin_group(ptx(), ptx(), packed=MEGABYTE, unpacked=MIB) * 8),
    "inside-cubin-entries": fatbin(fatbin_entry(INNER_BOMB, build.FATBIN_CUBIN, codec="zstd") * 8),
    "streams": build.ar({str(n): MEGABYTE for n in range(8)}),
    "streams-that-fail-late": build.ar({str(n): zstd_bomb(MIB - (128 << 10))[:-4] + b"\7\0\0" for n in range(8)}),
    "empty-streams": struct.pack("<II", 0x184D2A50, 0) * 1000,
}


@pytest.mark.parametrize("name", PIECES)
def test_many_pieces_each_within_the_limit(read, small_default, name):
    trouble, reason, _ = read(PIECES[name]).problems[-1]
    assert trouble is ProblemKind.LIMIT and "together" in reason and "--max-unpacked" in reason


def test_many_images_with_a_compressed_section(read, small_default):
    section = Section(".debug_line", struct.pack("<I4xQQ", 2, MIB, 1) + MEGABYTE, flags=SHF_COMPRESSED)
    kernel = Symbol("k", ".text", 0, 4, STT_FUNC, other=0x10)
    image = build_elf([Section(".text", bytes(4), flags=SHF_EXECINSTR), section], [kernel], machine=EM_CUDA)
    outcome = read(build.ar({**{str(n): image for n in range(8)}, "last": ptx("a")}))
    assert ["together" in reason for _, reason, _ in outcome.problems] == [False] * 2 + [True] * 6
    assert outcome.kernels[-1] == "a"


def test_the_images_of_a_group_count_once(read, small_default):
    images = [ptx(f"k{n}").ljust(100_000) for n in range(8)]
    assert len(read(fatbin(build.fatbin_group(*images))).sound_kernels()) == 8


def test_padding_that_was_itself_unpacked_buys_no_allowance(read, small_default):
    inner = build.zstd(bytes(MIB + MIB // 4)).ljust(MIB // 2, b"\0")
    assert read(inner).images == []
    assert f"{MIB:,} bytes" in read(build.zstd(inner)).only_problem(ProblemKind.LIMIT)


@pytest.mark.parametrize(
    "wrap", [bytes, lambda run: build_elf([Section(".hip_fatbin", run)])], ids=["bare", "in a host"]
)
def test_the_reading_stops_after_a_thousand_damaged_parts(read, wrap):
    broken = fatbin(fatbin_entry(b"\0 no image"))
    few, many = (read(wrap(broken * count)).problems for count in (1000, 5000))
    assert [problem.kind for problem in few] == [ProblemKind.DAMAGED] * 1000
    assert len(many) == 1002 and "more than 1,000 parts" in many[-1].reason
    assert len(read(wrap(broken * 1500), Limits(entries=2_000_000)).problems) == 1500


def test_a_library_may_hold_any_number_of_private_images(read):
    outcome = read(fatbin(fatbin_entry(b"private", build.FATBIN_LTO) * 1500))
    assert [problem.kind for problem in outcome.problems] == [ProblemKind.OPAQUE] * 1500


def test_two_layers_of_compression_have_a_lower_bound(read):
    once = build.zip_file({str(n): bytes(PIECE) for n in range(5)})
    assert read(once).images == []
    assert "compressed twice" in read(build.zstd(once)).only_problem(ProblemKind.LIMIT)
    assert read(build.zstd(once), Limits(unpacked=GIB)).images == []
