"""The chain of inlined calls at each instruction. The stored answers are those of nvdisasm, addr2line and LLVM."""

import pytest

from debugaudit.parsers.formats.dwarf.lines import IS_IMPLIED, read_programs
from debugaudit.parsers.formats.dwarf.sections import PlainSections
from support import dwarf_writer as dw
from support.dwarf_writer import COPY, END_SEQUENCE, uleb
from support.frame_oracles import ORACLES, Chains, stored
from support.samples import sample, write


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize("name", ORACLES)
def test_every_instruction_has_the_oracles_chain(name, shortcuts):
    chains, instructions = Chains(sample(name), shortcuts), list(stored(name))
    assert sum(len(instruction.chain.split()) > 2 for instruction in instructions) > 10
    assert chains.differences(instructions) == []


@pytest.mark.parametrize(("offset", "call"), [(0x130, 7), (0x140, 6), (0x150, 7)])
def test_a_change_of_context_within_one_line(offset, call):
    """nvdisasm is silent here. The loads at 0x130 and 0x140 are of p[i + 77] and p[i], and 0x150 uses the first."""
    frames = Chains(sample("chain_sm80.cubin")).at("_Z6secondPfPKfi", offset).frames
    assert [(frame.function, frame.line) for frame in frames] == [
        ("_Z4leafPKfi", 3),
        ("_Z3midPKfi", call),
        ("_Z6secondPfPKfi", 21),
    ]


def test_names_count_from_each_programs_own_base():
    frames = Chains(sample("chain_linked.cubin")).at("_Z5otherPKfi", 0x40).frames
    assert [frame.function for frame in frames] == ["_Z4leafPKfi", "_Z4wrapPKfi", "_Z5otherPKfi"]


def test_only_the_code_whose_calls_ptxas_lost_is_in_doubt():
    """In chain_other.cu, line 8 calls `wrap`, whose line 5 calls `leaf`."""
    chains = Chains(sample("chain_wrong_context.cubin"))
    first, later = (chains.at("_Z5otherPKfi", offset) for offset in (0x20, 0x30))
    assert later.is_whole and not first.is_whole
    assert [frame.function for frame in later.frames] == ["_Z4leafPKfi", "_Z4wrapPKfi", "_Z5otherPKfi"]
    assert [frame.line for frame in later.frames] == [3, 5, 8]


def context(row, name):
    return dw.extended(0x90, uleb(row) + uleb(name))


def calls(opcodes):
    sections = PlainSections({"line": dw.line_program(opcodes + END_SEQUENCE), "str": b"one\0two\0"})
    (program,) = read_programs(sections)
    (run,) = program.sequences()
    return run, [(function, call and call[2]) for _, function, call in program.inlined_calls(run)]


def test_an_implied_row_takes_no_number():
    implied = context(1, 0) + dw.advance_pc(16)
    run, found = calls(COPY + implied + context(0, 0) + dw.advance_line(8) + COPY + context(2, 4) + COPY)
    assert [bool(row[4] & IS_IMPLIED) for row in run.rows] == [False, True, False, False]
    assert found == [("one", 1), ("two", 9)]


@pytest.mark.parametrize("callees", [1, 2, 3])
def test_the_row_that_ptxas_repeats_at_the_start_of_a_callee_takes_no_number(callees):
    next_row = dw.advance_pc(16) + dw.advance_line(1) + COPY
    opcodes = COPY + (next_row + COPY) * callees + next_row + context(callees + 2, 0) + COPY
    assert calls(opcodes)[1] == [("one", callees + 2)]


def test_a_repeated_row_that_is_a_call_keeps_its_number():
    inner = context(2, 0) + dw.advance_line(8) + COPY + context(3, 4) + COPY
    assert calls(COPY + COPY + inner)[1] == [("one", 1), ("two", 9)]


def test_the_name_can_change_alone():
    assert calls(COPY + context(1, 0) + COPY + dw.extended(0x91, uleb(4)) + COPY)[1] == [("one", 1), ("two", 1)]


@pytest.mark.parametrize("row", [2, 3, 1 << 40])
def test_a_context_that_is_no_earlier_row_has_no_call(row):
    assert calls(COPY + context(row, 0) + COPY)[1] == [("one", None)]


def test_a_call_inside_a_block_is_no_child_of_what_comes_before_it(tmp_path):
    inlined_subroutine, lexical_block, high_pc = 0x1D, 0x0B, 0x12

    def code(tag, name, offset, size, *children):
        extent = dw.low_pc(dw.TEXT + offset), (high_pc, dw.DW_FORM_udata, uleb(size))
        return dw.Entry(tag, (dw.name(name), *extent), children)

    closure = dw.Entry(dw.DW_TAG_structure_type, (), (dw.Entry(dw.DW_TAG_subprogram, (dw.name("operator()"),)),))
    block = dw.Entry(lexical_block, (), (dw.Entry(lexical_block, (), (code(inlined_subroutine, "late", 32, 16),)),))
    early = code(inlined_subroutine, "early", 16, 16)
    for before in (closure, early):
        kernel = code(dw.DW_TAG_subprogram, "kernel", 0, dw.FUNCTION_SIZE, before, block)
        info, abbrev = dw.unit(dw.Entry(dw.DW_TAG_compile_unit, (dw.stmt_list(),), (kernel,)))
        image = dw.code_object(info=info, abbrev=abbrev, line=dw.line_program(dw.sequence(dw.TEXT)))
        frames = Chains(write(tmp_path / "image", image)).at("kernel", 32).frames
        assert [frame.function for frame in frames] == ["late", "kernel"]
