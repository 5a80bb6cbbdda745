import json
import zipfile
from pathlib import Path

import pytest

from debugaudit import inspector
from debugaudit.inspector.commands.compare import members
from debugaudit.inspector.symbols.names import stable_name
from support.command import run, run_json
from support.containers import ptx
from support.samples import sample, write


def compare(old, new, *flags):
    return run_json("compare", *(sample(side) if isinstance(side, str) else side for side in (old, new)), *flags)


def changes(result, kind):
    return [(change["name"], change["arch"], change["old"], change["new"]) for change in result.json[kind]]


def test_what_fell_rose_came_and_went(tmp_path):
    for side, kernels in {"old": {"a": 1, "b": 0, "c": 0, "d": 1}, "new": {"a": 0, "b": 1, "d": 1, "e": 0}}.items():
        for name, lines in kernels.items():
            write(tmp_path / side / f"{name}.ptx", ptx(name, lines))
    result = compare(tmp_path / "old", tmp_path / "new")
    assert (result.status, result.json["unchanged"]) == (1, 1)
    assert changes(result, "fell") == [("a", "sm_80", "line-directives", "none")]
    assert changes(result, "rose") == [("b", "sm_80", "none", "line-directives")]
    assert changes(result, "removed") == [("c", "sm_80", "none", None)]
    assert changes(result, "added") == [("e", "sm_80", None, "none")]
    assert (
        "3 kernels matched: 1 fell, 1 rose, 1 removed, 1 added."
        in run("compare", tmp_path / "old", tmp_path / "new").out
    )
    assert compare(tmp_path / "old", tmp_path / "new", "--kernel", "[bd]").status == 0


def test_the_lowest_copy_counts_and_targets_stay_apart(tmp_path):
    old = write(tmp_path / "old.ptx", ptx("k", lines=True))
    write(tmp_path / "new/1.ptx", ptx("k", lines=True))
    write(tmp_path / "new/2.ptx", ptx("k", sm=90))
    assert compare(old, tmp_path / "new").status == 0
    write(tmp_path / "new/3.ptx", ptx("k"))
    assert compare(old, tmp_path / "new").status == 1


def wheel(path, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in contents.items():
            archive.writestr(member, sample(content).read_bytes())
    return path


@pytest.mark.parametrize("saved", [False, True])
def test_one_member_does_not_hide_another(tmp_path, saved):
    old = wheel(tmp_path / "p-1.0.whl", {"p-1.0/a.so": "plain.o", "p-1.0/b.so": "G.o", "p-1.0/c.so": "plain.o"})
    new = wheel(tmp_path / "p-1.1.whl", {"p-1.1/a.so": "G.o", "p-1.1/b.so": "plain.o", "p-1.1/c.so": "plain.o"})
    if saved:
        old = write(tmp_path / "old.json", run_json(old, "--functions").out)
    result = compare(old, new).json
    assert {change["member"] for change in result["fell"]} == {"p-1.1/b.so"}
    assert {change["member"] for change in result["rose"]} == {"p-1.1/a.so"}
    assert (result["matched"], result["unchanged"]) == (2, 0)
    assert "in p-1.1/b.so" in run("compare", old, new).out


def test_the_same_mixed_build_has_not_changed_whatever_its_members_are_called(tmp_path):
    old = wheel(tmp_path / "old.whl", {"a.so": "plain.o", "b.so": "G.o"})
    new = wheel(tmp_path / "new.whl", {"x.so": "G.o", "y.so": "plain.o"})
    for side in (old, new):
        assert compare(old, side, "--fail-on", "fell,rose").json["unchanged"] == 2


def test_fail_on_chooses_the_direction(tmp_path):
    old = wheel(tmp_path / "old.whl", {"a.so": "plain.o"})
    new = wheel(tmp_path / "new.whl", {"a.so": "plain.o", "added.so": "G.o"})
    choices = ([], ["--fail-on", "rose"], ["--fail-on", "fell, rose"], ["--fail-on", "risen"])
    assert [compare(old, new, *flags).status for flags in choices] == [0, 1, 1, 2]
    assert [compare("G.o", "plain.o", *flags).status for flags in choices] == [1, 0, 1, 2]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (["a/x.so", "b/x.so"], ["top/b/x.so", "top/a/x.so"], {"top/a/x.so": "a/x.so", "top/b/x.so": "b/x.so"}),
        (
            ["_C.cpython-311-x86_64.so"],
            ["_C.cpython-312-x86_64.so"],
            {"_C.cpython-312-x86_64.so": "_C.cpython-311-x86_64.so"},
        ),
        (["libk-0a1b2c3d.so.1.2"], ["libk-99ffee00.so.1.3"], {"libk-99ffee00.so.1.3": "libk-0a1b2c3d.so.1.2"}),
        (["k_1.o", "k_2.o"], ["k_3.o", "k_4.o"], {}),
        (["lib.a!k.o"], ["k.o"], {"k.o": "lib.a!k.o"}),
    ],
)
def test_members_are_paired_across_folders_and_versions(old, new, expected):
    assert members.pair(old, new) == expected


def test_a_device_function_that_fell_counts():
    result = compare("dlink_G_and_lineinfo.cubin", "dlink_G_and_lineinfo.cubin")
    assert (result.status, result.json["device_functions"]["fell"]) == (0, [])
    result = compare("G.o", "lineinfo.o")
    fell = result.json["device_functions"]["fell"]
    assert [(change["name"], change["old"], change["new"]) for change in fell] == [
        ("_Z5blendff", "full", "line-directives")
    ]


def test_a_device_function_alone_gives_status_1(tmp_path):
    described = ptx("k", lines=True) + b".visible .func helper()\n{\n.loc 1 9 0\nret;\n}\n"
    old, new = write(tmp_path / "old", described), write(tmp_path / "new", described.replace(b".loc 1 9 0", b""))
    result = run("compare", old, new)
    assert result.status == 1 and "1 kernel matched: none fell. 1 device function matched: 1 fell." in result.out


def test_markdown_keeps_names_as_text(tmp_path):
    old, new = (wheel(tmp_path / side, {"a|b @all.so": name}) for side, name in (("old", "G.o"), ("new", "plain.o")))
    page = run("compare", old, new, "--format", "markdown").out
    assert page.startswith("**2 kernels matched: 2 fell.") and "In `a|b @all.so`:" in page
    assert "`void fill<int>(int*, int)`" in page
    hidden = run("compare", old, new, "--format", "markdown", "--redact-names").out
    assert "2 fell" in hidden and not any(word in hidden for word in ("fill", "@all", str(tmp_path)))


def test_the_python_function():
    result = inspector.compare(sample("G.o"), sample("lineinfo.o"), kernel="saxpy")
    assert [(change.name, change.new) for change in result.fell] == [
        ("_Z5saxpyifPfS_", inspector.Level.LINE_DIRECTIVES)
    ]
    assert inspector.compare(sample("plain.o"), sample("G.o"), fail_on=["rose"]).exit_status == 1
    with pytest.raises(inspector.UsageError, match="No such file"):
        inspector.compare("nowhere", sample("G.o"))


def test_ir_for_any_processor_matches_its_native_image():
    assert {change[1:] for change in changes(compare("sycl.o", "sycl-aot-lost.so"), "fell")} == {
        ("tgllp", "full", "none")
    }


def test_a_static_kernel_matches_with_and_without_relocatable_code(tmp_path):
    relocatable = "__nv_static_31__7211bdd7_5_st_cu_5fc9d0c6_4006__Z4statPf"
    old, new = write(tmp_path / "old", ptx("_Z4statPf", lines=True)), write(tmp_path / "new", ptx(relocatable))
    assert len(compare(old, new).json["fell"]) == len(compare(new, old).json["rose"]) == 1
    assert run_json(new, "--kernel", "stat").images
    other_source = write(tmp_path / "other", ptx(relocatable.replace("st_cu", "su_cu")))
    assert compare(new, other_source).status == 3


def test_a_kernel_that_may_have_gone_into_an_opaque_image_leaves_it_undecided(tmp_path):
    for side, name in (("old", "rdc_G.o"), ("new", "lto_only_uncompressed.o")):
        write(tmp_path / side / "a.o", sample("G.o"))
        write(tmp_path / side / "b.o", sample(name))
    assert compare(tmp_path / "old", tmp_path / "new").status == 3


def test_the_change_in_debug_bytes():
    before = sum(image["debug_bytes"] for image in run_json(sample("G.o")).images)
    assert before and compare("G.o", "plain.o").json["debug_bytes_change"] == -before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_saved_report_stands_for_its_build(tmp_path, encoding):
    saved = write(tmp_path / "saved", run_json(sample("G.o"), "--functions").out.encode(encoding))
    assert compare(saved, "lineinfo.o").json["fell"] == compare("G.o", "lineinfo.o").json["fell"] != []
    assert compare("lineinfo.o", saved).status == compare(saved, saved).status == 0


def test_a_report_stored_by_an_earlier_release_still_opens():
    """The stored file is never rewritten. A new schema gets a new file beside it."""
    result = compare(Path(__file__).with_name("stored") / "schema-1.json", "lineinfo.o")
    assert {change[0] for change in changes(result, "fell")} == {"_Z5saxpyifPfS_", "_Z4fillIiEvPT_S0_"}


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (lambda: run_json(sample("G.o")).out, "save it with --functions"),
        (lambda: json.dumps({"schema": 2}), "needs a newer debugaudit"),
        (lambda: json.dumps({"name": "x"}), "lacks the key 'schema'"),
        (lambda: json.dumps({"schema": 1, "files": [3]}), "is not a debugaudit report"),
        (lambda: '{"schema": 1, "fi', "is not a debugaudit report"),
    ],
)
def test_a_report_that_cannot_be_used(tmp_path, text, says):
    result = compare(write(tmp_path / "saved", text()), "G.o")
    assert result.status == 2 and says in result.err


def test_damage_on_either_side_leaves_it_undecided(tmp_path):
    write(tmp_path / "G.o", sample("G.o"))
    write(tmp_path / "cut.o", sample("G.o").read_bytes()[:3000])
    assert compare("G.o", tmp_path).status == compare(tmp_path, "G.o").status == 3


# As nvcc 13.0 and clang 22 name them. Each row is one kernel in two checkouts, and then another kernel.
@pytest.mark.parametrize(
    ("name", "moved", "other"),
    [
        ("__omp_offloading_fe00_198071_f_l9", "__omp_offloading_801_2a_f_l9", "__omp_offloading_fe00_198071_f_l19"),
        (
            "_ZN42_GLOBAL__N__7211bdd7_5_st_cu_5fc9d0c6_39834anonEPf",
            "_ZN44_GLOBAL__N__00aa11bb_5_st_cu_99ff00ee_1234564anonEPf",
            "_ZN42_GLOBAL__N__7211bdd7_5_su_cu_5fc9d0c6_39834anonEPf",
        ),
        (
            "_ZN2n142_GLOBAL__N__7211bdd7_5_st_cu_5fc9d0c6_39831kEv",
            "_ZN2n137_GLOBAL__N__00aa11bb_5_st_cu_99ff00ee1kEv",
            "_ZN2n242_GLOBAL__N__7211bdd7_5_st_cu_5fc9d0c6_39831kEv",
        ),
        (
            "__nv_static_31__7211bdd7_5_st_cu_5fc9d0c6_4006__Z3tplIN42_GLOBAL__N__7211bdd7_5_st_cu_5fc9d0c6_40061TEEvT_",
            "__nv_static_26__00aa11bb_5_st_cu_99ff00ee__Z3tplIN37_GLOBAL__N__00aa11bb_5_st_cu_99ff00ee1TEEvT_",
            "__nv_static_26__00aa11bb_5_st_cu_99ff00ee__Z3tplIN37_GLOBAL__N__00aa11bb_5_st_cu_99ff00ee1UEEvT_",
        ),
        (
            "_Z3lamIZN40_INTERNAL_7211bdd7_5_st_cu_5fc9d0c6_39831hEPfEUlvE_EvT_",
            "_Z3lamIZN35_INTERNAL_00aa11bb_5_st_cu_99ff00ee1hEPfEUlvE_EvT_",
            "_Z3lamIZN35_INTERNAL_00aa11bb_5_st_cu_99ff00ee1gEPfEUlvE_EvT_",
        ),
        ("_ZN3cub17CUB_300001_SM_8001kEv", "_ZN3cub21CUB_300001_SM_800_9001kEv", "_ZN3cub17CUB_300001_SM_8001jEv"),
        ("_ZL1kv.intern.5a1bf72f281e855b", "_ZL1kv.intern.8389006acf3d5e72", "_ZL1jv.intern.5a1bf72f281e855b"),
        ("_ZL1kv__intern__5a1bf72f281e855b", "_ZL1kv__intern__8389006acf3d5e72", "_ZL1jv__intern__5a1bf72f281e855b"),
    ],
)
def test_names_match_across_checkouts(name, moved, other):
    assert stable_name(name) == stable_name(moved) != stable_name(other)
