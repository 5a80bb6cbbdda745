"""Every producer is in the table, and nothing above the table names one."""

import re

import pytest

from debugaudit.inspector import toolchains
from debugaudit.inspector.rules import RULES
from debugaudit.parsers.provenance import Tool
from support.samples import ROOT

COMPILERS = re.compile(
    r"(?<![a-z])(nvcc|clang|gcc|icpx|hipcc|ptxas|nvlink|ocloc|glslang|glslc|slang|dxc|triton|numba|nvrtc|nvjitlink|cupy"
    r"|cutile|cute|llvm-spirv)(?![a-z])",
    re.IGNORECASE,
)
MODULES = {path.stem: toolchains._module(path.stem) for path in ROOT.glob("inspector/toolchains/[a-z]*.py")}


@pytest.mark.parametrize("layer", ["rules", "policy", "diagnosis", "summary", "render"])
def test_a_layer_names_no_compiler(layer):
    texts = {path.name: path.read_text(encoding="utf-8") for path in ROOT.glob(f"inspector/{layer}/*.*")}
    assert texts
    assert not {name: found for name, text in texts.items() if (found := COMPILERS.findall(text))}


def test_a_module_that_the_table_would_use_has_a_row():
    parts = ("TOOLCHAIN", "request", "NOTES")
    offering = {name for name, module in MODULES.items() if any(hasattr(module, part) for part in parts)}
    assert offering - {"unidentified"} == {row.module for row in toolchains.TABLE}


def test_one_module_reads_the_options_of_each_tool():
    assert sorted(tool for row in toolchains.TABLE for tool in row.tools) == sorted(Tool)


def test_notes_are_on_rules_that_exist():
    assert {rule for module in MODULES.values() for rule in getattr(module, "NOTES", ())} <= RULES.keys()
