"""DirectX shaders. Lines and variables are those that llvm-dis-15 shows in the part ILDB."""

from debugaudit.parsers.model import Companion, Embedded
from debugaudit.parsers.unpack.kinds import Kind
from support.command import run, run_json
from support.images import read_bytes, refusal, view_of
from support.samples import sample, write


def read(name):
    return read_bytes(Kind.DXIL, sample(name).read_bytes())


def test_lines_and_source_text():
    view = view_of(Kind.DXIL, sample("bump_embedded.dxil").read_bytes())
    (kernel,) = view.functions()
    assert {row.line for row in view.rows(kernel)} == {3, 6, 7, 8, 9}
    assert view.facts().embedded_text == (Embedded.SOURCE_TEXT,)
    assert read("bump.dxil").embedded_text == ()


def test_only_the_options_tell_whether_it_is_optimised():
    assert [read(f"bump{name}.dxil").optimized for name in ("_Od", "_embedded", "")] == [False, True, None]


def test_the_pdb_is_named_where_the_debug_info_was_split_off():
    assert read("bump_split.dxil").companion == Companion("bump.pdb")
    assert read("bump_embedded.dxil").companion is read("bump.dxil").companion is None
    assert "bump.pdb" in run(sample("bump_split.dxil"), "--require", "lines").out


def test_shader_model_5_is_unknown():
    old = sample("bump.dxil").read_bytes().replace(b"DXIL", b"SHEX")
    assert refusal(read_bytes(Kind.DXIL, old)).startswith("opaque: it is bytecode of shader model 5")


def test_a_shader_is_found_among_other_data(tmp_path):
    data = b"\0\1DXBC and other data" * 9 + sample("bump_embedded.dxil").read_bytes() + b"\xff" * 99
    result = run_json(write(tmp_path / "assets.pak", data), "--max", "none")
    assert (result.status, [image["level"] for image in result.images]) == (1, ["full"])
