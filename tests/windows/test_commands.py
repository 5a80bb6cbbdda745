"""The command in a process of its own, where Windows differs: workers are spawned, and pipes translate line ends."""

import subprocess
import sys

import pytest

from support.command import Result, run
from support.containers import ptx, zip_file
from support.samples import sample, write

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="run it with make test-windows")
MAIN = "import sys; from debugaudit.inspector.cli import main; sys.exit(main())"


def spawn(*arguments, stdin=b""):
    command = [sys.executable, "-c", MAIN, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=300)
    assert b"Traceback" not in done.stderr and b"internal error" not in done.stdout + done.stderr, done.stderr
    return Result(done.returncode, done.stdout.decode(), done.stderr.decode())


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """130 MB of fat binaries, and their number."""
    fatbin = sample("compress_none.fatbin").read_bytes()
    copies = 130_000_000 // len(fatbin)
    return write(tmp_path_factory.mktemp("large") / "large.fatbin", fatbin * copies), copies


def test_two_workers_on_a_large_file(large):
    path, copies = large
    result = spawn(path, "-j", "2", "--require", "lines", "--format", "json")
    one = run(sample("compress_none.fatbin"), "--format", "json")
    assert (result.status, len(result.images)) == (0, copies * len(one.images))


def test_more_workers_than_windows_can_wait_for(here):
    for number in range(8):
        write(here / f"d/{number}.o", sample("G.o").read_bytes() + bytes(6 << 20))
    result = spawn("d", "-j", "64", "--max", "none", "--format", "json")
    assert (result.status, len(result.images)) == (1, 16)


def test_a_large_member_leaves_no_temporary_file(here, monkeypatch):
    (here / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(here / "temp"))
    fatbin = sample("compress_none.fatbin").read_bytes()
    wheel = zip_file({"lib/k.fatbin": fatbin * (40_000_000 // len(fatbin))})
    assert spawn("-", "-j", "2", "--require", "lines", stdin=wheel).status == 0
    assert spawn("-", "--max", "none", stdin=sample("G.o").read_bytes() + bytes(9 << 20)).status == 1
    assert not list((here / "temp").iterdir())


def test_a_name_that_the_child_demangles(here):
    write(here / "k.ptx", ptx(f"_Z4namePf{'S_' * 12}"))
    result = spawn("k.ptx", "--kernel", "name(*)", "--require", "lines")
    assert result.status == 1 and "name(float*, float*" in result.out


@pytest.mark.parametrize("output_format", ["table", "json", "markdown", "html", "sarif"])
def test_a_report_is_the_same_bytes_in_a_pipe_and_in_a_file(here, output_format):
    write(here / "größe 核.o", sample("G.o"))
    piped = spawn("größe 核.o", "--format", output_format)
    assert run("größe 核.o", "--format", output_format, "-o", "report").status == piped.status == 0
    assert (here / "report").read_bytes() == piped.out.encode() and "\r" not in piped.out


@pytest.mark.parametrize("glob", ["dist", "dist/*", "dist\\*", ".\\dist\\", "DIST/*.O"])
def test_a_path_selector_with_either_separator(here, glob):
    write(here / "dist/lib/k.o", sample("G.o"))
    write(here / "debugaudit.toml", f"max = 'full'\r\n[[override]]\r\npath = '{glob}'\r\nmax = 'none'\r\n")
    assert [run(path).status for path in ("dist", ".\\dist\\lib\\k.o", here / "dist")] == [1, 1, 1]


def test_an_input_on_another_drive_than_the_configuration(here):
    config = write(here / "debugaudit.toml", "max = 'full'\n[[override]]\npath = 'bin/*'\nmax = 'none'")
    if config.drive == sample("G.o").drive:
        pytest.skip("needs two drives, as wine has")
    assert run(sample("G.o")).status == 1


def test_a_pattern_that_no_shell_has_expanded(here):
    write(here / "dist/a.o", sample("plain.o"))
    write(here / "dist/b.o", sample("G.o"))
    assert run("dist\\*.o", "--max", "none").status == 1
    assert run("dist\\*.whl", "--max", "none").status == 2


def test_extract_compare_and_explain(here):
    assert run("extract", sample("G.o"), "-o", "out").status == 0
    assert run("extract", sample("G.o"), "-o", "out").status == 2
    assert [run("compare", "out", sample(name)).status for name in ("G.o", "plain.o")] == [0, 1]
    assert "below-required" in run("explain").out


def test_a_log_passes_through_byte_for_byte():
    log = b"first\r\nsecond\n\x1athird\r\n"
    assert spawn("where", sample("G.o"), "-", stdin=log).out.encode() == log


def test_a_report_to_the_null_device():
    assert run(sample("G.o"), "-o", "NUL").status == 0
