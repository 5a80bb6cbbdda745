"""A filter that selects nothing is pointed out, although the others select something."""

import pytest

from debugaudit.inspector import api
from support.command import run, run_json
from support.samples import sample

OBJECT = sample("nvidia/bin/lineinfo.o")
KERNELS = ("--kernel", "saxpy", "--kernel", "renamed")


@pytest.mark.parametrize(
    ("filters", "unmatched"),
    [
        ("--kernel saxpy --kernel renamed", ["--kernel renamed"]),
        ("--unit basic.cu --unit gone.cu", ["--unit gone.cu"]),
        ("--arch sm_80 --arch gfx90a", ["--arch gfx90a"]),
        ("--arch 80,90", ["--arch 90"]),
        ("--arch sm_80 --kernel renamed", ["--kernel renamed"]),
        ("--kernel saxpy --kernel fill --kernel sax* --unit basic.cu", []),
    ],
)
def test_each_kind_of_filter(filters, unmatched):
    assert run_json(OBJECT, *filters.split()).json["unmatched_filters"] == unmatched


def test_a_kernel_that_another_filter_leaves_out():
    filters = ("--unit", "callee.cu", "--kernel", "tally", "--kernel", "step")
    assert run_json(sample("rdc_mixed_exe"), *filters).json["unmatched_filters"] == ["--kernel step"]


def test_an_unreadable_image_is_no_match():
    result = run_json(OBJECT, sample("lto_only_uncompressed.o"), *KERNELS)
    assert result.json["unmatched_filters"] == ["--kernel renamed"]


def test_a_quiet_pass_says_so():
    result = run(OBJECT, "--require", "lines", "--quiet", *KERNELS)
    assert result.status == 0
    assert result.out.endswith("; 1 filter matched nothing\n")
    assert result.err == "debugaudit: --kernel renamed matches nothing\n"


@pytest.mark.parametrize("form", ["table", "markdown", "html", "json", "sarif"])
def test_every_format_names_it_unless_names_are_redacted(form):
    assert "--kernel renamed" in run(OBJECT, "--format", form, *KERNELS).out.replace("`", "")
    redacted = run(OBJECT, "--format", form, "--redact-names", *KERNELS)
    assert "renamed" not in redacted.out + redacted.err


@pytest.mark.parametrize(
    "command",
    [
        ("compare", OBJECT, OBJECT),
        ("compare", OBJECT, OBJECT, OBJECT),
        ("where", OBJECT, "saxpy"),
        ("extract", OBJECT, "-o", "images"),
    ],
)
def test_every_command_names_it(here, command):
    result = run(*command, *KERNELS)
    assert (result.status, result.err) == (0, "debugaudit: --kernel renamed matches nothing\n")


def test_the_api_has_it():
    kernels = ["saxpy", "renamed"]
    results = [
        api.audit(OBJECT, kernel=kernels),
        api.compare(OBJECT, OBJECT, kernel=kernels),
        api.compare_stages(OBJECT, OBJECT, in_order=True, kernel=kernels),
        api.where(OBJECT, "saxpy", kernel=kernels),
    ]
    assert [result.unmatched_filters.kernel for result in results] == [("renamed",)] * 4
