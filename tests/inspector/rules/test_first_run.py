"""Faults that the first run finds, although the level is right or there is no image to have one."""

import pytest

from support import dwarf_writer as dw
from support.command import run, run_json
from support.elf_writer import Symbol, build_elf
from support.samples import sample, write

HEAD = '.version 7.0\n.target sm_80\n.address_size 64\n.file 1 "{}"{}\n'
BODY = "mov.u32 %r1, 1;\n" * 9
DW_AT_abstract_origin, DW_AT_high_pc, DW_FORM_ref4 = 0x31, 0x12, 0x13
FIRST_CHILD = 12 + 1 + 4 + 8 + 4  # It follows the unit's header and its own DIE.


def ptx(folder, code, source="k.jl", record=""):
    return write(folder / "k.ptx", HEAD.format(source, record) + f".visible .entry k()\n{{\n{code}}}\n")


def test_a_kernel_whose_only_line_is_its_trap_gets_a_warning(tmp_path):
    result = run_json(ptx(tmp_path, BODY + ".loc 1 53 0\ntrap;\n"), "--require", "lines")
    assert (result.status, result.loud_rules) == (0, {"coarse-lines"})
    assert "10%" in result.finding("coarse-lines")["seen"][0]


def test_a_kernel_that_is_written_on_one_line_passes_a_gate_on_coarse_lines(tmp_path):
    result = run_json(ptx(tmp_path, ".loc 1 53 0\n" + BODY + "ret;\n"), "--fail-on", "coarse-lines")
    assert result.status == 0 and "coarse-lines" not in result.rules


@pytest.mark.parametrize("name", ["calls_O2.hsaco", "calls_O2_dwarf4.hsaco"])
def test_a_kernel_is_judged_by_its_own_parameters(name):
    """gdb's `info scope` calls p and n optimized out, and finds parameters of the calls that were inlined."""
    finding = run_json(sample(name), "--kernel", "inlines").finding("variables-optimized-out")
    assert finding["kernels"] == ["_Z7inlinesPfi"]


def test_a_rule_of_an_override_turns_on_its_reading(tmp_path):
    config = write(tmp_path / "debugaudit.toml", '[[override]]\narch = "sm_*"\nfail-on = "source-missing"\n')
    assert run(ptx(tmp_path, ".loc 1 1 0\nret;\n"), "--config", config).status == 1


def nested_kernel(*others):
    extent = dw.low_pc(dw.TEXT), (DW_AT_high_pc, dw.DW_FORM_data4, dw.uint(dw.FUNCTION_SIZE, 4))
    kernel = dw.Entry(dw.DW_TAG_subprogram, [dw.name("bump"), *extent], [dw.Entry(dw.DW_TAG_variable, [dw.name("v")])])
    parent = dw.Entry(dw.DW_TAG_subprogram, [dw.name("outer")], [kernel])
    lines = dw.DW_AT_stmt_list, dw.DW_FORM_sec_offset, dw.uint(0, 4)
    info, abbrev = dw.unit(dw.Entry(dw.DW_TAG_compile_unit, [lines, *extent], [parent, *others]))
    return dw.code_object(info=info, abbrev=abbrev, line=dw.line_program(dw.sequence(dw.TEXT, 3)))


def test_a_function_under_a_parent_without_addresses(tmp_path):
    seen = run_json(write(tmp_path / "a", nested_kernel())).finding("invalid-debug-metadata")["seen"][0]
    assert "bump" in seen and "outer" in seen
    instance = dw.Entry(dw.DW_TAG_subprogram, [(DW_AT_abstract_origin, DW_FORM_ref4, dw.uint(FIRST_CHILD, 4))])
    under_an_inlined_function = nested_kernel(instance)
    assert "invalid-debug-metadata" not in run_json(write(tmp_path / "b", under_an_inlined_function)).rules


def test_gccs_outlined_regions_are_only_a_note_and_only_when_asked():
    assert "invalid-debug-metadata" not in run_json(sample("gcc-acc-gcn-g")).rules
    assert run_json(sample("gcc-acc-gcn-g"), "--deep").finding("invalid-debug-metadata")["severity"] == "note"


@pytest.mark.parametrize(("text", "fires"), [("a\nb\n", True), ("\n" * 57, False), ("#line 56\na\nb\n", False)])
def test_a_line_past_the_end_of_an_unchanged_file(tmp_path, text, fires):
    source = write(tmp_path / "k.cu", text)
    result = run_json(ptx(tmp_path, ".loc 1 57 0\nret;\n", source.as_posix(), f", 0, {len(text)}"), "--sources")
    assert result.loud_rules == ({"invalid-debug-metadata"} if fires else set())


def test_a_cubin_is_checked_against_the_length_of_its_source(tmp_path):
    """The file keeps the size that the cubin records, and has one line."""
    write(tmp_path / "basic.cu", b" " * (sample("G.o").parent.parent / "src/basic.cu").stat().st_size)
    result = run_json(sample("G.o"), "--source-map", f"/src/nvidia/build={tmp_path}")
    assert "cubin" in {image["format"] for image in result.images if image["id"] in named_images(result)}


def named_images(result):
    return {
        id for finding in result.findings if finding["rule"] == "invalid-debug-metadata" for id in finding["images"]
    }


def test_a_shader_misses_the_file_that_it_does_not_embed(tmp_path):
    shader = sample("glsl-g.spv").read_bytes()
    assert run(write(tmp_path / "own.spv", shader), "--fail-on", "source-missing").status == 0
    assert (
        run(write(tmp_path / "other.spv", with_lines_in_another_file(shader)), "--fail-on", "source-missing").status
        == 1
    )


def with_lines_in_another_file(shader):
    """Add an OpString before the module's first one, and make every OpLine name it."""
    words = memoryview(shader).cast("I").tolist()
    other, at, first_string = words[3], 5, None
    words[3] += 1
    while at < len(words):
        opcode = words[at] & 0xFFFF
        if opcode == 7 and first_string is None:
            first_string = at
        elif opcode == 8:
            words[at + 1] = other
        at += words[at] >> 16
    words[first_string:first_string] = [4 << 16 | 7, other, *memoryview(b"o.hlsl\0\0").cast("I")]
    return b"".join(word.to_bytes(4, "little") for word in words)


@pytest.mark.parametrize(
    ("symbols", "flag"),
    [
        (["__omp_offloading_803_1a2b_f_l2"], "--offload-arch"),
        (["GOMP_target_ext"], "-foffload="),
        (["GOMP_target_ext", "GOMP_offload_register_ver"], None),
        (["GOMP_parallel"], None),
    ],
)
def test_target_regions_that_were_built_for_the_host_alone(tmp_path, symbols, flag):
    result = run_json(write(tmp_path / "a.o", build_elf(symbols=[Symbol(name) for name in symbols])))
    assert (result.status, result.loud_rules) == (0, set())
    assert flag in result.finding("image-missing")["fix"] if flag else not result.findings
