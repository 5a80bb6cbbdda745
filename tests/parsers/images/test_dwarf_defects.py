"""Faults that make a debugger reject or misread an image. tests/debuggers gives the same images to other tools."""

import pytest

from debugaudit.parsers.unpack.kinds import Kind
from support.command import run_json
from support.faulty_dwarf import FAULTY, sound
from support.images import sample_images, view_of
from support.samples import write


@pytest.mark.parametrize("fault", FAULTY)
def test_a_fault_is_named(fault, tmp_path):
    kind, words, data = FAULTY[fault]
    path = write(tmp_path / "image", data)
    result = run_json(path, "--deep", "--fail-on", "invalid-debug-metadata")
    assert result.status == 1
    assert [defect["kind"] for defect in result.images[0]["defects"]] == [kind]
    assert words in result.finding("invalid-debug-metadata")["seen"][0]
    assert run_json(path, "--fail-on", "invalid-debug-metadata").status == 1


def test_the_image_without_its_fault_has_none():
    assert list(view_of(Kind.AMDGCN, sound()).defects()) == []


def test_only_two_samples_have_a_fault():
    images = sample_images(Kind.CUBIN, Kind.AMDGCN, Kind.CPU_ELF, Kind.ZEBIN)
    found = {(name, defect.kind) for name, kind, data in images for defect in view_of(kind, data).defects()}
    assert found == {("chain_wrong_context.cubin:", "lost-calls"), ("gcc-acc-gcn-g:.data+0x20", "parent-without-code")}
