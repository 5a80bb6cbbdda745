"""A report blames the code that is at fault, and gives each fix once, in the order in which it is wanted."""

import struct
from io import BytesIO

import pytest
from elftools.elf.elffile import ELFFile

from support.command import run, run_json
from support.containers import ptx
from support.samples import sample, write


def words(*arguments):
    return " ".join(run(*arguments).out.split())


def first_fix(*arguments):
    return run_json(*arguments).json["diagnoses"][0]["fix"]


@pytest.fixture
def mixed(here):
    write(here / "b/lines.o", sample("nvidia/bin/lineinfo.o"))
    write(here / "b/host.o", sample("nvidia/bin/host_g.o"))
    return "b"


def test_a_headline_names_the_only_file_at_fault(mixed):
    assert "in host.o has no debug info" in run_json(mixed).json["diagnoses"][0]["message"]


def test_one_error_covers_commands_with_and_without_an_option_to_remove(mixed):
    result = run_json(mixed, "--require", "full")
    (error,) = (item for item in result.json["diagnoses"] if item["severity"] == "error")
    assert error["fix"]["compile"]["add"] == ["-G"] and "remove -lineinfo where it is given" in error["fix"]["text"]
    fixes = [finding["fix"] for finding in result.findings if finding["rule"] == "below-required"]
    assert sorted(fix.split()[0] for fix in fixes) == ["add", "replace"]


@pytest.mark.parametrize("policy", [(), ("--require", "full")])
def test_lines_from_nvcc_may_come_from_dopt(policy):
    assert "if -G is given already, remove -dopt on" in words(sample("G_dopt.o"), *policy)


@pytest.mark.parametrize("name", ["host_only_g.o", "nv22-O2-g.o"])
def test_the_fix_for_full_does_not_depend_on_a_policy(name):
    assert first_fix(sample(name))["compile"] == first_fix(sample(name), "--require", "full")["compile"]


def test_g_is_not_advised_where_it_was_given():
    assert first_fix(sample("nv22-O2-g.o"))["compile"]["add"] == ["-Xarch_device -O0"]


def test_a_source_map_that_leads_away_from_the_files_is_blamed(here):
    source = write(here / "src/k.cu", "\n" * 99)
    (here / "gone").mkdir()
    write(here / "k.ptx", ptx("k", lines=True).replace(b'"k.cu"', b'"%s"' % source.as_posix().encode()))
    finding = run_json("k.ptx", "--source-map", f"{source.parent}=gone").finding("source-missing")
    assert "--source-map leads to gone" in finding["seen"][0] and finding["fix"] == "leave that --source-map rule out"


def test_the_name_that_is_offered_selects_an_openmp_kernel():
    path = sample("nv15-old-driver.o")
    assert "--kernel can select saxpy:9." in words(path, "--kernel", "nope")
    assert run_json(path, "--kernel", "saxpy:9").images


def test_the_table_says_that_totals_count_a_kernel_once(here, mixed):
    assert "totals count them once" in words(mixed) and "totals count" not in words("b/lines.o")


def test_a_stripped_debug_build_is_first_told_how_to_debug_it(here):
    program = bytearray(sample("exe_G").read_bytes())
    symbols = next(
        index for index, section in enumerate(ELFFile(BytesIO(program)).iter_sections()) if section.name == ".symtab"
    )
    (headers,) = struct.unpack_from("<Q", program, 40)
    struct.pack_into("<II", program, headers + 64 * symbols, 0, 0)  # This makes the symbol table a null section.
    found = run_json(write(here / "app", bytes(program))).json["diagnoses"]
    (fix,) = (item["fix"] for item in found if "debug-survives-strip" in item["rules"])
    assert "-s" in fix["link"]["remove"] and not fix["compile"]["remove"]
    assert "-G" in fix["alternatives"][0]["compile"]["remove"]


def test_any_lost_parameter_is_a_note_under_require_full_and_fails_no_gate():
    """In llvm-dis, two of saxpy's four parameters have only an undefined value."""
    saxpy, rule = (sample("rdc_clang15.o"), "--kernel", "saxpy"), "variables-optimized-out"
    assert rule not in run_json(*saxpy).rules | run_json(*saxpy, "--require", "lines").rules
    for gate in ((), ("--fail-on", rule)):
        result = run_json(*saxpy, "--require", "full", *gate)
        assert (result.status, result.finding(rule)["severity"]) == (0, "note")
        assert "-Xarch_device -O0" in result.finding(rule)["fix"]
    assert run(sample("rdc_clang15.o"), "--require", "full", "--fail-on", rule).status == 1


def test_a_pass_does_not_deny_the_note_that_it_shows():
    gate = ("--require", "full", "--fail-on", "variables-optimized-out")
    result = run_json(sample("rdc_clang15.o"), "--kernel", "saxpy", *gate)
    assert result.status == 0 and result.finding("variables-optimized-out")["severity"] == "note"
    assert "gave only a note" in result.json["summary"] and "did not fire" not in result.json["summary"]
