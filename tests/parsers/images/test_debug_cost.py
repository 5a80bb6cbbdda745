"""The size of debug data as stored, against what cutting it out with pyelftools and compressing again saves."""

import gzip
import io
import lzma
import random
import re
import struct
import zlib

import pytest
from elftools.elf.elffile import ELFFile

from debugaudit.parsers.binary.codecs import zstd_module
from support.command import run, run_json
from support.containers import tar, zip_file
from support.samples import sample, write

IMAGES = ["math_G.cubin", "lineinfo_sm90a.cubin", "G_nop.cubin"]


def content(name):
    return sample(name).read_bytes()


def debug_sections(image):
    sections = ELFFile(io.BytesIO(image)).iter_sections()
    return [s for s in sections if "debug_" in s.name and not s.name.endswith("debug_frame")]


def without_debug_data(image):
    kept, start = [], 0
    for offset, size in sorted((s["sh_offset"], s["sh_size"]) for s in debug_sections(image)):
        kept.append(image[start:offset])
        start = max(start, offset + size)
    return b"".join(kept) + image[start:]


@pytest.mark.parametrize("name", IMAGES)
@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, zstd_module().compress])
def test_an_image_that_is_compressed_by_itself(tmp_path, name, compress):
    image = content(name)
    saving = len(compress(image)) - len(compress(without_debug_data(image)))
    report = run_json(write(tmp_path / "k", compress(image))).json
    assert report["stored_debug_bytes"] == pytest.approx(saving, rel=0.25)


def test_an_image_beside_data_that_does_not_shrink(tmp_path):
    image = content("math_G.cubin")
    wheel = write(tmp_path / "p.whl", zip_file({"k.bin": random.Random(1).randbytes(40 * len(image)) + image}))
    saving = len(zlib.compress(image)) - len(zlib.compress(without_debug_data(image)))
    assert run_json(wheel).json["stored_debug_bytes"] == pytest.approx(saving, rel=0.25)


@pytest.mark.parametrize("output_format", ["table", "markdown", "html"])
def test_no_stored_size_is_shown_for_images_that_share_a_stream_of_xz(tmp_path, output_format):
    package = write(tmp_path / "p.txz", lzma.compress(tar(dict.fromkeys("abc", content("math_G.cubin")))))
    out = run(package, "--verbose", "--format", output_format).out
    assert " unpacked" in out
    assert not re.search("as stored|Stored", out)
    assert run_json(package).json["stored_is_rough"]


def test_the_parts_are_the_sections_of_each_kind(tmp_path):
    image = content("math_G.cubin")
    report = run_json(write(tmp_path / "k", image)).json
    parts, sections = report["debug_parts"], debug_sections(image)
    assert parts == report["files"][0]["images"][0]["debug_parts"]
    assert sum(parts.values()) == report["debug_bytes"]
    for part, name in {"PTX text": "ptx_txt", "line tables": "debug_line", "register maps": "info_reg"}.items():
        assert parts[part] == sum(section["sh_size"] for section in sections if name in section.name)


@pytest.mark.parametrize("flags", [["--verbose"], ["--format", "html"]])
def test_the_parts_are_shown(tmp_path, flags):
    path = write(tmp_path / "k", content("math_G.cubin"))
    assert re.search(r"Debug data by kind, unpacked: (?s:.*)PTX\s+text", run(path, *flags).out)
    assert "by kind" not in run(path).out


def test_bytes_with_two_section_headers_count_once(tmp_path):
    image = bytearray(content("math_G.cubin"))
    file = ELFFile(io.BytesIO(bytes(image)))
    maps, text = (next(s for s in debug_sections(image) if name in s.name) for name in ("info_reg_sass", "ptx_txt"))
    before = run_json(write(tmp_path / "before", bytes(image))).json["debug_bytes"]
    header = file["e_shoff"] + file["e_shentsize"] * file.get_section_index(maps.name)
    struct.pack_into("<QQ", image, header + 24, text["sh_offset"], text["sh_size"])
    assert run_json(write(tmp_path / "after", bytes(image))).json["debug_bytes"] == before - maps["sh_size"]
