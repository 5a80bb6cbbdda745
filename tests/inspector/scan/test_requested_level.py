"""What a command line asks for. The answers are those of `clang -###` and GCC 12."""

import pytest

from debugaudit.inspector import audit
from debugaudit.inspector.scan.requested_level import infer_request, recorded_optimization
from debugaudit.parsers.model import HostUnit, Level
from debugaudit.parsers.provenance import OptionsOrigin, RecordedOptions, Tool, split_arguments
from support.command import run, run_json
from support.samples import sample


def by_driver(options):
    return (RecordedOptions(Tool.DRIVER, OptionsOrigin.LLVM_COMMAND_LINE, split_arguments(options)),)


@pytest.mark.parametrize(
    ("options", "level"),
    [
        ("clang -g", "full"),
        ("clang -g -gline-tables-only", "line-tables"),
        ("clang -gline-tables-only -g", "full"),
        ("clang -g -g0", "none"),
        ("clang -gdwarf-4", "full"),
        ("clang -gline-directives-only", "line-directives"),
        ("clang -g -Xarch_device -g0", "none"),
        ("clang -Xarch_device -g0 -g", "full"),
        ("clang -Xarch_gfx90a -g", "full"),
        ("clang -Xarch_gfx1030 -g", None),
        ("clang -Xarch_host -g", None),
        ("clang -Xlinker -g -gsplit-dwarf -grecord-command-line -gz", None),
        ("-g1 -g", "full"),
        ("-g1 -gdwarf-4", "full"),
        ("-foffload-options=-g0 -g", "none"),
        ("-foffload-options=amdgcn-amdhsa=-g", "full"),
        ("-foffload-options=nvptx-none=-g", None),
    ],
)
def test_a_drivers_flags(options, level):
    asked = infer_request(by_driver(options), (), "gfx90a", Level.NONE)
    assert (asked and asked.level) == level


@pytest.mark.parametrize(
    ("options", "optimized"),
    [("clang -O2", True), ("clang -O2 -Xarch_device -O0", False), ("clang -Og", True), ("clang -g", None)],
)
def test_a_drivers_optimisation(options, optimized):
    assert recorded_optimization(by_driver(options), "gfx90a") is optimized


def test_the_host_outranks_the_flags_that_the_driver_gave_ptxas():
    lowered = (RecordedOptions(Tool.PTXAS, OptionsOrigin.TOOLKIT_NOTE, ("-lineinfo",)),)
    assert infer_request(lowered, [HostUnit("a.c", Level.FULL)], "sm_80", Level.LINE_DIRECTIVES).level is Level.FULL


def test_the_options_of_a_linked_library_are_not_the_users():
    runs = tuple(
        RecordedOptions(Tool.PTXAS, OptionsOrigin.TOOLKIT_NOTE, split_arguments(options))
        for options in ("-arch sm_80", "-lineinfo")
    )
    assert (
        infer_request(
            (*runs, RecordedOptions(Tool.DRIVER, OptionsOrigin.DWARF_PRODUCER, ("-g",))), (), "sm_80", Level.NONE
        )
        is None
    )


def test_nvccs_host_dwarf_says_nothing_about_the_device():
    assert [image["asked"] for image in run_json(sample("host_g.o")).images] == [None, None]


def test_asked_is_shown_with_its_evidence():
    assert "full (host)" in run(sample("nv22-O2-g.o")).out
    assert next(audit(sample("nv22-recorded.o")).images).asked.evidence == "-g in the compile command (DW_AT_producer)"
