"""Bytes that no table accounts for, and files that are not what their names promise."""

import random
import struct

import pytest

from debugaudit.parsers.errors import ProblemKind
from support import containers as build
from support import packages
from support.command import run, run_json
from support.elf_writer import Section, build_elf
from support.samples import sample, write

CUBIN = sample("twice.cubin").read_bytes()
NOISE = random.Random(0).randbytes(500)
FILES = (
    "twice.cubin",
    "bare.hsaco",
    "cl-line-tables.spv",
    "blend_O2.bc",
    "blend_none.ll",
    "bump.dxil",
    "cutile_line.tilebc",
)
IMAGES = {name.partition(".")[2]: sample(name).read_bytes() for name in FILES} | {
    "ptx": build.ptx("p"),
    "fatbin": build.ptx_fatbin("f"),
    "bundle": build.bundle({build.GFX90A_ID: build.ptx("f")}),
    "offload binary": build.offload_binary(build.ptx("f")),
}
WITH_AN_END = [name for name in IMAGES if name != "spv"]
TEXTS = ("ptx", "ll")
ARCHIVES = {
    "host": build_elf([Section(".nv_fatbin", build.ptx_fatbin("a"))]),
    "dll": build.coff({".nv_fatbin": build.ptx_fatbin("a")}, "dll"),
    "zip": build.zip_file({"a": build.ptx("a")}),
    "tar": build.tar({"a": build.ptx("a")}),
    "cpio": packages.cpio({"a": build.ptx("a")}),
    "kpack": packages.kpack({("a#0", "gfx90a"): build.ptx("a")}),
}


def levels(outcome):
    return [(image.format, image.level) for image in outcome.images]


@pytest.mark.parametrize("first", IMAGES)
@pytest.mark.parametrize("padding", [b"", bytes(40)], ids=["close", "padded"])
def test_whatever_follows_an_image_is_read(read, first, padding):
    followers = IMAGES | ARCHIVES | {"gzip": build.COMPRESSORS["gz"](CUBIN), "ar": build.ar({"k": CUBIN})}
    for name, second in followers.items():
        if not (first in TEXTS and name in TEXTS):  # which is one longer text
            expected = levels(read(IMAGES[first])) + levels(read(second))
            assert levels(read(IMAGES[first] + padding + second)) == expected, name


@pytest.mark.parametrize("first", WITH_AN_END)
def test_unknown_bytes_after_an_image_are_not_read_and_hide_nothing(read, first):
    outcome = read(IMAGES[first] + bytes(4) + NOISE + build.ptx_fatbin("last"))
    assert outcome.problems and outcome.kernels[-1] == "last"


def test_spirv_stores_no_size_so_zeros_after_it_may_be_lost_functions(read):
    assert read(IMAGES["spv"] + bytes(4096)).only_problem(ProblemKind.DAMAGED)


@pytest.mark.parametrize("first", WITH_AN_END)
def test_padding_after_an_image_is_nothing(read, first):
    assert levels(read(IMAGES[first] + bytes(4096))) == levels(read(IMAGES[first]))


@pytest.mark.parametrize("first", ARCHIVES)
def test_whatever_follows_a_program_or_an_archive_is_read(read, first):
    packed = build.zip_file({"k": CUBIN})
    for second in (CUBIN, NOISE + CUBIN, build.ptx_fatbin("twice"), build.zstd(CUBIN), build.tar({"k": CUBIN}), packed):
        assert sorted(read(ARCHIVES[first] + second).kernels) == ["a", "twice"], second[:8]
    assert read(ARCHIVES[first] + NOISE).sound_kernels() == ["a"]  # such as a signature


def test_a_zip_member_that_the_directory_omits(read):
    data = build.zip_file({"a": build.ptx("a"), "b": CUBIN})
    start, second = data.index(b"PK\1\2"), data.rindex(b"PK\1\2")
    outcome = read(data[:second] + b"PK\5\6" + struct.pack("<4xHHIIH", 1, 1, second - start, start, 0))
    assert outcome.kernels == ["a", "twice"]


def test_a_zip_that_was_updated_in_place_keeps_its_old_member_and_directory(read):
    old, new = (build.zip_file({"first": b"", "k": build.ptx(kernel)}) for kernel in ("old", "new"))
    member, directory, end = new.rindex(b"PK\3\4"), new.index(b"PK\1\2"), new.rindex(b"PK\5\6")
    rows = bytearray(new[directory:end])
    struct.pack_into("<I", rows, rows.rindex(b"PK\1\2") + 42, len(old))
    body = old + new[member:directory]
    outcome = read(body + rows + b"PK\5\6" + struct.pack("<4xHHIIH", 2, 2, len(rows), len(body), 0))
    assert outcome.sound_kernels() == ["old", "new"]


@pytest.mark.parametrize("name", ["twice.cubin", "full_O0.o"])
def test_zeroed_section_headers_are_damage(read, name):
    data = sample(name).read_bytes()
    start = data.rindex(b"\x7fELF")
    (table,), (count,) = struct.unpack_from("<Q", data, start + 40), struct.unpack_from("<H", data, start + 60)
    for first in (0, count // 2, count - 1):
        zeroed = bytearray(data)
        zeroed[start + table + 64 * first : start + table + 64 * count] = bytes(64 * (count - first))
        assert read(bytes(zeroed)).only_problem(ProblemKind.DAMAGED), first


LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"
MISNAMED = [
    ("libk.so", b"", "is empty"),
    ("libk.so.1.2", bytes(5000), "only zeros"),
    ("k.o", b"", "is empty"),
    ("K.DLL", bytes(10), "only zeros"),
    ("a.out", b"", "is empty"),
    ("k.tar", bytes(20_000), "only zeros"),
    ("k.cubin", NOISE, "unknown bytes"),
    ("k.tar.br", NOISE, "unknown bytes"),
    ("libk.so", LFS_POINTER, "Git LFS"),
    ("libk.so.gz", build.COMPRESSORS["gz"](b""), "is empty"),
    ("k.whl", b"<html><body>403 Forbidden</body></html>", "web page"),
    ("k.tar.gz", b"<!DOCTYPE html>\n<title>404</title>", "web page"),
    ("libk.so", b'<?xml version="1.0"?><Error>AccessDenied</Error>', "web page"),
    (
        "k.ptx",
        b"\nFatbin ptx code:\n================\narch = sm_80\n\n" + build.ptx()[:-4],
        "PTX after other text",
    ),
]
ORDINARY = {
    "__init__.py": b"",
    "py.typed": b"",
    "notes.cubin": b"Text is judged by its content.\n",
    "slurm-1.out": b"",
    ".so": b"",
    "weights.bin": bytes(5000),
    "noise.dat": NOISE,
    "mesh.obj": b"v 0 0 0\n",
    "libc.so": b"/* GNU ld script */\nGROUP ( libc.so.6 )\n",
    "Dockerfile.deb": b"FROM debian\n",
    "fragment.ptx": b"mov.u32 %r1, %tid.x;\n",
    "readme.txt": "The PTX starts with .version 8.0\n".encode("utf-16"),
    "module.so": b"\xcf\xfa\xed\xfe" + NOISE,
    "._libk.so": b"\0\5\x16\7" + NOISE,
    "empty.tar": build.tar({}),
    "empty.tar.gz": build.COMPRESSORS["gz"](build.tar({})),
    "empty.zip": build.zip_file({}),
    "log.gz": build.COMPRESSORS["gz"](b""),
    "notes.db": packages.sqlite({"a": "text"}),
}


@pytest.mark.parametrize(("name", "data", "reason"), MISNAMED, ids=[f"{name} {why}" for name, _, why in MISNAMED])
def test_a_file_that_is_named_like_a_binary_and_is_none(here, name, data, reason):
    write(here / "d" / name, data)
    write(here / "d/clean.ptx", build.ptx())
    write(here / "d.whl", build.zip_file({name: data, "clean.ptx": build.ptx()}))
    for path in ("d", "d.whl"):
        result = run(path, "--max", "none")
        assert result.status == 3 and name in result.out and reason in " ".join(result.out.split())
    named = run(f"d/{name}")
    assert named.status == 3 and reason in named.err


def test_ordinary_files_are_quiet(here):
    files = ORDINARY | {"clean.ptx": build.ptx()}
    for name, data in files.items():
        write(here / "d" / name, data)
    result = run_json("d", write(here / "d.whl", build.zip_file(files)), "--max", "none")
    assert (result.status, len(result.images), result.rules) == (0, 2, set())
