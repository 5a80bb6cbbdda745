"""Usage, `-o`, and the process's manners."""

import os
import pty
import resource
import signal
import subprocess

import pytest

from debugaudit.inspector import __version__
from debugaudit.inspector.cli import console
from debugaudit.inspector.rules import RULES
from support.command import SCRIPT, run, spawn
from support.samples import sample, write


def test_version_and_help():
    assert run("--version") == (0, f"debugaudit {__version__}\n", "")
    for command in ([], ["compare"], ["where"], ["extract"], ["explain"]):
        result = run(*command, "--help")
        assert result.status == 0 and "example" in result.out
        assert max(map(len, result.out.splitlines())) <= 100


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("", "give a file or folder"),
        ("absent", "absent: No such file or directory"),
        (". --requre full", "did you mean '--require'?"),
        (". --require ful", "did you mean 'full'?"),
        (". --fail-on mixed-image", "did you mean 'mixed-images'?"),
        (". --format jsno", "did you mean 'json'?"),
        (". --require full --max lines", "no build can pass"),
        (". --fail-on below-required", "give --require"),
        (". --jobs 0", "above 0"),
        (". --max-unpacked lots", "such as 4096"),
        (". -o absent/report", "its folder does not exist"),
        (". -o .", "it is a folder"),
        ("explain host-only", "did you mean 'host-only-debug'?"),
        ("where . a.cu", "expected FILE:LINE"),
        ("where . a.cu:0", "expected FILE:LINE"),
        ("compare .", "two builds"),
        ("extract .", "-o"),
    ],
)
def test_bad_usage_is_one_line(here, arguments, says):
    result = run(*arguments.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert says in result.err


def test_paths_and_options_mix_and_a_path_may_look_like_either(here):
    for name in ("-g.o", "compare"):
        write(here / name, sample("G.o"))
    assert run("./compare", "--require", "full", sample("plain.o")).status == 1
    assert run("--require", "full", "--", "-g.o", "compare").status == 0


@pytest.mark.parametrize("rule", RULES)
def test_explain(rule):
    result = run("explain", rule)
    assert result.out.startswith(f"{RULES[rule].severity}[{rule}]\n")
    assert len(result.out) > 200 and rule in run("explain").out


def test_output_goes_to_the_file_and_a_failure_to_the_log(here):
    result = run(sample("plain.o"), "--require", "full", "-o", "report")
    assert (result.status, result.out) == (1, "") and "FAIL" in result.err
    assert (here / "report").read_text() == run(sample("plain.o"), "--require", "full").out


def test_output_never_replaces_an_input_or_a_binary(here):
    for name in ("a.o", "b.o"):
        write(here / name, sample("G.o"))
        assert run("a.o", "-o", name).status == 2
        assert (here / name).read_bytes() == sample("G.o").read_bytes()


def test_a_full_disk_leaves_the_old_report(here):
    write(here / "report", "old")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))  # noqa: E731
    result = spawn(sample("G.o"), "-o", "report", preexec_fn=limit, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert (result.status, result.err) == (2, "debugaudit: cannot write report: File too large\n")
    assert (os.listdir(), (here / "report").read_text()) == (["report"], "old")
    assert run(sample("G.o"), "-o", "/dev/full").err == "debugaudit: cannot write /dev/full: No space left on device\n"


def test_a_closed_pipe_ends_quietly_with_the_verdict():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([SCRIPT, sample("plain.o"), "--require", "full"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM), (signal.SIGHUP, -signal.SIGHUP)]
)
def test_a_signal_ends_the_run_quietly_and_cleans_up(tmp_path, number, status):
    assert signalled(tmp_path, number, signal.SIG_DFL) == (status, b"")
    assert os.listdir(tmp_path) == []


def test_a_signal_that_was_ignored_stays_ignored(tmp_path):
    assert signalled(tmp_path, signal.SIGHUP, signal.SIG_IGN)[0] == 3


def signalled(folder, number, handler):
    options = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "env": os.environ | {"TMPDIR": str(folder)}}
    with subprocess.Popen([SCRIPT, "-"], preexec_fn=lambda: signal.signal(number, handler), **options) as child:
        child.stdin.write(bytes(1 << 20))  # more than a pipe holds, so it returns once the child is reading
        child.stdin.flush()
        child.send_signal(number)
        _, err = child.communicate(timeout=60)
    return child.returncode, err


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/stderr", "/dev/fd/2", "/proc/self/fd/{}", "link"])
@pytest.mark.parametrize("mode", ["ab", "wb"])
def test_output_to_an_open_descriptor_goes_on_with_the_log(here, name, mode):
    (here / "link").symlink_to("/dev/stderr")
    with open("log", mode, buffering=0) as log:
        log.write(b"earlier\n")
        command = [SCRIPT, sample("G.o"), "-o", name.format(log.fileno())]
        subprocess.run(command, stdout=log, stderr=log, pass_fds=[log.fileno()], check=True)
        log.write(b"later\n")
    assert (here / "log").read_text() == f"earlier\n{run(sample('G.o')).out}later\n"


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("arguments", [[sample("G.o")], [sample("G.o"), "-o", "/dev/fd/0"], ["explain"]])
def test_a_short_write_is_an_error(here, unbuffered, arguments):
    with open("out", "wb") as out:
        done = subprocess.run(
            [SCRIPT, *arguments],
            stdin=out,
            stdout=out,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": unbuffered},
        )
    assert done.returncode == 2 and done.stderr.endswith(b": File too large\n")


@pytest.mark.parametrize(("settings", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_is_for_terminals(settings, coloured):
    ours, theirs = pty.openpty()
    subprocess.run([SCRIPT, sample("none.o")], stdout=theirs, env=os.environ | {"TERM": "xterm"} | settings, check=True)
    shown = os.read(ours, 1 << 16)
    os.close(ours), os.close(theirs)
    assert (b"\x1b[" in shown) == coloured
    assert "\x1b" not in run(sample("none.o")).out


def test_progress_is_for_terminals(monkeypatch):
    monkeypatch.setattr(console, "_SECONDS_BEFORE_PROGRESS", -1)
    assert run(sample("G.o")).err == ""
    monkeypatch.setattr(console, "_is_terminal", lambda stream: True)
    assert "reading" in run(sample("G.o")).err
    assert "reading" in run("compare", sample("G.o"), sample("G.o")).err
