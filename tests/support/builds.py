"""Builds one small program in many ways, and asks LLVM's and NVIDIA's tools what its device code has."""

import os
import re
import shlex
import subprocess
from functools import cache, cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from .command import run

# Each source has the parameters `scale` and `values` and the local `scaled` on the device, and a local on the host.
_BODY = "{\n  float scaled = scale * values[0];\n  values[1] += scaled;\n  values[2] *= scaled + scale;\n}\n"
_HOST = "int host(int given) {\n  int doubled = 2 * given;\n  return doubled;\n}\n"
_LAUNCH = """struct dim3 { unsigned x, y, z; };
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
"""
_KERNEL = f"__attribute__((global)) void step(float scale, float *values) {_BODY}{_HOST}"
# These stand in for OpenMP's device runtime, so that a target region can be linked without it.
_RUNTIME = """#pragma omp begin declare target device_type(nohost)
#define STUB __attribute__((weak, nodebug))
#if __clang_major__ < 16
STUB int __kmpc_target_init(void *a, char b, _Bool c, _Bool d) { return -1; }
STUB void __kmpc_target_deinit(void *a, char b, _Bool c) {}
#else
STUB int __kmpc_target_init(void *a, void *b) { return -1; }
STUB void __kmpc_target_deinit(void) {}
#endif
STUB int __kmpc_get_hardware_thread_id_in_block(void) { return 0; }
STUB void __kmpc_barrier_simple_spmd(void *a, int b) {}
#pragma omp end declare target
"""
SOURCES = {
    "nvcc.cu": _KERNEL
    + "void launch(float *on) { step<<<1, 1>>>(2, on); }\n",  # LTO drops a kernel that nothing launches.
    "clang.cu": _LAUNCH + _KERNEL,
    "clang.hip": _LAUNCH + _KERNEL,
    "openmp.c": _RUNTIME
    + f"void step(float scale, float *values) {{\n#pragma omp target map(values[0:3])\n{_BODY}}}\n{_HOST}",
}
VARIABLES = {"scale", "values", "scaled"}


class Commands(NamedTuple):
    """A compile command, the link command if there is one, and the variables that are set for both."""

    source: str
    compile: str
    link: str = ""
    environment: tuple[str, ...] = ()

    def fixed(self, fix):
        """Return the commands with a fix of the JSON report applied, word for word."""
        return self._replace(
            compile=_edited(self.compile, fix["compile"]),
            link=self.link and _edited(self.link, fix["link"]),
            environment=tuple(fix["environment"]["set"]),
        )


def _edited(command, edit):
    for option in edit["remove"]:
        command = re.sub(f" {re.escape(option)}(?= |$)", "", command)
    return " ".join((command, *edit["add"]))


def output_of(command, folder=None, environment=()):
    variables = os.environ | dict(assignment.split("=", 1) for assignment in environment)
    done = subprocess.run(shlex.split(command), cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


class Builder:
    """Builds each set of commands once, however many tests ask for it."""

    def __init__(self, folder):
        self._folder = folder
        self.build = cache(self._build)
        self._compile = cache(self._compile_once)

    def _build(self, commands):
        compiled = self._compile(commands._replace(link=""))
        if not commands.link:
            return Built(compiled, compiled)
        linked = Path(mkdtemp(dir=self._folder), "step.so")
        output_of(f"{commands.link} {compiled} -o {linked}", linked.parent, commands.environment)
        return Built(compiled, linked)

    def _compile_once(self, commands):
        folder = Path(mkdtemp(dir=self._folder))
        (folder / commands.source).write_text(SOURCES[commands.source])
        output_of(f"{commands.compile} -c {commands.source} -o step.o", folder, commands.environment)
        return folder / "step.o"


class Built:
    """What one build wrote. debugaudit only cuts the images out of it; other tools say what they hold."""

    def __init__(self, compiled, final):
        self.compiled, self.final = compiled, final

    @cached_property
    def images(self):
        folder = Path(mkdtemp(dir=self.final.parent))
        run("extract", self.final, "-o", folder)
        native = (path for path in sorted(folder.iterdir()) if path.read_bytes().startswith(b"\x7fELF"))
        images = [image for image in map(NativeImage, native) if image.machine_code]
        assert images
        return images

    @cached_property
    def host_dies(self):
        """The kinds of DIE that the host has, which show its debug level."""
        if not re.search(r"X86-64|AArch64", output_of(f"llvm-readelf-22 -h {self.compiled}")):
            return set()
        return set(re.findall(r"DW_TAG_\w+", output_of(f"llvm-dwarfdump-22 --debug-info {self.compiled}")))


class NativeImage:
    """A cubin or an AMD code object."""

    def __init__(self, path):
        self._path = path
        self._is_cubin = path.suffix == ".cubin"

    @cached_property
    def _dwarf(self):
        # llvm-dwarfdump fails on some of a cubin's relocations, and prints the DWARF all the same.
        command = ["llvm-dwarfdump-22", "--debug-info", "--debug-line", self._path]
        return subprocess.run(command, capture_output=True, text=True).stdout

    @cached_property
    def machine_code(self):
        """The bytes of the sections that hold the function `step`, in hexadecimal."""
        listing = output_of(f"llvm-readelf-22 --sections --symbols --wide {self._path}")
        if not re.search(r"FUNC.*step", listing):
            return ""
        names = set(re.findall(r"\] (\.text\S*step\S*|\.text) ", listing))
        dump = output_of(f"llvm-readelf-22 {' '.join(f'--hex-dump={name}' for name in sorted(names))} {self._path}")
        return "".join(re.findall(r"^0x\w+ (.{35})", dump, re.MULTILINE))

    @property
    def has_lines(self):
        """Whether the line table has rows for several lines of the source."""
        return len(set(re.findall(r"^0x\w{16} +([1-9]\d*) ", self._dwarf, re.MULTILINE))) > 1

    @property
    def debugger_finds_lines(self):
        """Whether there are lines and, except in a cubin, the compile unit through which gdb looks for them."""
        return self.has_lines and (self._is_cubin or "DW_TAG_compile_unit" in self._dwarf)

    @property
    def described_variables(self):
        return VARIABLES & set(re.findall(r'DW_AT_name\s+\("(\w+)"\)', self._dwarf))

    @property
    def located_variables(self):
        dies = (die for die in self._dwarf.split("\n\n") if "DW_AT_location" in die)
        return VARIABLES & {name for die in dies for name in re.findall(r'"(\w+)"\)', die)}
