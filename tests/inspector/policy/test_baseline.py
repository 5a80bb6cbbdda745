"""`--format exemptions` writes a configuration that accepts today's build, and nothing new or worse."""

import tomllib
import zipfile
from pathlib import Path

import pytest

from support.command import run, run_json
from support.samples import sample, write

BASELINE = ("--format", "exemptions", "-o", "debugaudit.toml")


def ptx(here, *kernels):
    """Write a library of PTX modules, each with one kernel. A name in capitals has lines."""
    modules = []
    for name in kernels:
        lines = (f'.file 1 "{name}.cu"\n', ".loc 1 1 1\n") if name.isupper() else ("", "")
        header = ".version 8.0\n.target sm_80\n.address_size 64\n"
        modules.append(f"{header}{lines[0]}.visible .entry {name.lower()}()\n{{\n{lines[1]}ret;\n}}\n")
    (here / "lib.ptx").write_text("".join(modules))
    return "lib.ptx"


@pytest.mark.parametrize(
    ("name", "gate"),
    [
        ("G.o", "--max none --fail-on absolute-paths,embedded-source"),
        ("plain.o", "--require full"),
        ("prebuilt.so", "--max none"),
        ("arrays.so", "--require full"),
        ("tile_G.fatbin", "--require full"),
        ("gcc-omp-ptx-g", "--max none"),
        ("glslc_g.spv", "--fail-on unoptimized-device-code --require full"),
        ("twice.7z", "--max none"),
    ],
)
def test_today_passes_a_second_run_changes_nothing_and_a_new_file_fails(here, name, gate):
    write(here / "d" / name, sample(name))
    status = run("d", *gate.split()).status
    assert status in (1, 3) and run("d", *gate.split(), *BASELINE).status == status
    text = Path("debugaudit.toml").read_text()
    assert all("level" in entry for entry in tomllib.loads(text)["exempt"])
    passed = run("d")
    assert passed.status == 0 and "looser" not in passed.out and "Unused" not in passed.out
    assert run("d", *gate.split(), *BASELINE).status == 0 and Path("debugaudit.toml").read_text() == text
    write(here / "d/new" / name, sample(name))
    assert run("d").status == status


MANY = [f"k{number}" for number in range(30)]


@pytest.mark.parametrize(
    ("gate", "today", "tomorrow"),
    [
        ("--max=none", ["a", "B"], ["a", "B", "C"]),
        ("--max=none", ["a", "B"], ["A", "B"]),
        ("--require=lines", ["A", "b"], ["A", "b", "c"]),
        ("--require=lines", ["A", "b"], ["a", "b"]),
        ("--require=lines", ["A", *MANY], ["a", *MANY]),
    ],
)
def test_other_code_in_the_same_library_stays_judged(here, gate, today, tomorrow):
    assert run(ptx(here, *today), gate, *BASELINE).status == 1
    assert len(Path("debugaudit.toml").read_text().splitlines()) < 10
    assert run("lib.ptx").status == 0
    assert run(ptx(here, *tomorrow)).status == 1


def test_every_name_of_a_library_is_accepted_in_the_next_version_but_no_rise(here):
    def install(version, name):
        for old in here.glob("lib/*"):
            old.unlink()
        (here / "lib/libk.so").symlink_to(write(here / f"lib/libk.so.{version}", sample(name)))

    install("1.2", "lineinfo.o")
    run("lib", "--max", "none", *BASELINE)
    install("2.0.1", "lineinfo.o")
    assert run("lib").status == 0
    install("2.0.1", "G.o")
    assert run("lib").status == 1


def test_damage_is_never_accepted(here):
    write(here / "d/k.o", sample("G.o"))
    (here / "d/cut.o").write_bytes(Path(sample("G.o")).read_bytes()[:3000])
    assert "does not accept" in run("d", "--max", "none", *BASELINE).err
    assert run("d").status == 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("debugaudit.toml", '# Ours.\nmax = "none"  # No more.\n\n[[exempt]]\npath = "x"  # Old.\nreason = "r"'),
        ("debugaudit.toml", '\ufeff# Ours.\r\n[[override]]\r\npath = "x"\r\nmax = "full"\r\n'),
        ("debugaudit.toml", 'exempt = [\n  {path = "x", reason = "r"},  # Old.\n]\n'),
        ("pyproject.toml", '[project]\nname = "p"  # Ours.\n'),
        ("pyproject.toml", "[tool.debugaudit]\n# Ours.\nallow-empty = true\n\n[tool.ruff]\nfix = true  # Theirs.\n"),
        ("pyproject.toml", '[[tool.debugaudit.exempt]]\npath = "x"\nreason = "r"\n\n[tool.ruff]\nfix = true\n'),
    ],
)
def test_the_file_keeps_every_line(here, name, text):
    Path(name).write_bytes(text.encode())
    assert run(write(here / "k.o", sample("G.o")), "--max", "none", "--format", "exemptions", "-o", name).status == 1
    after = Path(name).read_bytes().decode()
    assert set(text.lstrip("\ufeff").splitlines()) <= set(after.lstrip("\ufeff").splitlines())
    assert after.count("\r\n") == (after.count("\n") if "\r" in text else 0)
    assert run("k.o").status == 0


@pytest.mark.parametrize("arguments", [["--max=none", "--no-config"], ["--redact"], ["--format=json"]])
def test_a_configuration_is_never_replaced(here, arguments):
    Path("debugaudit.toml").write_text('max = "lines"  # Ours.')
    assert run(sample("G.o"), *BASELINE, *arguments).status == 2
    assert Path("debugaudit.toml").read_text() == 'max = "lines"  # Ours.'


def test_a_baseline_needs_a_policy(here):
    assert "needs a policy" in run(sample("G.o"), *BASELINE).err


def test_a_long_list_of_ones_own_kernels_is_not_generalised(here):
    passing, failing = [f"P{number}" for number in range(20)], [f"gen_{number}" for number in range(12)]
    run(ptx(here, *passing, *failing), "--require=lines", *BASELINE)
    assert run("lib.ptx").status == 0
    assert run(ptx(here, *passing, *failing, "gen_99")).status == 1


def test_a_family_of_passing_kernels_is_excepted_by_one_glob(here):
    family = [f"FAST_{number}" for number in range(12)]
    run(ptx(here, *family, *MANY), "--require=lines", *BASELINE)
    assert 'except-kernel = "fast_*"' in Path("debugaudit.toml").read_text()
    assert run("lib.ptx").status == 0


@pytest.mark.parametrize("in_a_wheel", [False, True])
def test_an_object_of_a_static_library_is_told_from_one_with_the_same_kernels(here, in_a_wheel):
    def build(first):
        data = b"!<arch>\n"
        for name, source in (("a.o/", first), ("b.o/", "lineinfo.o")):
            content = Path(sample(source)).read_bytes()
            data += f"{name:48}{len(content):<10}`\n".encode() + content + b"\n" * (len(content) % 2)
        Path("libk.a").write_bytes(data)
        with zipfile.ZipFile("p.whl", "w") as wheel:
            wheel.write("libk.a", "p/libk.a")
        return "p.whl" if in_a_wheel else "libk.a"

    run(build("plain.o"), "--max=none", *BASELINE)
    assert run(build("plain.o")).status == 0
    assert run(build("lineinfo.o")).status == 1


def test_a_printed_exemption_fits_the_pyproject_in_use(here):
    Path("pyproject.toml").write_text(text := '[tool.debugaudit]\nmax = "none"\n')
    Path("pyproject.toml").write_text(text + run_json(sample("prebuilt.so")).finding("above-maximum")["exemption"])
    assert run(sample("prebuilt.so")).status == 0


def test_a_copy_of_a_pyprojects_table_has_its_comments_and_no_other_tool(here):
    ours = '[tool.debugaudit]\n# Ours.\nmax = "none"\n', '[[tool.debugaudit.override]]\npath = "x"\nmax = "full"\n'
    Path("pyproject.toml").write_text(f'[tool.a]\nx = 1\n{ours[0]}[project]\nname = "p"\n[tool.b]\nx = 1\n{ours[1]}')
    assert run(sample("plain.o"), *BASELINE).status == 0
    assert Path("debugaudit.toml").read_text().split() == "".join(ours).split()


@pytest.mark.parametrize(
    ("member", "status"),
    [("p/_C.cpython-313-darwin.so", 0), ("p/_C.abi3.so", 0), ("p/_C.extra.so", 1), ("p/sub/p/_C.abi3.so", 1)],
)
@pytest.mark.parametrize("today", ["p/_C.cpython-311-darwin.so", "p/_C.abi3.so"])
def test_a_module_is_accepted_under_another_tag_and_no_other_name(here, today, member, status):
    for wheel, name in (("a.whl", today), ("b.whl", member)):
        with zipfile.ZipFile(wheel, "w") as archive:
            archive.write(sample("G.o"), name)
    run("a.whl", "--max", "none", *BASELINE)
    assert run("b.whl").status == status
