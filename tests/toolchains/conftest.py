"""These tests build with real compilers. One that is missing skips its tests, or under CI=true fails them."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support.samples import SAMPLES


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}; .ci/install-toolchains installs it")


@pytest.fixture
def need():
    """The path of a program, or of the file that an environment variable names."""

    def need(name):
        found = os.environ.get(name) if name.isupper() else shutil.which(name)
        return found or lacking(name)

    return need


@pytest.fixture
def sh(here, need):
    """Runs a command in a folder that holds the samples' sources."""
    for source in SAMPLES.glob("*/src/*"):
        shutil.copy(source, here)

    def sh(command, *more, check=True):
        program, *arguments = shlex.split(command)
        done = subprocess.run([need(program), *arguments, *map(str, more)], capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    return sh


@pytest.fixture
def cuda_path(need):
    """Where nvcc says its toolkit is. The nvcc on PATH may be a link or a script."""
    said = subprocess.run([need("nvcc"), "--dryrun", "-x", "cu", "-c", os.devnull], capture_output=True, text=True)
    here = next(line.partition("=")[2] for line in said.stderr.splitlines() if line.startswith("#$ _HERE_="))
    return Path(here).resolve().parent


@pytest.fixture
def llvm_spirv_15(tmp_path, need, monkeypatch):
    """Clang 15 runs the translator by its plain name."""
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/llvm-spirv").symlink_to(need("llvm-spirv-15"))
    monkeypatch.setenv("PATH", f"{tmp_path / 'tools'}{os.pathsep}{os.environ['PATH']}")
