"""Tile IR. Lines and paths are those that `tileirdisasm -g` shows."""

import pytest

from debugaudit.parsers.model import EmbeddedText
from debugaudit.parsers.unpack.kinds import Kind
from support.command import run, run_json
from support.damage import patched
from support.images import kernels, read_bytes, refusal, view_of
from support.samples import sample, write

BYTECODE = sample("tile.tilebc").read_bytes()
MINOR_VERSION = 9


def test_lines_are_those_of_the_innermost_code():
    view = view_of(Kind.TILE_IR, BYTECODE)
    lines = {
        function.name: {row.line for row in view.rows(function) if row.file == "/src/tile/work/kernels.cu"}
        for function in view.functions()
    }
    assert lines == {"_Z5scalePfS_": {5, 9, 10, 11}, "_Z5shiftPf": {14, 15}, "_Z5clearPi": {19, 20}}
    assert "/src/tile/work" in view.facts().absolute_paths
    assert not list(view.defects())


def test_a_padded_section_of_functions():
    """nvcc fills it up to a multiple of 8 bytes."""
    assert kernels(read_bytes(Kind.TILE_IR, sample("tile_one.tilebc").read_bytes())) == {"_Z4bumpPf": "line-tables"}


def test_a_later_version_is_unknown():
    assert refusal(read_bytes(Kind.TILE_IR, patched(BYTECODE, MINOR_VERSION, b"\x09"))).startswith(
        "opaque: Tile IR version 13.9"
    )


def test_a_cubin_carries_the_text():
    """The sizes are from readelf -S. Every cubin has .debug_frame, so that is not counted."""
    listed_twice_at_one_offset = 0xB1A + 0x1AC7 + 0x14  # the two texts and .debug_str
    line_tables, merc_line_tables, relocations = 0x10A + 0x154 + 0x15D, 0x138 + 0x1F2 + 0x18E, 6 * 0x30
    image = read_bytes(Kind.CUBIN, sample("cutile_line.cubin").read_bytes())
    assert EmbeddedText.TILE_IR_TEXT in image.embedded_text
    assert image.debug_bytes == listed_twice_at_one_offset + line_tables + merc_line_tables + relocations


@pytest.mark.parametrize("name", ["tile_none.fatbin", "tile_lineinfo.fatbin", "tile_G.fatbin"])
def test_lines_that_nobody_asked_for_are_no_mixed_build(name):
    assert "mixed-images" not in run_json(sample(name)).rules
    assert ("tileiras drops them" in run(sample(name)).out) == (name == "tile_none.fatbin")


def test_extract_unpacks_it(tmp_path):
    assert run("extract", sample("tile_none.fatbin"), "-o", tmp_path).status == 0
    (path,) = tmp_path.glob("*.tilebc")
    assert kernels(read_bytes(Kind.TILE_IR, path.read_bytes())) == kernels(read_bytes(Kind.TILE_IR, BYTECODE))


def test_it_is_found_among_other_data(tmp_path):
    result = run_json(
        write(tmp_path / "kernels.pak", b"\0\1\x7fTileIR\0" * 9 + BYTECODE + b"\xff" * 99), "--max", "none"
    )
    assert (result.status, [image["format"] for image in result.images]) == (1, ["tile-ir"])
