"""What is printed for pasting is pasted into the system's shell. tests/debuggers does the same with gdb."""

import json
import subprocess
import sys

import pytest

from debugaudit.inspector.quoting import for_shell
from support.command import run
from support.pasting import FOLDERS, moved_source, pasted_lines

WORDS = ["plain/path=.", "two words", "R&D (old)", "%PATH% ^ 100%", "$HOME `id`; it's", "ends in\\", "<a>|b*", "~"]


def in_shell(code, line):
    """Run the Python `code` with the arguments that the shell makes of `line`."""
    command = f'{for_shell(sys.executable)} -c "{code}" {line}'
    return subprocess.run(command, shell=True, input="", capture_output=True, text=True)


@pytest.mark.parametrize("word", WORDS)
def test_a_word_arrives_as_one_argument(word):
    done = in_shell("import json, sys; print(json.dumps(sys.argv[1:]))", f"{for_shell(word)} next")
    assert json.loads(done.stdout) == [word, "next"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_printed_source_map_mends_the_audit(here, monkeypatch, folder):
    monkeypatch.chdir(moved_source(here, folder))
    gate = "k.ptx --sources --fail-on source-missing"
    assert run(*gate.split()).status == 1
    _, option = pasted_lines(run(*gate.split()).out)
    done = in_shell("import sys; from debugaudit.inspector.cli import main; sys.exit(main())", f"{gate} {option}")
    assert done.returncode == 0, done.stdout + done.stderr
