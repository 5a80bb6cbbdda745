"""What real compilers record of their sources, and the way to pin the times."""

import os
from pathlib import Path

import pytest

from support.command import run, run_json

HIP = "-x hip -nogpuinc -nogpulib --offload-arch=gfx90a"
BOTH = ("--sources", "--fail-on", "source-missing,source-changed")


@pytest.mark.parametrize(
    ("build", "source"),
    [
        ("nvcc -arch=sm_80 -lineinfo -c", "basic.cu"),
        (f"clang-22 {HIP} -g -c", "a.hip"),
        (f"clang-15 {HIP} -g -save-temps -c", "a.hip"),
        (f"clang-22 {HIP} -g -fgpu-rdc -c", "a.hip"),
    ],
)
def test_a_source_is_found_until_it_is_edited(sh, build, source):
    sh(build, source, "-o", "k.o")
    assert run("k.o", *BOTH).status == 0
    Path(source).write_text("")
    assert run_json("k.o", *BOTH).finding("source-changed")["severity"] == "error"


def test_pinned_times_make_a_build_reproducible(sh):
    def build_after_checkout(time, *pin):
        os.utime("basic.cu", (time, time))
        if pin:
            sh("touch -d", *pin, "basic.cu")
        sh("nvcc -arch=sm_80 -lineinfo -cubin basic.cu -o k.cubin")
        return Path("k.cubin").read_bytes()

    assert build_after_checkout(1e9) != build_after_checkout(2e9)
    assert "touch -d @0" in run_json("k.cubin").finding("embedded-timestamps")["fix"]
    assert build_after_checkout(1e9, "@0") == build_after_checkout(2e9, "@0")
    assert run("k.cubin", "--fail-on", "embedded-timestamps").status == 0
