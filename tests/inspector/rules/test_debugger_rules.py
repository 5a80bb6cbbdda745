"""Debug info that is there and does not work. tests/debuggers has the debuggers' own word on these samples."""

import io

import pytest
from elftools.elf.elffile import ELFFile

from debugaudit.inspector import audit
from debugaudit.parsers.images.cubin import STO_CUDA_ENTRY
from support.command import run, run_json
from support.samples import sample, write

FLIP, MIRROR, SAME = "_Z4flipIiEvPT_", "_Z6mirrorIfEvPT_", "_Z4sameIiET_S0_"


def named_by(rule, name, *flags):
    findings = [finding for finding in run_json(sample(name), *flags).findings if finding["rule"] == rule]
    return {kernel: finding["severity"] for finding in findings for kernel in finding["kernels"]}


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("dlink_G_and_lineinfo.cubin", {"_Z6negateIiEvPT_": "warning"}),
        ("twins_sm120.cubin", {FLIP: "warning"}),
        ("twins_lineinfo_first.cubin", {MIRROR: "note"}),
        ("twins_cuda12.cubin", {FLIP: "warning", SAME: "note"}),
    ],
)
def test_stale_functions_are_named(name, named):
    assert named_by("stale-debug-info", name) == named


def test_a_kernel_whose_copy_is_unknown_leaves_a_floor_undecided(tmp_path):
    """The sample's only such function is no kernel, so its symbol is marked as one."""
    data = bytearray(sample("twins_cuda12.cubin").read_bytes())
    table = ELFFile(io.BytesIO(data)).get_section_by_name(".symtab")
    index = next(index for index, symbol in enumerate(table.iter_symbols()) if symbol.name == SAME)
    data[table["sh_offset"] + table["sh_entsize"] * index + 5] |= STO_CUDA_ENTRY
    path = write(tmp_path / "a.cubin", bytes(data))
    assert run(path, "--kernel", "left", "--require", "full").status == 0
    result = run_json(path, "--kernel", "same", "--require", "full")
    assert result.status == 3 and "which copy" in result.json["undecided"][0]


def test_unreachable_lines_stay_a_warning_when_the_policy_is_met():
    result = run_json(sample("chain_directives.hsaco"), "--require", "lines")
    assert (result.status, result.loud_rules) == (0, {"lines-unreachable"})


def test_the_closing_sentence_tells_profilers_from_debuggers():
    assert audit(sample("nv22-O0-gmlt.o")).capabilities[0].startswith("You can profile by line. Do not expect to set")
    assert audit(sample("chain_directives.hsaco")).capabilities[0].startswith("Do not expect to profile by line")


def test_a_missing_dwo_costs_the_lines_too():
    assert "gdb loses the lines" in run_json(sample("split_missing.o")).finding("split-dwarf-missing")["message"]


@pytest.mark.parametrize("name", ["lto_one_row.so", "lto_only_one_row.so"])
def test_one_line_is_a_warning_only_where_a_link_input_has_none(name):
    assert named_by("coarse-lines", name) == {"_Z6smoothPKfPfi": "warning"}
    assert named_by("coarse-lines", name, "--deep") == {"_Z6smoothPKfPfi": "warning", "_Z5briefPf": "note"}


def test_distinct_lines():
    """readelf --debug-dump=decodedline has lines 3 to 7 of unlined.cu and 2 of lined.cu for `smooth`."""
    images = run_json(sample("lto_only_lineinfo.so"), "--deep", "--functions").images
    counts = {function["name"]: function["distinct_lines"] for image in images for function in image["functions"]}
    assert counts == {"_Z6smoothPKfPfi": 6, "_Z5briefPf": 1}


@pytest.mark.parametrize("name", ["calls_O2.hsaco", "calls_O2_dwarf4.hsaco"])
def test_gone_variables_are_named_for_the_selected_kernels(name):
    """gdb's `info scope` calls these four optimized out."""
    assert "gone_variables" not in run_json(sample(name), "--deep").images[0]
    gone = run_json(sample(name), "--deep", "--kernel", "inlines").images[0]["gone_variables"]
    assert {kernel: set(names) for kernel, names in gone.items()} == {
        "_Z7inlinesPfi": {"p", "n", "limit::b", "limit::unused"}
    }
    assert "no location for" in run(sample(name), "--deep", "--kernel", "inlines").out
    assert "unused" not in run(sample(name), "--deep", "--kernel", "inlines", "--redact-names").out
