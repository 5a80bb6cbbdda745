"""A floor judges unlinked LTO IR by the audited program that holds the same bytes."""

import pytest
from elftools.elf.elffile import ELFFile

from support.command import run, run_json
from support.samples import sample

PROGRAM = sample("lto_only_lineinfo.so")


@pytest.fixture(autouse=True)
def link_inputs(here):
    """Write the fatbins of the program's objects, which the link copied into it."""
    with open(PROGRAM, "rb") as file:
        (here / "inputs.fatbin").write_bytes(ELFFile(file).get_section_by_name("__nv_relfatbin").data())


def test_it_passes_with_its_program_in_either_order():
    assert run("inputs.fatbin", PROGRAM, "--require", "lines").status == 0
    result = run_json(PROGRAM, "inputs.fatbin", "--require", "lines", "--fail-on", "mixed-kernels")
    assert result.status == 0
    program, inputs = (file["images"] for file in result.json["files"])
    assert {image["linked_as"] for image in inputs} == {image["id"] for image in program if image["role"] == "code"}


def test_ir_that_no_audited_program_holds_stays_undecided():
    assert run("inputs.fatbin", "--require", "lines").status == 3
    assert run(sample("lto_only_uncompressed.o"), PROGRAM, "--require", "lines").status == 3


def test_an_exempt_program_does_not_excuse_its_objects(here):
    (here / "debugaudit.toml").write_text('[[exempt]]\npath = "*.so"\nreason = "It is only a test."\n')
    assert run("inputs.fatbin", PROGRAM, "--require", "full").status == 3


def test_a_ceiling_still_asks_what_the_ir_itself_ships():
    assert run("inputs.fatbin", PROGRAM, "--max", "lines").status == 3
