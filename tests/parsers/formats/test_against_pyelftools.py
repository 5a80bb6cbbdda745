"""Our DWARF reader and pyelftools on the same sample images."""

import io

import pytest
from elftools.common.exceptions import ELFCompressionError
from elftools.elf.elffile import ELFFile

from debugaudit.parsers.formats.dwarf.lines import ENDS_PROLOGUE, IS_IMPLIED, IS_STATEMENT, read_programs
from debugaudit.parsers.formats.dwarf.sections import ElfDwarfSections, PlainSections
from debugaudit.parsers.formats.dwarf.units import DW_AT_comp_dir, DW_AT_name, DW_AT_producer, read_units
from debugaudit.parsers.formats.elf import Elf
from debugaudit.parsers.limits import Limits
from debugaudit.parsers.unpack.kinds import Kind
from support.images import sample_images

ANY_TAG = range(1 << 16)
TEXTS = {"DW_AT_name": DW_AT_name, "DW_AT_producer": DW_AT_producer, "DW_AT_comp_dir": DW_AT_comp_dir}


@pytest.fixture(scope="module")
def pairs():
    """Name, kind, our sections and their DWARF."""
    found = []
    for name, kind, data in sample_images(Kind.AMDGCN, Kind.CUBIN, Kind.CPU_ELF, Kind.ZEBIN):
        file = ELFFile(io.BytesIO(data))
        if not file.has_section(".debug_info"):
            continue
        try:
            theirs = file.get_dwarf_info(relocate_dwarf_sections=False)
        except ELFCompressionError:  # zstd
            continue
        if file["e_type"] == "ET_DYN":
            ours = ElfDwarfSections(Elf(memoryview(data)), Limits())
        else:  # pyelftools knows no GPU relocation, so both sides read the bytes as stored
            ours = PlainSections({s.name.removeprefix(".debug_"): s.data() for s in file.iter_sections()})
        found.append((name, kind, ours, theirs))
    return found


def their_entries(unit):
    depth = 0
    for entry in unit.iter_DIEs():
        if not entry.is_null():
            yield depth, entry
        depth += -1 if entry.is_null() else entry.has_children


def test_units_and_entries(pairs):
    compared = 0
    for name, _, sections, dwarf in pairs:
        for ours, theirs in zip(read_units(sections), dwarf.iter_CUs(), strict=True):
            assert (ours.offset, ours.encoding.version) == (theirs.cu_offset, theirs["version"]), name
            root = theirs.get_top_DIE().attributes
            needs_relocation = "DW_AT_str_offsets_base" in root and not root["DW_AT_str_offsets_base"].value
            for label, attribute in () if needs_relocation else TEXTS.items():
                assert ours.text(attribute) == (root[label].value.decode() if label in root else None), name
            for (depth, abbreviation, offset), (their_depth, entry) in zip(
                ours.dies(ANY_TAG), their_entries(theirs), strict=True
            ):
                values = ours.attributes(abbreviation, offset).values()
                assert depth == their_depth, name
                for (_, value), their in zip(values, entry.attributes.values(), strict=True):
                    if their.form not in ("DW_FORM_flag_present", "DW_FORM_data16"):
                        assert comparable(value) == comparable(their.raw_value), (name, entry.offset, their.name)
                compared += 1
    assert len(pairs) >= 60
    assert {kind for _, kind, _, _ in pairs} == {Kind.AMDGCN, Kind.CUBIN, Kind.CPU_ELF, Kind.ZEBIN}
    assert compared >= 1500


def comparable(value):
    return value if isinstance(value, int) else value.encode() if isinstance(value, str) else bytes(value)


def test_which_units_describe_data(pairs):
    answers = []
    for name, _, sections, dwarf in pairs:
        for ours, theirs in zip(read_units(sections), dwarf.iter_CUs(), strict=True):
            tags = {str(entry.tag) for entry in theirs.iter_DIEs()}
            answers.append(any(tag.endswith(("_type", "_typedef", "_variable", "_formal_parameter")) for tag in tags))
            assert ours.describes_data == answers[-1], name
    assert min(answers.count(True), answers.count(False)) >= 10


def test_line_rows_and_files(pairs):
    compared = 0
    for name, _, sections, dwarf in pairs:
        programs = {program.offset: program for program in read_programs(sections)}
        for unit in dwarf.iter_CUs():
            ours = programs[unit.get_top_DIE().attributes["DW_AT_stmt_list"].value]
            theirs = dwarf.line_program_for_CU(unit)
            if any(sections.get("line")[theirs.program_start_offset : ours.start]):
                continue  # pyelftools takes ptxas's extra header word for opcodes
            states = [entry.state for entry in theirs.get_entries() if entry.state and not entry.state.end_sequence]
            rows = [row[:5] for run in ours.sequences() for row in run.rows if not row[4] & IS_IMPLIED]
            assert rows == [
                (s.address, s.file, s.line, s.column, s.is_stmt * IS_STATEMENT | s.prologue_end * ENDS_PROLOGUE)
                for s in states
            ], name
            for path, entry in zip(ours.files.by_number.values(), theirs["file_entry"], strict=True):
                assert path.endswith(entry.name.decode()), name
            compared += len(rows)
    assert compared >= 1500
