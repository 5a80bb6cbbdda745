"""Builds with flang, Mojo, rustc and Julia, applies the first fix by rote, and asks LLVM's tools what came of it."""

import re
from pathlib import Path

import pytest

from support.command import run, run_json
from support.fix_edits import first_fix, with_options

LINES, FULL = "--require lines", "--require full"
NONE, AT_MOST_LINES = "--max none", "--max lines"
FAST = "--fail-on unoptimized-device-code"
FLANG = "PATH=$CUDA135/bin:$PATH flang-22 -fopenmp -nogpulib"
RUSTC = "RUSTC_BOOTSTRAP=1 $RUSTC store.rs -o {0}"
# In each command, {0} is the output and {1} the options.
COMMANDS = {
    "flang-amd": FLANG + " --offload-arch=gfx90a -fPIC -c step.f90 -o {0} {1}",
    "flang-nvidia": FLANG + " --offload-arch=sm_80 -c step.f90 -o {0} {1}",
    "Mojo-amd": "$MOJO build --target-accelerator gfx942 scale.mojo -o {0} {1}",
    "Mojo-nvidia": "$MOJO build --target-accelerator sm_80 scale.mojo -o {0} {1}",
    "rustc-amd": RUSTC + " --target amdgcn-amd-amdhsa -Ctarget-cpu=gfx90a --emit obj {1}",
    "rustc-nvidia": RUSTC + " --target nvptx64-nvidia-cuda -Ctarget-cpu=sm_80 --emit asm {1}",
    "Julia-amd": "$JULIA {1} julia_kernel.jl | llc-22 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj -o {0}",
}
CASES = {
    "flang-amd": [
        *(("-O2", LINES), ("-O2 -g0", LINES), ("-O2", FULL), ("-O2 -gline-tables-only", FULL)),
        *(("-O2 -g", AT_MOST_LINES), ("-O2 -g", NONE), ("-g", NONE), ("", NONE), ("-O2 -gline-tables-only", NONE)),
    ],
    "flang-nvidia": [("-O2", LINES), ("-O2", FULL), ("-g", AT_MOST_LINES), ("-g", NONE), ("", NONE), ("-g", FAST)],
    "Mojo-amd": [("", LINES), ("-g1", FULL), ("-g", AT_MOST_LINES), ("-g1", NONE)],
    "Mojo-nvidia": [("", LINES), ("", FULL), ("-g", AT_MOST_LINES), ("--debug-level full", NONE), ("-g", FAST)],
    "rustc-amd": [("-O", LINES), ("-O", FULL), ("-O -g", AT_MOST_LINES), ("-g", NONE), ("-Cdebuginfo=1", NONE)],
    # Without any debug info, nothing in rustc's PTX tells who made it.
    "rustc-nvidia": [
        *(("-O -Cdebuginfo=line-directives-only", gate) for gate in (FULL, NONE, "--require line-tables")),
        *(("-g", gate) for gate in (AT_MOST_LINES, NONE, FAST)),
    ],
    "Julia-amd": [("-g0", LINES), ("", FULL), ("-g2", AT_MOST_LINES), ("", NONE)],
}


def machine_code(sh, link_options):
    """Return the name of a file with the machine code of the output's only image."""
    output = "out"
    if run_json(output).images[0]["format"] == "bitcode":
        # Empty libraries stand in for OpenMP's runtimes, since nothing is run.
        sh("for name in omp omptarget; do gcc -shared -x c /dev/null -o lib$name.so; done")
        unresolved = "-Xoffload-linker --unresolved-symbols=ignore-all"
        sh(f"{FLANG} --offload-arch=gfx90a -shared -L. {unresolved} out -o out.so {link_options}")
        output = "out.so"
    assert run("extract", output, "-o", "images").status == 0
    (image,) = Path("images").iterdir()
    if image.suffix != ".ptx":
        return image
    sh(f"$CUDA135/bin/ptxas -arch sm_80 -lineinfo {image} -o out.cubin")
    return "out.cubin"


@pytest.mark.parametrize(("name", "options", "gate"), [(name, *case) for name in CASES for case in CASES[name]])
def test_the_first_fix_reaches_the_goal(sh, name, options, gate):
    sh(COMMANDS[name].format("out", options))
    (image,) = run_json("out").images
    assert image["compiler"]["name"] == name.partition("-")[0]
    assert not image.get("prebuilt")
    fix = first_fix("out", gate)
    sh(COMMANDS[name].format("out", with_options(options, fix["compile"])))
    after = run_json("out", *gate.split())
    assert (after.status, after.loud_rules) == (0, set())

    code = machine_code(sh, with_options("-O2", fix["link"]))
    dwarf = sh(f"llvm-dwarfdump-22 --debug-info --debug-line {code} || true")  # It fails on a cubin's registers.
    has_lines = bool(re.search(r"^0x[0-9a-f]{16} +[1-9]", dwarf, re.MULTILINE))
    has_variables = "DW_AT_location" in dwarf
    if gate == NONE:
        assert not has_lines and str(Path.cwd()).encode() not in Path(code).read_bytes()
    elif gate in (AT_MOST_LINES, FAST):
        assert not has_variables and has_lines == (name != "flang-nvidia")
    else:
        assert has_lines and (has_variables or gate != FULL)


@pytest.mark.parametrize("options", ["-O1 -g", "-O2 -g", "-gline-tables-only"])
def test_flang_cannot_give_nvidia_code_lines_alone(sh, options):
    sh("! " + COMMANDS["flang-nvidia"].format("out", options))
    sh(COMMANDS["flang-nvidia"].format("out", "-O2"))
    assert first_fix("out", f"{LINES} {AT_MOST_LINES}")["text"].startswith("no flag helps")
