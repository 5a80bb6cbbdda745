"""The closing sentences claim only what was checked."""

import pytest

from support.command import run_json
from support.samples import sample


def summary(arguments):
    name, *flags = arguments.split()
    return run_json(sample(name), *flags).json["summary"]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("exe_G", "You can profile by line, set line breakpoints and read variables."),
        ("exe_G", "Not checked: the variables' locations (--deep) and the source files (--sources)."),
        ("exe_G --deep", "Not checked: the source files (--sources)."),
        ("lineinfo.o", "You can profile by line and set line breakpoints. You cannot read variables."),
        ("plain.o", "You cannot profile by line, set line breakpoints or read variables. To be told the fix"),
        ("full_O2.o", "Optimisation may have removed variables: --deep"),
        ("full_O2.o --deep", "% of the variables"),
        (
            "line_directives.o",
            "Do not expect to profile by line or set line breakpoints: see lines-unreachable.",
        ),
        ("libthin.a", "In some images only, you can profile by line"),
        ("rdc_mixed_exe", "In 1 of 3 kernels, you can"),
        ("cl-ocl100.spv", "If later steps keep the debug info, you can"),
    ],
)
def test_it_says_what_can_be_done_and_what_was_not_checked(arguments, says):
    assert says in summary(arguments)


@pytest.mark.parametrize("name", ["full_O2.o", "split_missing.o", "G_dopt.o"])
def test_variables_that_may_be_gone_are_not_promised(name):
    assert not any("can " in part and "read variables" in part for part in summary(name).split(". "))
