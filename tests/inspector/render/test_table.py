from support.command import run
from support.containers import fatbin, fatbin_entry, ptx, zip_file
from support.samples import SAMPLES, sample, write
from support.widths import too_wide


def test_the_kernels_lead_and_not_the_runtime():
    (row,) = (line for line in run(sample("amd22-only-runtime-g")).out.splitlines() if line.startswith("saxpy.c"))
    assert row.split()[:5] == ["saxpy.c", "gfx90a", "(amdgcn)", "none", "1"]


def test_kernels_that_differ_are_counted():
    assert "2 none, 1 full" in run(sample("rdc_mixed_exe")).out


def test_functions_are_demangled_and_deep_adds_their_counts():
    assert "full  kernel    saxpy(int, float, float*, float*)" in run(sample("G.o"), "--functions").out
    assert "params 1/5" in run(sample("full_O2.o"), "--functions", "--deep").out


def test_thousands_of_images_fit_one_screen(tmp_path):
    entries = (fatbin_entry(ptx(f"k{n}" * 30, n % 7 > 0, 70 + n % 30), sm=70 + n % 30) for n in range(3000))
    lines = run(write(tmp_path / "a", fatbin(*entries)), "--require", "lines").out.splitlines()
    assert len(lines) <= 50 and max(map(len, lines)) <= 100
    assert lines[-1] == "FAIL: 429 of 3,000 kernels are below line-directives"


def test_a_folder_shares_one_table_within_the_width(monkeypatch):
    monkeypatch.chdir(SAMPLES.parent)  # A path is never broken, so a checkout in a deep folder would make wide lines.
    out = run(SAMPLES.name, "--deep", "--kernel", "saxpy*").out
    assert out.count("Reached") == 1 and not too_wide(out)


def test_a_long_path_loses_whole_folders_and_never_a_part_of_its_name(tmp_path):
    name = f"first{'.cpython-311-x86_64-linux-gnu' * 3}.so"
    members = {f"{'folder/' * 20}a.so": sample("G.o"), f"lib/{name}": sample("G.o")}
    wheel = write(tmp_path / "p.whl", zip_file({name: path.read_bytes() for name, path in members.items()}))
    deep, long = (line.split()[0] for line in run(wheel).out.splitlines() if "  sm_80 " in line)
    assert deep.startswith(".../folder/") and deep.endswith("/a.so") and long == f"lib/{name}"
