import re

import pytest

from debugaudit.parsers.paths import main_source, shortest_unique_names
from support.command import run, run_json
from support.containers import ar
from support.samples import sample, write

LINKED = sample("rdc_mixed_exe").read_bytes()


def test_a_kernel_of_a_linked_image_is_blamed_on_its_own_source():
    (seen,) = run_json(sample("rdc_mixed_exe"), "--require", "lines").finding("below-required")["seen"]
    assert "callee.cu" in seen and "caller.cu" not in seen
    assert run(sample("rdc_mixed_exe"), "--require", "full", "--unit", "caller.cu").status == 0


def test_an_input_without_a_name_does_not_lend_its_template_to_another(here):
    """`negate<int>` is in both units, and the link kept the one without debug info, which only a file symbol names."""
    nameless = re.sub(rb"tmpxft\S{20}_callee\.cudafe1\.cpp", lambda found: bytes(len(found[0])), LINKED)
    write(here / "a.out", nameless)
    (linked,) = (image for image in run_json("a.out", "--functions").images if image["role"] == "code")
    assert {f["source"] for f in linked["functions"] if f["level"] == "none"} == {None}


@pytest.mark.parametrize(
    ("paths", "short"),
    [
        (["/p/a.cu", "/p/io/b.cu"], ["a.cu", "b.cu"]),
        (["/p/io/k.cu", "/p/core/k.cu"], ["io/k.cu", "core/k.cu"]),
        (["/p/a/src/k.cu", "/p/b/src/k.cu"], ["a/src/k.cu", "b/src/k.cu"]),
        (["/p/io/k.cu", "../io/k.cu", "k.cu"], ["k.cu", "k.cu", "k.cu"]),
        (["C:\\p\\io\\k.cu", "C:\\p\\core\\k.cu"], ["io/k.cu", "core/k.cu"]),
    ],
)
def test_namesakes_get_as_many_folders_as_it_takes(paths, short):
    assert list(shortest_unique_names(paths).values()) == short


def test_a_source_is_never_a_header():
    assert main_source(["/usr/include/c++/12/cmath", "/p/field.cuh", "/p/k.cu"]) == "/p/k.cu"
    assert main_source(["/usr/include/c++/12/cmath", "/p/field.cuh"]) is None


@pytest.mark.parametrize(("policy", "odd"), [((), "full"), (("--require", "full"), "no")])
def test_the_minority_is_named_unless_the_policy_sides_with_it(here, policy, odd):
    members = {"a.o": "plain.o", "b.o": "host_g.o", "c.o": "rdc_G.o"}
    write(here / "l.a", ar({name: sample(file).read_bytes() for name, file in members.items()}))
    messages = [found["message"] for found in run_json("l.a", *policy).findings if found["rule"] == "mixed-images"]
    assert messages and all(f"have {odd} debug info, unlike" in message for message in messages)
