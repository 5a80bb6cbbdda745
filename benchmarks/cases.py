"""Lists what is timed against what, and the answer that must be right first."""

import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from . import many_units
from .workloads import CACHE, ROOT, core_dump, cutlass, large, library, wheel

PYTHON = shlex.quote(sys.executable)
DEBUGAUDIT = shlex.quote(str(Path(sys.executable).with_name("debugaudit")))


class Peer(NamedTuple):
    """A command whose time ours is compared with."""

    name: str
    command: str  # In it, {} stands for the input.
    goal: float | None  # This is the highest acceptable ratio of our time to the peer's.


class Case(NamedTuple):
    """One benchmark, with its input, its expected answer and its peers."""

    name: str
    path: Callable[[], Path]
    images: dict[tuple[str, str], int]  # These are the expected counts, by format and level.
    peers: tuple[Peer, ...]
    memory_goal: int | None = None  # This is in MB.
    flags: str = ""
    lines: tuple[int, ...] = ()  # If set, the case runs `where`, whose frames must have these lines.
    host_units: int | None = None  # This many host compile units must be matched to an image.
    counts_cpu_time: bool = False  # Otherwise wall time is compared.


_GREP = "readelf -SW *.cubin | grep -c debug_line; grep -c '\\.loc\\s' *.ptx; true"
_CUOBJDUMP = f"cuobjdump -all -xelf all -xptx all {{}} && {{{{ {_GREP}; }}}}"
_EXTRACT = "ln -s {} input && llvm-objdump-22 --offloading input"
_STATISTICS = 'for image in {}; do llvm-dwarfdump-22 --statistics "$image" || exit; done'
_AMD_STATISTICS = f"{_EXTRACT} && {_STATISTICS.format('input.*amdgcn*')}"
_DECOMPRESS = f"{PYTHON} {shlex.quote(str(ROOT / 'benchmarks/decompress_all.py'))} {{}}"
_ROCSPARSE = {("amdgcn", "full"): 777}
_TORCH = {("cubin", "none"): 2975}

_XGBOOST = {("cubin", "line-directives"): 336, ("cubin", "none"): 7, ("ptx", "line-directives"): 48, ("ptx", "none"): 1}


def _small() -> Path:
    return ROOT / "samples/nvidia/bin/lineinfo.o"


def _release_beside_its_lines() -> Path:
    wheel("xgboost-with-lines")
    return wheel("xgboost-without-lines")


def _cases() -> list[Case]:
    def cuobjdump(goal: float | None) -> Peer:
        return Peer("cuobjdump pipeline", _CUOBJDUMP, goal)

    def python(goal: float) -> tuple[Peer]:
        return (Peer("python -c pass", f"{PYTHON} -c pass", goal),)

    def without_locals(name: str, count: int) -> Case:
        peers = (Peer("our time with symbols", f"{DEBUGAUDIT} {{}}.symbols", 3),)
        return Case(
            name=name,
            path=partial(many_units.library, count),
            images={("amdgcn", "none"): count},
            peers=peers,
            memory_goal=200,
            host_units=count,
        )

    small = {("cubin", "line-directives"): 1, ("ptx", "line-directives"): 1}
    cuda_statistics = f"cuobjdump -all -xelf all -xptx all {{}} && {_STATISTICS.format('*.cubin')}"
    our_table = Peer("our table", f"{DEBUGAUDIT} {{}}", None)
    xgboost = partial(library, "xgboost")
    with_lines, lookup = shlex.quote(str(CACHE / "xgboost-with-lines.whl")), "EvaluateSplitsKernel+0x19f0 --arch sm_90"
    return [
        Case(name="xgboost", path=xgboost, images=_XGBOOST, peers=(cuobjdump(0.5),), memory_goal=200),
        Case(
            name="xgboost-markdown",
            path=xgboost,
            images=_XGBOOST,
            peers=(cuobjdump(1), our_table),
            flags="--format markdown",
        ),
        Case(
            name="xgboost-html", path=xgboost, images=_XGBOOST, peers=(cuobjdump(1), our_table), flags="--format html"
        ),
        Case(
            name="xgboost-sources",
            path=xgboost,
            images=_XGBOOST,
            peers=(Peer("our plain audit", f"{DEBUGAUDIT} {{}}", 2),),
            flags="--sources",
        ),
        Case(
            name="xgboost-where",
            path=xgboost,
            images=_XGBOOST,
            peers=(Peer("cuobjdump -xelf", "cuobjdump -arch sm_80 -xelf all {}", 1),),
            flags="EvaluateSplitsKernel+0x19f0 --arch sm_80",
            lines=(442, 607, 288),  # These come from nvdisasm -gi.
        ),
        Case(
            name="xgboost-lines-from",
            path=_release_beside_its_lines,
            images={},
            peers=(Peer("our plain lookup", f"{DEBUGAUDIT} where {with_lines} {lookup}", 3),),
            flags=f"{lookup} --lines-from {with_lines}",
            lines=(611, 298),  # These come from nvdisasm -gi.
        ),
        Case(
            name="core-dump",
            path=core_dump,
            images={("cubin", "line-directives"): 56},
            peers=(Peer("cuda-gdb", "cuda-gdb -nx -batch -ex 'target cudacore '{} -ex bt", 0.33),),
            memory_goal=300,
            lines=(2, 4, 9),  # These come from nvdisasm -gi.
        ),
        Case(
            name="xgboost-wheel",
            path=lambda: wheel("xgboost"),
            images=_XGBOOST,
            peers=(Peer("unzip", "unzip -q {}", 1.2),),
            memory_goal=200,
        ),
        Case(
            name="torch",
            path=lambda: library("torch"),
            images=_TORCH,
            peers=(cuobjdump(0.15), Peer("decompressing it all", _DECOMPRESS, 0.6)),
            memory_goal=200,
        ),
        Case(
            name="torch-gate",
            path=lambda: library("torch"),
            images=_TORCH,
            peers=(Peer("decompressing it all", _DECOMPRESS, 1.1),),
            memory_goal=200,
            flags="--max none",
        ),
        Case(
            name="torch-functions",
            path=lambda: library("torch"),
            images=_TORCH,
            peers=(our_table,),
            memory_goal=200,
            flags="--functions",
        ),
        Case("thrust", lambda: library("thrust"), {("cubin", "none"): 12, ("ptx", "none"): 1}, (cuobjdump(0.7),)),
        Case("cutlass", cutlass, {("cubin", "none"): 400, ("ptx", "none"): 400}, (cuobjdump(0.7),)),
        Case(
            "attention", lambda: library("attention"), {("cubin", "none"): 96, ("ptx", "none"): 48}, (cuobjdump(0.7),)
        ),
        Case("nvjpeg", lambda: library("nvjpeg"), {("cubin", "none"): 165, ("ptx", "none"): 10}, (cuobjdump(None),)),
        Case(
            name="rocsparse",
            path=lambda: library("rocsparse"),
            images=_ROCSPARSE,
            peers=(Peer("llvm-objdump", _EXTRACT, 2),),
            memory_goal=150,
        ),
        Case(
            name="rocsparse-deep",
            path=lambda: library("rocsparse"),
            images=_ROCSPARSE,
            peers=(Peer("llvm-dwarfdump", _AMD_STATISTICS, 0.5),),
            memory_goal=200,
            flags="--deep",
        ),
        Case(
            name="rocsparse-deep-arch",
            path=lambda: library("rocsparse"),
            images=_ROCSPARSE,
            peers=(Peer("our time on all targets", f"{DEBUGAUDIT} {{}} --deep", 0.4),),
            memory_goal=200,
            flags="--deep --arch gfx1030",
        ),
        Case(
            name="cufft",
            path=lambda: library("cufft"),
            images={("cubin", "none"): 3125, ("ptx", "none"): 8131, ("nvvm-lto", "unknown"): 12728},
            peers=(Peer("our CPU time on torch", f"{DEBUGAUDIT} {{torch}}", 1.3),),
            counts_cpu_time=True,
            memory_goal=150,
        ),
        Case(
            "large-cuda",
            lambda: large("cuda-full.o"),
            {("cubin", "full"): 1, ("ptx", "full"): 1},
            (Peer("llvm-dwarfdump", cuda_statistics, 1),),
        ),
        Case(
            "large-bitcode",
            lambda: large("hip-full.bc"),
            {("bitcode", "full"): 1},
            (Peer("llvm-dis", "llvm-dis-22 {} -o out", 1),),
        ),
        Case(
            "bitcode-types",
            lambda: large("hip-types.bc"),
            {("bitcode", "full"): 1},
            (Peer("our time without shortcuts", f"{DEBUGAUDIT} {{}} --no-shortcuts", 0.5),),
        ),
        without_locals("many-hip-units", many_units.UNITS),
        without_locals("many-host-units", 10),
        Case(name="small-json", path=_small, images=small, peers=python(9), flags="--format json"),
        Case("small-table", _small, small, python(9)),
    ]


CASES = {case.name: case for case in _cases()}
