"""What the findings and docs/levels.md say of backtraces, llvm-symbolizer, nvdisasm and llvm-dwarfdump."""

import json
import re
import subprocess

import pytest

from debugaudit.parsers.model import Level, UnreachableReason
from debugaudit.parsers.unpack.kinds import Kind
from support.debuggers import Debugger
from support.faulty_dwarf import FAULTY, sound
from support.images import images_for_a_debugger, sample_images, view_of
from support.samples import sample, write


def with_lines(*kinds):
    images = images_for_a_debugger(*kinds)
    return [pytest.param(image.data, view_of(image.kind, image.data), id=image.name) for image in images]


def output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def addresses_with_a_line(view, debugger):
    """That of each function's last row with a line."""
    for function in view.functions():
        rows = {row.offset: row for row in view.rows(function) if row.is_statement}
        if (offsets := [offset for offset, row in rows.items() if row.line]) and not function.stale:
            yield function, debugger.functions[function.name].start + offsets[-1]


@pytest.mark.parametrize(("data", "view"), with_lines(Kind.CUBIN, Kind.AMDGCN))
def test_an_address_leads_to_a_line_unless_we_call_it_unreachable(data, view, tmp_path):
    debugger = Debugger(data, tmp_path)
    places = list(addresses_with_a_line(view, debugger))
    said = debugger.ask([f"info line *{address:#x}" for _, address in places])
    found = {function.name: "Line " in answer for (function, _), answer in zip(places, said, strict=True)}
    assert found == {function.name: function.unreachable is None for function, _ in places}


@pytest.mark.parametrize(("data", "view"), with_lines(Kind.AMDGCN))
def test_llvm_symbolizer_needs_a_unit_and_no_dwo(data, view, tmp_path):
    debugger = Debugger(data, tmp_path)
    places = list(addresses_with_a_line(view, debugger))
    said = output("llvm-symbolizer-22", "-e", debugger.path, "--output-style=JSON", *(hex(at) for _, at in places))
    found = [answer["Symbol"][0]["Line"] > 0 for answer in json.loads(said or "[]")]
    assert found == [function.unreachable is not UnreachableReason.NO_UNIT for function, _ in places]


@pytest.mark.parametrize("name", ["twins_lineinfo_first.cubin", "partly_ranged.cubin", "nv22-O0-gmlt.o"])
def test_nvdisasm_has_the_lines_that_cuda_gdb_lacks(name, tmp_path):
    (image,) = (image for image in sample_images(Kind.CUBIN) if image.name.startswith(f"{name}:"))
    listing = output("nvdisasm", "-g", "-c", write(tmp_path / "a.cubin", image.data))
    code = dict(re.findall(r"(?ms)^\.text\.(\S+):$(.*?)(?=^//-----|\Z)", listing))
    hidden = [function.name for function in view_of(image.kind, image.data).functions() if function.unreachable]
    assert hidden and all("//## File" in code[function] for function in hidden)


@pytest.mark.parametrize(("data", "view"), with_lines(Kind.AMDGCN))
def test_the_share_of_scope_is_that_of_llvm_dwarfdump(data, view, tmp_path):
    theirs = json.loads(output("llvm-dwarfdump-22", "--statistics", Debugger(data, tmp_path).path))
    ours = [view.scope_bytes(function) for function in view.functions() if function.level is Level.FULL]
    key = "sum_all_variables(#bytes in parent scope{})"
    assert sum(own.total for own in ours if own) == theirs[key.format("")]
    assert sum(own.located for own in ours if own) == theirs[key.format(" covered by DW_AT_location")]


def passes_verification(path):
    return not subprocess.run(["llvm-dwarfdump-22", "--verify", path], capture_output=True).returncode


@pytest.mark.parametrize("fault", [name for name, (kind, *_) in FAULTY.items() if kind == "dangling-reference"])
def test_llvm_dwarfdump_refuses_each_dangling_reference(fault, tmp_path):
    assert passes_verification(write(tmp_path / "sound", sound()))
    assert not passes_verification(write(tmp_path / "faulty", FAULTY[fault][2]))


def test_gdb_loses_the_lines_of_a_missing_dwo(tmp_path):
    (image,) = (image for image in sample_images(Kind.AMDGCN) if image.name.startswith("split_present.o:"))
    assert Debugger(image.data, tmp_path).breakpoints(["a.hip:12"]) == {"a.hip:12": []}
    for dwo in sample("split_present.o").parent.glob("*.dwo"):
        write(tmp_path / dwo.name, dwo)
    assert Debugger(image.data, tmp_path).breakpoints(["a.hip:12"])["a.hip:12"]
