"""Real code objects with a debug link, and the build paths that OpenMP keeps outside the debug info."""

from pathlib import Path

import pytest

from support.command import run, run_json

HIP = "clang-22 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a --offload-device-only --no-gpu-bundle-output -O2 -g"
OPENMP = "clang-22 -fopenmp -nogpulib --offload-device-only -gline-tables-only -O2"


@pytest.mark.parametrize(
    ("flags", "strip"), [("", "--strip-debug"), ("", "--strip-all"), ("-fhip-emit-relocatable", "--strip-debug")]
)
def test_a_debug_link_gives_the_answers_of_the_whole_file(sh, flags, strip):
    sh(f"{HIP} {flags} -ffunction-sections -c a.hip -o whole.hsaco")
    sh("llvm-objcopy-22 --only-keep-debug whole.hsaco k.debug")
    sh(f"llvm-objcopy-22 {strip} --add-gnu-debuglink=k.debug whole.hsaco k.hsaco")
    whole, linked = (run_json("where", name, "saxpy+0x40").json["places"] for name in ("whole.hsaco", "k.hsaco"))
    assert whole[0]["frames"][0]["line"] and linked[0]["frames"] == whole[0]["frames"]
    assert run("k.hsaco", "--require", "full", "--deep").status == 0
    Path("k.debug").unlink()
    assert "debug-info-split-off" in run_json("k.hsaco").rules
    assert run("k.hsaco", "--max", "none").status == 0


@pytest.mark.parametrize(
    "output",
    [
        "--offload-arch=gfx90a -emit-llvm -c",
        "--offload-arch=gfx90a -emit-llvm -S",
        "--offload-arch=sm_80 -S",
        "-fopenmp-targets=spirv64-intel -c",
    ],
)
def test_a_prefix_map_leaves_location_strings_and_a_relative_source_mends_them(sh, output):
    mapped = f"{OPENMP} {output} -ffile-prefix-map={Path.cwd()}=. -o k.out"
    sh(mapped, Path("bump.c").resolve())
    fix = run_json("k.out").finding("absolute-paths")["fix"]
    assert ("neutral folder" if "sm_80" in output else "relative path") in fix  # this PTX does not name its compiler
    sh(mapped, "bump.c")
    assert run("k.out", "--fail-on", "absolute-paths").status == 0
