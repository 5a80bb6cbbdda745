"""lto_one_row.so was linked from two -dlto objects, each with PTX beside its IR, and one of them with -lineinfo."""

from support import containers as build
from support.command import run, run_json
from support.samples import sample, write


def test_a_link_input_is_judged_by_the_ptx_of_its_compile():
    result = run_json(sample("lto_one_row.so"), "--max", "lines")
    by_id = {image["id"]: image for image in result.images}
    inputs = [image for image in result.images if image["format"] == "nvvm-lto"]
    assert result.status == 0 and {image["level"] for image in inputs} == {"unknown"}
    assert sorted(by_id[image["judged_by"]]["level"] for image in inputs) == ["line-directives", "none"]
    assert "audit the linked file" not in result.out


def test_exempting_the_ptx_does_not_pass_the_ir(here):
    write(here / "debugaudit.toml", 'max = "none"\n[[exempt]]\nformat = ["ptx", "cubin"]\nreason = "known"\n')
    assert run(sample("lto_one_row.so")).status == 3


def test_options_that_disagree_leave_it_undecided(here):
    data = sample("lto_one_row.so").read_bytes()
    assert data.count(b"-generate-line-info -ftz") == 1
    write(here / "k.so", data.replace(b"-generate-line-info -ftz", b"-g                  -ftz"))
    assert run("k.so", "--max", "lines").status == 3


def test_without_a_readable_image_it_stays_undecided():
    result = run_json(sample("lto_only_lineinfo.so"), "--max", "lines")
    assert result.status == 3 and "audit the linked file" not in result.finding("opaque-image")["fix"]


def test_an_object_or_a_static_library_has_the_relief_under_a_ceiling_only(here):
    write(here / "libk.a", build.ar({"k.o": sample("lto_lineinfo.o").read_bytes()}))
    for path in (sample("lto_lineinfo.o"), "libk.a"):
        policies = [("--max", "lines"), ("--max", "none"), ("--require", "lines")]
        assert [run(path, *policy).status for policy in policies] == [0, 1, 3]


def test_an_object_without_a_readable_image_is_offered_an_exemption(here):
    result = run_json(sample("lto_only_uncompressed.o"), "--max", "none")
    write(here / "debugaudit.toml", result.finding("opaque-image")["exemption"].replace("say why here", "it is known"))
    assert (result.status, run(sample("lto_only_uncompressed.o"), "--max", "none").status) == (3, 0)
