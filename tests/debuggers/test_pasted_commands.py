"""The command in the fix of source-missing, pasted into the debuggers, makes them show the source."""

import subprocess

import pytest

from support.command import run
from support.pasting import FOLDERS, pasted_lines
from support.samples import write

SOURCE = "__attribute__((global)) void k(int *p) { *p = 12345; }\n"
HIP = ["-x", "hip", "--offload-arch=gfx90a", "-nogpulib", "-nogpuinc", "--offload-device-only"]


@pytest.mark.parametrize("debugger", ["gdb", "cuda-gdb"])
@pytest.mark.parametrize("recorded", ["/ci/{}", "."], ids=["substitute-path", "directory"])
@pytest.mark.parametrize("folder", FOLDERS)
def test_the_debugger_finds_the_source(here, monkeypatch, folder, recorded, debugger):
    moved = here / f"{folder} moved"
    write(moved / "k.hip", SOURCE)
    # The host program has the same file at the same recorded path, and needs no debugger for AMD's code.
    build = ["clang-22", "-g", f"-fdebug-compilation-dir={recorded.format(folder)}"]
    subprocess.run([*build, *HIP, "--no-gpu-bundle-output", "k.hip", "-o", "k.hsaco"], cwd=moved, check=True)
    subprocess.run([*build, "-w", "-x", "c", "-shared", "k.hip", "-o", here / "k.so"], cwd=moved, check=True)
    monkeypatch.chdir(here)
    command, _ = pasted_lines(run(moved / "k.hsaco", "--sources").out)

    def listing(*commands):
        script = write(here / "commands", "\n".join([*commands, "list k", ""]))
        return subprocess.run([debugger, "-nx", "-batch", "-x", script, "k.so"], capture_output=True, text=True).stdout

    assert "12345" not in listing()
    assert "12345" in listing(command)
