"""An exemption with a `level` stops applying when the code gets worse, and the report points out weak entries."""

from pathlib import Path

import pytest

from debugaudit.inspector.model.globs import matches_path
from debugaudit.inspector.policy.stable_globs import stable_glob
from support.command import run
from support.samples import sample, write


def exempt(*lines):
    Path("debugaudit.toml").write_text("\n".join(["[[exempt]]", 'path = "k.o"', 'reason = "Theirs."', *lines]))


@pytest.mark.parametrize(
    ("gate", "level", "name", "status"),
    [
        ("--max none", "lines", "lineinfo.o", 0),
        ("--max none", "line-directives", "G.o", 1),
        ("--max none", "unknown", "G.o", 1),
        ("--require full", "lines", "lineinfo.o", 0),
        ("--require full", "lines", "plain.o", 1),
        ("--require full", "none", "lineinfo.o", 0),
        ("--require lines --max lines", "none", "plain.o", 0),
        ("--require lines --max lines", "none", "G.o", 1),
        ("--require lines --max lines", "full", "plain.o", 1),
        ("--fail-on absolute-paths", "lines", "lineinfo.o", 0),
        ("--fail-on absolute-paths", "lines", "G.o", 1),
        ("--max none", "full", "twice.7z", 3),
        ("--max none", "unknown", "twice.7z", 0),
    ],
)
def test_the_bound_holds_in_the_direction_of_the_policy(here, gate, level, name, status):
    exempt(f'level = "{level}"')
    assert run(write(here / "k.o", sample(name)), *gate.split()).status == status


def test_an_excepted_kernel_is_still_judged(here):
    exempt('except-kernel = "saxpy"')
    result = run(write(here / "k.o", sample("plain.o")), "--require", "lines")
    assert result.status == 1 and "FAIL: 1 of 2 kernels" in result.out


@pytest.mark.parametrize(
    ("line", "gate", "is_loose"),
    [
        ("", "--max none", True),
        ('level = "full"', "--max none", True),
        ('level = "none"', "--require full", True),
        ('level = "lines"', "--max none", False),
        ('level = "line-directives"', "--require full", False),
    ],
)
def test_a_loose_exemption_is_pointed_out(here, line, gate, is_loose):
    exempt(line)
    result = run(write(here / "k.o", sample("lineinfo.o")), *gate.split())
    assert result.status == 0
    assert ('level = "line-directives" is enough' in " ".join(result.out.split())) == is_loose


def test_a_placeholder_and_a_pass_by_exemption_alone_show_in_the_one_line(here):
    Path("debugaudit.toml").write_text('max = "none"\n[[exempt]]\npath = "k.o"\nreason = "say why here"')
    write(here / "k.o", sample("G.o"))
    out = run("k.o", "--quiet").out
    assert "placeholder" in out and "all of the device code is exempt" in out
    assert "all of the device code" not in run("k.o", write(here / "own.o", sample("plain.o")), "--quiet").out


@pytest.mark.parametrize(("flag", "is_beaten"), [("none", True), ("lines", False)])
def test_an_override_that_a_flag_beats_is_pointed_out(here, flag, is_beaten):
    Path("debugaudit.toml").write_text('[[override]]\npath = "k.o"\nmax = "lines"')
    assert ("gives way to --max" in run(write(here / "k.o", sample("lineinfo.o")), "--max", flag).out) == is_beaten


@pytest.mark.parametrize(
    ("today", "next_release", "another"),
    [
        ("p.libs/libv-36e11081.so.13.1.2", "p.libs/libv-99aa0001.so.14", "p.libs/libv-extra-99aa0001.so.13"),
        ("p/_C.cpython-311-x86_64-linux-gnu.so", "p/_C.cpython-313t-aarch64-linux-gnu.so", "p/_C2.abi3.so"),
        ("p/_C.cp311-win_amd64.pyd", "p/_C.cp312-win_arm64.pyd", "p/_D.cp311-win_amd64.pyd"),
        ("p-1.0rc1.data/lib/k.so", "p-1.1+cu128.data/lib/k.so", "p-extra-1.0.data/lib/k.so"),
        ("p-1.0-cp311-cp311-linux_x86_64.whl", "p-2.0-py3-none-any.whl", "q-1.0-py3-none-any.whl"),
        ("p.libs/libv-1a2b3c4d.3.21.so", "p.libs/libv-00ff00ff.3.23.so", "p.libs/libw-1a2b3c4d.3.21.so"),
        ("p.libs/libv-36e11081.so", "p.libs/libv-99aa0001.so", "p.libs/libv-profiler.so"),
        (f"p.libs/v-{'1a' * 16}.dll", f"p.libs/v-{'2b' * 16}.dll", "p.libs/v-extra.dll"),
        ("p/_C.cpython-311-darwin.so", "p/_C.cpython-312-darwin.so", "p/_C.extra.so"),
        ("p/_C.cp311-win_amd64.pyd", "p/_C.cp312-win_amd64.pyd", "p/_C.cpu.pyd"),
        ("lib/k_sm80.cubin", "lib/k_sm80.cubin", "lib/k_sm90.cubin"),
    ],
)
def test_a_glob_survives_a_release_and_takes_no_other_file(today, next_release, another):
    glob = (stable_glob(today),)
    assert [matches_path(name, glob) for name in (today, next_release, another)] == [True, True, False]


@pytest.mark.parametrize(
    ("gate", "name", "size", "says"),
    [
        ("--max=none", "G.o", None, "is exceeded: the code is now at full"),
        ("--require=full", "plain.o", None, "is exceeded: the code is now at none"),
        ("--max=none", "G.o", 3000, "could not be applied"),
        ("--max=none", "plain.o", None, "Unused exemption"),
    ],
)
def test_an_exemption_is_unused_only_if_its_code_no_longer_needs_it(here, gate, name, size, says):
    exempt('level = "lines"')
    out = " ".join(run(write(here / "k.o", sample(name).read_bytes()[:size]), gate).out.split())
    assert says in out and ("Unused" in out) == ("Unused" in says)
