"""DirectX shaders. Lines and variables are those that llvm-dis-15 shows in the part ILDB."""

import struct

import pytest

from debugaudit.parsers.model import EmbeddedText, SeparateDebugFile
from debugaudit.parsers.unpack.kinds import Kind
from support.command import run, run_json
from support.images import read_bytes, view_of
from support.samples import sample, write


def read(name):
    return read_bytes(Kind.DXIL, sample(name).read_bytes())


def test_lines_and_source_text():
    view = view_of(Kind.DXIL, sample("bump_embedded.dxil").read_bytes())
    (kernel,) = view.functions()
    assert {row.line for row in view.rows(kernel)} == {3, 6, 7, 8, 9}
    assert view.facts().embedded_text == (EmbeddedText.SOURCE_TEXT,)
    assert read("bump.dxil").embedded_text == ()


def test_only_the_options_tell_whether_it_is_optimised():
    assert [read(f"bump{name}.dxil").optimized for name in ("_Od", "_embedded", "")] == [False, True, None]


def test_the_pdb_is_named_where_the_debug_info_was_split_off():
    assert read("bump_split.dxil").companion == SeparateDebugFile("bump.pdb")
    assert read("bump_embedded.dxil").companion is read("bump.dxil").companion is None
    assert "bump.pdb" in run(sample("bump_split.dxil"), "--require", "lines").out


def shader_model_5(**more):
    parts = {"ISGN": struct.pack("<2I", 0, 8), "SHEX": struct.pack("<3I", 0x50050, 3, 0x100003E), **more}
    start, offsets, body = 32 + 4 * len(parts), b"", b""
    for name, content in parts.items():
        offsets += struct.pack("<I", start + len(body))
        body += name.encode() + struct.pack("<I", len(content)) + content
    return b"DXBC" + bytes(range(16)) + struct.pack("<3I", 1, start + len(body), len(parts)) + offsets + body


def test_shader_model_5_without_a_debug_part_is_none(tmp_path):
    path = write(tmp_path / "s.cso", shader_model_5())
    result = run_json(path, "--max", "none")
    assert (result.status, [(image["arch"], image["level"]) for image in result.images]) == (0, [("cs_5_0", "none")])
    assert run(path, "--require", "lines").status == 1


@pytest.mark.parametrize("part", ["SDBG", "SPDB"])
def test_shader_model_5_with_a_debug_part_passes_no_ceiling(tmp_path, part):
    result = run(write(tmp_path / "s.cso", shader_model_5(**{part: bytes(64)})), "--max", "none")
    assert result.status == 3 and "/Qstrip_debug" in result.out


def test_a_shader_is_found_among_other_data(tmp_path):
    data = b"\0\1DXBC and other data" * 9 + sample("bump_embedded.dxil").read_bytes() + b"\xff" * 99
    result = run_json(write(tmp_path / "assets.pak", data), "--max", "none")
    assert (result.status, [image["level"] for image in result.images]) == (1, ["full"])
