"""An input that another program truncates or overwrites while it is mapped ends no command by a signal."""

import os
import signal
import subprocess
import sys

import pytest

from support import containers
from support.command import SCRIPT
from support.samples import sample, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses to truncate a mapped file")

MAPPED = 9 << 20
FAULT = b"=========     at second(float *, const float *, int)+0x130\n"
# Runs the program, and empties the input in whichever process makes the Nth call of a function.
SABOTEUR = """
import importlib, itertools, os, sys
module, name, nth, path, *arguments = sys.argv[1:]
module, calls = importlib.import_module(module), itertools.count(1)
real = getattr(module, name)
def truncating(*args):
    result = real(*args)
    if next(calls) == int(nth):
        os.truncate(path, 0)
    return result
setattr(module, name, truncating)
from debugaudit import inspector
from debugaudit.inspector.cli import main
sys.exit(inspector.audit(path, max="full").exit_status if arguments == ["api"] else main(arguments))
"""


@pytest.fixture
def library(tmp_path):
    entry = containers.fatbin_entry(sample("chain_sm80.cubin").read_bytes() + bytes(MAPPED), 2)
    return write(tmp_path / "k.fatbin", containers.fatbin(entry) * 3)


def sabotaged(library, function, nth, *arguments):
    command = [sys.executable, "-c", SABOTEUR, *function.rsplit(".", 1), nth, library, *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, cwd=library.parent, timeout=120, text=True)


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    "function", ["debugaudit.parsers.unpack.loader.open_regular", "debugaudit.parsers.read.open_view"]
)
@pytest.mark.parametrize(
    "command",
    [
        "k.fatbin --max full",
        "compare k.fatbin k.fatbin",
        "where k.fatbin second+0x130",
        "where k.fatbin chain.h:3",
        "extract k.fatbin -o out",
    ],
)
def test_every_command_says_that_the_file_changed(library, command, function, jobs):
    done = sabotaged(library, function, 1, *command.split(), "--jobs", jobs)
    assert done.returncode == 3, done.stderr
    assert "changed while it was being read" in done.stderr
    assert "died" not in done.stderr and "internal error" not in done.stderr


def test_the_api_returns_a_report(library):
    assert sabotaged(library, "debugaudit.parsers.read.open_view", 1, "api").returncode == 3


def test_extract_writes_nothing_from_a_file_that_changed_after_it_was_listed(library):
    done = sabotaged(
        library, "debugaudit.inspector.commands.extract.write_atomically", 1, "extract", library, "-o", "out"
    )
    assert done.returncode == 3 and "changed while it was being read" in done.stderr
    (written,) = (library.parent / "out").iterdir()
    assert written.read_bytes().startswith(sample("chain_sm80.cubin").read_bytes())


@pytest.mark.parametrize("size", [0, 4 * MAPPED])
def test_a_log_goes_on_without_frames_once_the_file_is_overwritten(library, size):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([SCRIPT, "where", library, "-"], bufsize=0, **pipes) as process:
        process.stdin.write(FAULT + b"mark\n")
        assert b"chain.h:3" in b"".join(iter(process.stdout.readline, b"mark\n"))
        library.write_bytes(bytes(size))
        later = b"=========     at first(float *, const float *, int)+0x40\n"
        out, err = process.communicate(later, timeout=120)
    assert (process.returncode, out) == (3, later)
    assert err.count(b"changed while it was being read") == 1


def test_a_bus_error_of_another_cause_still_ends_the_process(library, tmp_path):
    program = """
import mmap, os, sys
from debugaudit.parsers.binary.files import open_regular
ours = open_regular(sys.argv[1])
with open(sys.argv[2], "rb") as file:
    foreign = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
os.truncate(sys.argv[2], 0)
foreign[0]
"""
    other = write(tmp_path / "other", os.urandom(16))
    done = subprocess.run([sys.executable, "-c", program, library, other], cwd=tmp_path, timeout=120)
    assert done.returncode == -signal.SIGBUS
