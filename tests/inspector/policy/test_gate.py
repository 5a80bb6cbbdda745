import pytest

from support.command import run, run_json
from support.containers import fatbin, fatbin_entry, ptx, zip_file
from support.damage import mutations, truncations
from support.samples import sample, write


@pytest.mark.parametrize(
    ("line", "status", "verdict"),
    [
        ("G.o", 0, None),
        ("G.o --require FULL", 0, "pass"),
        ("line_directives.o --require lines", 0, "pass"),
        ("line_directives.o --require line-tables", 1, "fail"),
        ("line_tables.o --max lines", 0, "pass"),
        ("line_tables.o --max line-directives", 1, "fail"),
        ("amd22-only-runtime-g --max none", 1, "fail"),  # the ceiling covers the runtime
        ("gcc-omp-ptx-none --max none", 1, "fail"),  # and vendor images
        ("xptxas_lineinfo.cubin --max none", 1, "fail"),  # PTX text without a line
        ("xptxas_lineinfo.cubin --max lines", 0, "pass"),
        ("sycl-aot-lost.so --max none", 1, "fail"),  # the embedded IR has it
        ("rdc_mixed_exe --require full --kernel step", 0, "pass"),
        ("rdc_mixed_exe --require full --kernel _Z5tally*", 1, "fail"),
        ("rdc_mixed_exe --require full --unit caller.cu", 0, "pass"),
        ("rdc_mixed_exe --require full --unit callee.cu", 1, "fail"),
        ("app_mixed --require full --unit c.hip", 0, "pass"),
        ("app_mixed --require full --unit nothing.hip", 3, "undecided"),
        ("app_no_sections --require lines --unit *.hip", 3, "undecided"),  # the images at none name no source
        ("nvidia/bin/libmixed.so --require full --unit build/*", 3, "undecided"),  # scale.cu is in an unknown folder
        ("nvidia/bin/libmixed.so --require full --unit /any/where/scale.cu", 1, "fail"),
        ("nvidia/bin/libmixed.so --require full --unit b*.cu", 0, "pass"),
        ("target_ids.o --require lines --arch gfx90a:xnack+", 0, "pass"),
        ("lto_lineinfo.o --require lines", 3, "undecided"),
        ("lto_lineinfo.o --require lines --allow-empty", 3, "undecided"),
        ("lto_lineinfo.o --require lines --arch sm_90 --allow-empty", 0, "pass"),
        ("lto_lineinfo.o --fail-on opaque-image", 1, "fail"),
        ("lto_lineinfo.o --fail-on image-missing", 0, "pass"),
        ("lto_lineinfo.o --fail-on mixed-kernels", 3, "undecided"),
        ("full_O2.o --fail-on variables-optimized-out", 1, "fail"),
        ("full_O2.o --fail-on variables-optimized-out --deep", 1, "fail"),
        ("both19-O2-g-stripped --fail-on lowered-by-optimization", 3, "undecided"),
        ("host_g.o --max none --fail-on host-only-debug,mixed-images", 1, "fail"),
        ("data_only.o --require lines", 3, "undecided"),
        ("data_only.o --max none", 1, "fail"),
        ("data_only.o --max lines", 1, "fail"),
        ("data_only.o --max full", 0, "pass"),
        ("no_device_code.o --max none", 3, "undecided"),
    ],
)
def test_exit_status_and_verdict(line, status, verdict):
    name, *flags = line.split()
    result = run_json(sample(name), *flags)
    assert (result.status, result.json["verdict"]) == (status, verdict)


def test_a_failure_names_the_kernels_and_counts_them():
    out = run(sample("rdc_mixed_exe"), "--require", "lines").out
    assert "tally(int*)" in out and "step(" not in out
    assert out.endswith("FAIL: 2 of 3 kernels are below line-directives\n")


def test_a_policy_that_is_met_turns_warnings_about_levels_into_notes():
    severities = [
        run_json(sample("host_g.o"), *flags).finding("host-only-debug")["severity"]
        for flags in ([], ["--max", "none"], ["--require", "lines"])
    ]
    assert severities == ["warning", "note", "warning"]


def test_nothing_to_judge_is_decided_for_each_argument(tmp_path):
    for name in ("G.o", "no_device_code.o", "app_stripped.debug"):
        write(tmp_path / name, sample(name))
    result = run_json(tmp_path, "--require", "full")
    assert (result.status, result.loud_rules) == (0, set())
    assert result.json["skipped"] == {"debug_companions": 1, "host_only_files": 1}
    assert run(tmp_path / "G.o", tmp_path / "no_device_code.o", "--require", "full").status == 3
    assert run(tmp_path, tmp_path / "G.o", "--require", "full").status == 0


def test_usage_comes_before_a_failure_and_a_failure_before_doubt(tmp_path):
    cut = write(tmp_path / "cut.o", sample("G.o").read_bytes()[:3000])
    assert run(cut, sample("plain.o"), "--require", "lines").status == 1
    assert run(cut, sample("G.o"), "--require", "lines").status == 3
    assert run(cut, sample("plain.o"), tmp_path / "absent", "--require", "lines").status == 2


def test_damage_neither_hides_its_neighbours_nor_yields_to_a_filter(tmp_path):
    entries = [fatbin_entry(ptx("before")), fatbin_entry(b"\x7fELF" + bytes(20), kind=2), fatbin_entry(ptx("after"))]
    path = write(tmp_path / "a.fatbin", fatbin(*entries))
    result = run_json(path)
    assert [image["level"] for image in result.images] == ["none", "unknown", "none"]
    assert (result.status, result.json["files"][0]["status"]) == (3, "damaged")
    (line,) = result.err.splitlines()
    assert str(path) in line and "[1]" in line and "offset 0x" in line and "expected" in line
    assert run(path, "--max", "none", "--kernel", "before").status == 3


def test_the_libraries_of_a_wheel_are_not_compared_with_each_other(tmp_path):
    wheel = zip_file({f"pkg/{name}": sample(name).read_bytes() for name in ("G.o", "plain.o")})
    assert not run_json(write(tmp_path / "pkg.whl", wheel)).loud_rules


WITH_DEBUG_INFO = """G.o exe_G G_nop.cubin math_G.ptx full_O0.o libmixed.a ccob2_zlib.hipfb host_lto.o host_coff.obj
    amd22-device-only.bc nested.offload cl-ocl100.spv zebin-g.bin app_no_sections"""


@pytest.mark.parametrize("name", WITH_DEBUG_INFO.split())
def test_a_cut_file_that_had_debug_info_never_passes_max_none(name, tmp_path):
    for number, (_, data) in enumerate(truncations(sample(name).read_bytes(), 25)):
        result = run_json(write(tmp_path / str(number), data), "--max", "none")
        assert result.status in (1, 3), len(data)
        assert result.json["files"][0]["status"] != "no-device-code", len(data)


@pytest.mark.parametrize("name", WITH_DEBUG_INFO.split())
def test_damage_ends_in_a_report_in_every_command_and_format(name, tmp_path):
    for number, (_, data) in enumerate(mutations(sample(name).read_bytes(), 30)):
        write(tmp_path / str(number), data)
    for output_format in ("table", "json", "markdown", "html", "sarif"):
        assert run(tmp_path, "--functions", "--format", output_format).status in (0, 3)
    assert run(tmp_path, "--max", "none", "--require", "none", "--redact-names").status in (1, 3)
    assert run("compare", sample(name), tmp_path).status in (0, 1, 3)
    assert run("where", tmp_path, "a.hip:17").status in (0, 1, 3)


@pytest.mark.parametrize("policy", [("--max", "none"), ("--fail-on", "embedded-source")])
def test_a_folder_with_only_the_compiler_checks_of_a_build_is_undecided(here, policy):
    write(here / "build/check.fatbin", fatbin(fatbin_entry(b".version 8.0\n.target sm_80\n.address_size 64\n")))
    run("build", "--format", "json", "-o", "folder.json")
    run("build/check.fatbin", "--format", "json", "-o", "file.json")
    assert [run(name, *policy).status for name in ("build", "folder.json")] == [3, 3]
    assert [run(name, *policy).status for name in ("build/check.fatbin", "file.json")] == [0, 0]
    assert run("build", *policy, "--allow-empty").status == 0
    write(here / "build/kernel.fatbin", fatbin(fatbin_entry(ptx())))
    assert run("build", *policy).status == 0
