"""Our bitstream reader and LLVM's on the same sample images."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from debugaudit.parsers.context import ReadContext
from debugaudit.parsers.images import bitcode
from debugaudit.parsers.limits import Limits
from debugaudit.parsers.model import ReadOptions
from debugaudit.parsers.unpack.kinds import Kind
from debugaudit.parsers.unpack.payload import EntryLabel
from support.images import kernels, levels, read_bytes, sample_images

LEVELS = {
    "NoDebug": "none",
    "DebugDirectivesOnly": "line-directives",
    "LineTablesOnly": "line-tables",
    "FullDebug": "full",
}


class Assembly:
    def __init__(self, text):
        self.triple = re.search(r'^target triple = "(.*)"', text, re.M)[1]
        self.nodes = dict(re.findall(r"^!(\d+) = (.*)", text, re.M))
        found = re.finditer(r'^define [^@\n]*@"?([^"(]+)"?\(.*\n(?s:.*?)^}', text, re.M)
        self.functions = {match[1]: match[0] for match in found}
        assert len(self.functions) == text.count("\ndefine ")

    def header(self, name):
        return self.functions[name].partition("\n")[0]

    def field(self, node, name):
        return re.search(rf"\b{name}: !?(\w+)", self.nodes[node])[1]

    def level(self, name):
        subprogram = re.search(r"!dbg !(\d+)", self.header(name))
        if not subprogram or not self.lines(name, r"!dbg !(\d+)"):
            return "none"
        return LEVELS[self.field(self.field(subprogram[1], "unit"), "emissionKind")]

    def lines(self, name, reference):
        nodes = re.findall(reference, self.functions[name].partition("\n")[2])
        return {int(self.field(node, "line")) for node in nodes} - {0}


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bitcode")
    images = {folder / f"{number}.bc": image for number, image in enumerate(sample_images(Kind.BITCODE))}
    for path, image in images.items():
        path.write_bytes(image.data)
    subprocess.run([sys.executable, Path(__file__).with_name("llvmlite_child.py"), *images], check=True)
    texts = ((image, path.with_suffix(".ll")) for path, image in images.items())
    found = [(image, Assembly(path.read_text(encoding="utf-8"))) for image, path in texts if path.exists()]
    assert len(found) >= 18
    return found


@pytest.mark.parametrize("shortcuts", [True, False])
def test_functions_kernels_and_levels(pairs, shortcuts):
    seen = set()
    for sample, theirs in pairs:
        ours = read_bytes(Kind.BITCODE, sample.data, shortcuts=shortcuts)
        assert ours.triple == theirs.triple, sample.name
        assert levels(ours) == {name: theirs.level(name) for name in theirs.functions}, sample.name
        marked = {name for name in theirs.functions if re.search(r" (ptx|amdgpu|spir)_kernel ", theirs.header(name))}
        assert kernels(ours).keys() == marked, sample.name
        seen.update(levels(ours).values())
    assert seen >= {"none", "line-directives", "full"}


def test_lines_of_each_function(pairs):
    compared = 0
    for sample, theirs in pairs:
        view = bitcode.view(memoryview(sample.data), ReadContext(ReadOptions(), Limits(), EntryLabel(), "input"))
        for function in view.functions():
            if theirs.level(function.name) != "none":
                ours = {row.line for row in view.rows(function)}
                assert ours == theirs.lines(function.name, r"!dbg !(\d+)"), (sample.name, function.name)
                compared += 1
    assert compared >= 50
