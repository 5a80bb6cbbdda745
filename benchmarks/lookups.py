"""Times `where` with many locations, long logs and large libraries. Its cost must follow the size of the question."""

import json
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .cases import DEBUGAUDIT
from .workloads import CACHE, library

_PTX_KERNEL = """.visible .entry {symbol}(.param .u64 p) {{
.reg .b64 a; .reg .b32 b;
.loc 1 {line} 0
ld.param.u64 a, [p]; mov.u32 b, 1; st.global.u32 [a], b; ret;
}}
"""
_HIP = [
    "clang-22",
    "-x",
    "hip",
    "-nogpuinc",
    "-nogpulib",
    "--offload-arch=gfx90a",
    "-g",
    "-O1",
    "--offload-device-only",
]
_FEW_KERNELS, _FEW_LOCATIONS = 300, 100


class Job(NamedTuple):
    """A command, with what it must answer before it is timed."""

    command: str
    found: int | None = None  # This many locations must have a line. It is None for an audit.
    missing: int = 0  # This many must have none.
    log: Path | None = None

    @property
    def for_shell(self) -> str:
        """The command with its log on standard input."""
        return f"{self.command} < {shlex.quote(str(self.log))}" if self.log else self.command

    @property
    def with_status_check(self) -> str:
        """The command in a form that succeeds only if it exits as expected."""
        return f"{self.for_shell}; test $? = {int(self.missing > 0)}"


class Comparison(NamedTuple):
    """A job, and the smaller or simpler one whose CPU time it is compared with."""

    job: Job
    peer_name: str
    peer: Job
    goal: float | None
    memory_goal: int | None = None  # This is in MB.


def check(name: str, job: Job) -> None:
    """Exit with a message unless the expected numbers of locations have a line and have none."""
    if job.found is None:
        return
    output = subprocess.run(f"{job.for_shell} --format json", shell=True, capture_output=True, check=False).stdout
    report = json.loads(output)
    statuses = [query["exit_status"] for query in report.get("queries", [report])]
    counts = statuses.count(0), len(statuses) - statuses.count(0)
    if counts != (job.found, job.missing):
        raise SystemExit(f"{name}: expected {job.found} with a line and {job.missing} without, and found {counts}")


def _name(number: int) -> str:
    return f"scale_rows_{number}"


def _symbol(number: int) -> str:
    return f"_Z{len(_name(number))}{_name(number)}Pi"


def _image(kind: str, kernels: int) -> Path:
    """Return a PTX module, cubin or AMD code object in which kernel N is on line N of k.cu."""
    path, numbers = CACHE / f"kernels-{kernels}.{kind}", range(1, kernels + 1)
    if path.exists():
        return path
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        built = Path(folder, path.name)
        if kind == "ptx":
            bodies = "".join(_PTX_KERNEL.format(symbol=_symbol(number), line=number) for number in numbers)
            built.write_text(f'.version 8.0\n.target sm_80\n.address_size 64\n{bodies}.file 1 "/src/k.cu"\n')
        elif kind == "cubin":
            subprocess.run(["ptxas", "-arch=sm_80", "-lineinfo", _image("ptx", kernels), "-o", built], check=True)
        else:
            lines = (f"__attribute__((global)) void {_name(number)}(int *p) {{ *p = 1; }}\n" for number in numbers)
            Path(folder, "k.cu").write_text("".join(lines))
            subprocess.run([*_HIP, "--no-gpu-bundle-output", "k.cu", "-o", built], cwd=folder, check=True)
        built.rename(path)
    return path


def _functions_in(path: Path) -> dict[str, int]:
    """Return the address of each function that an ELF image defines, by its symbol."""
    table = subprocess.run(["readelf", "-sW", path], capture_output=True, text=True, check=True).stdout
    rows = map(str.split, table.splitlines())
    defined = (row for row in rows if row[3:4] == ["FUNC"] and row[-2] != "UND")
    return {row[-1]: int(row[1], 16) for row in defined if not row[-1].startswith("$")}


def _where(path: Path, locations: Sequence[str]) -> Job:
    return Job(f"{DEBUGAUDIT} where {shlex.join([str(path), *locations])}", found=len(locations))


def _where_in_log(path: Path, log_name: str, frames: Iterable[str], found: int = 0, missing: int = 0) -> Job:
    """Write a log of compute-sanitizer with one report for each frame, and return the job that annotates it."""
    log = CACHE / f"{log_name}.log"
    report = "========= Invalid __global__ write of size 4 bytes\n=========     at {}\n=========\n"
    log.write_text("".join(map(report.format, frames)))
    return Job(command=f"{DEBUGAUDIT} where {shlex.quote(str(path))} -", found=found, missing=missing, log=log)


def _locations(kind: str, form: str, kernels: int, count: int) -> Job:
    """Return the job that asks for `count` kernels. In `form`, the fields are a kernel's line, names and address."""
    path = _image(kind, kernels)
    addresses = _functions_in(path) if "address" in form else {}
    locations = [
        form.format(line=number, name=_name(number), symbol=_symbol(number), address=addresses.get(_symbol(number)))
        for number in range(kernels, 0, -(kernels // count))
    ]
    return _where(path, locations)


def _many_lines(kind: str) -> Comparison:
    many, one = (_locations(kind, "k.cu:{line}", 1000, count) for count in (100, 1))
    return Comparison(many, "one location", one, 3)


def _more_locations(kind: str, form: str) -> Comparison:
    large, small = (_locations(kind, form, _FEW_KERNELS * scale, _FEW_LOCATIONS * scale) for scale in (10, 1))
    return Comparison(large, "a tenth of both", small, 12)


def _unknown_names(kind: str, form: str, scale: int) -> Job:
    names = [f"scale_cols_{number}" for number in range(_FEW_LOCATIONS * scale)]
    frames = [form.format(name=name, length=len(name)) for name in names]
    return _where_in_log(_image(kind, _FEW_KERNELS * scale), f"unknown-{kind}-{scale}", frames, missing=len(frames))


def _more_unknown_names(kind: str, form: str) -> Comparison:
    return Comparison(_unknown_names(kind, form, 10), "a tenth of both", _unknown_names(kind, form, 1), 12)


def _absent_from_torch() -> Comparison:
    torch = library("torch")
    job = _where_in_log(torch, "absent-from-torch", ["my_own_kernel(float*, int)+0x40"], missing=1)
    return Comparison(job, "our audit", Job(f"{DEBUGAUDIT} {shlex.quote(str(torch))}"), 1.5)


def _xgboost_kernels() -> list[str]:
    """Return 100 kernels of XGBoost, which are taken from its units in turn so that few share an image."""
    path = CACHE / "xgboost-kernels.txt"
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            extract = ["cuobjdump", "-arch", "sm_80", "-xelf", "all", str(library("xgboost"))]
            subprocess.run(extract, cwd=folder, stdout=subprocess.DEVNULL, check=True)
            units = [sorted(_functions_in(cubin)) for cubin in sorted(Path(folder).iterdir())]
        in_turn = dict.fromkeys(name for index in range(100) for unit in units for name in unit[index : index + 1])
        path.write_text("\n".join([name for name in in_turn if "EmptyKernel" not in name][:100]))
    return path.read_text().split()


def _long_xgboost_log() -> Comparison:
    def job(repeats: int) -> Job:
        offsets = [16 * (repeat % 10) for repeat in range(repeats)]
        frames = [f"{kernel}+{offset:#x}" for kernel in _xgboost_kernels() for offset in offsets]
        return _where_in_log(library("xgboost"), f"xgboost-{repeats}", frames, found=len(set(frames)))

    return Comparison(job(100), "a hundredth of the log", job(1), None, memory_goal=200)


COMPARISONS: dict[str, Callable[[], Comparison]] = {
    "where-100-lines-cubin": partial(_many_lines, "cubin"),
    "where-100-lines-ptx": partial(_many_lines, "ptx"),
    "where-100-lines-amdgcn": partial(_many_lines, "amdgcn"),
    "where-more-lines": partial(_more_locations, "cubin", "k.cu:{line}"),
    "where-more-symbols": partial(_more_locations, "cubin", "{symbol}+0x10"),
    "where-more-signatures": partial(_more_locations, "cubin", "{name}(int*)+0x10"),
    "where-more-functions": partial(_more_locations, "amdgcn", "{name}"),
    "where-more-addresses": partial(_more_locations, "amdgcn", "{address:#x}"),
    "where-unknown-signatures": partial(_more_unknown_names, "cubin", "{name}(int*)+0x10"),
    "where-unknown-symbols": partial(_more_unknown_names, "amdgcn", "_Z{length}{name}Pi+0x10"),
    "where-torch-log": _absent_from_torch,
    "where-xgboost-log": _long_xgboost_log,
}
