"""Builds inputs at one and ten times a size, to show that time and memory grow no faster."""

import json
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from .workloads import CACHE, ROOT

_SAMPLES = ROOT / "samples/nvidia/bin"
_DATABASE = "compile_commands.json"
_HIP = ["clang-22", "-x", "hip", "-nogpuinc", "-nogpulib", "--offload-arch=gfx90a", "-g", "-O1", "-c"]
_PRELUDE = f'#include "{ROOT}/samples/amd/src/minihip.h"\n'


def _images(path: Path, scale: int) -> None:
    path.write_bytes((_SAMPLES / "compress_none.fatbin").read_bytes() * 500 * scale)


def _kernels(path: Path, scale: int) -> None:
    kernels = (f"__global__ void k{number}(int *p) {{ p[LANE] += {number}; }}\n" for number in range(2000 * scale))
    source = (_PRELUDE + "".join(kernels)).encode()
    subprocess.run([*_HIP, "--offload-device-only", "-", "-o", path], input=source, check=True)


def _files(path: Path, scale: int) -> None:
    path.mkdir()
    for number in range(500 * scale):
        shutil.copy(_SAMPLES / "lineinfo.o", path / f"{number}.o")


def _host_dwarf(path: Path, scale: int) -> None:
    """Link one kernel after many copies of a host unit with a megabyte of DWARF."""
    types = "".join(
        f"static struct s{n} {{ int a, b, c, d, e, f; }} v{n} __attribute__((used));\n" for n in range(9000)
    )
    filler, kernel = path.with_suffix(".filler.o"), path.with_suffix(".kernel.o")
    subprocess.run(["clang-22", "-x", "c", "-g", "-fPIC", "-c", "-", "-o", filler], input=types.encode(), check=True)
    subprocess.run([*_HIP, "-fPIC", ROOT / "samples/amd/src/a.hip", "-o", kernel], check=True)
    subprocess.run(["ld.lld-22", "-shared", *[filler] * 40 * scale, kernel, "-o", path], check=True)


def _commands(path: Path, scale: int) -> None:
    """Write a CMake build folder in which every source has one base name, and every object the same kernels."""
    entries = []
    for number in range(200 * scale):
        source, output = f"../part{number}/basic.cu", f"CMakeFiles/part{number}.dir/basic.cu.o"
        (path / output).parent.mkdir(parents=True)
        shutil.copy(_SAMPLES / "plain.o", path / output)
        entries.append({"directory": ".", "file": source, "command": f"nvcc -c {source} -o {output}"})
    (path / _DATABASE).write_text(json.dumps(entries), encoding="utf-8")


DIMENSIONS: dict[str, Callable[[Path, int], None]] = {
    "images-per-file": _images,
    "kernels-per-image": _kernels,
    "files-per-folder": _files,
    "host-dwarf": _host_dwarf,
    "compile-commands": _commands,
}


def built(dimension: str, scale: int) -> Path:
    """Return the path of the input at this scale, building it if it is not cached."""
    path = CACHE / f"{dimension}-{scale}"
    if not path.exists():
        partial = CACHE / f"{path.name}-partial"
        shutil.rmtree(partial, ignore_errors=True)
        DIMENSIONS[dimension](partial, scale)
        partial.rename(path)
    return path


def arguments_for(path: Path) -> list[str]:
    """Return the arguments that name an input. A build folder is given to -p too."""
    return [str(path), "-p", str(path)] if (path / _DATABASE).is_file() else [str(path)]


def exit_status_for(path: Path) -> int:
    """Return the status of `--require lines`. A build folder fails, so that an edit is worked out for each object."""
    return int((path / _DATABASE).is_file())


def size_of(path: Path) -> int:
    """Return the bytes in a file, or in the files of a folder."""
    return sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file())
