"""Measures the time and peak memory of a shell command."""

import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

_SECONDS_PER_COMMAND, _MOST_RUNS = 4, 40


@contextmanager
def _scratch() -> Iterator[str]:
    """Provide a temporary folder, since the peers unpack gigabytes into the current one."""
    folder = tempfile.mkdtemp()
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def _start(command: str, folder: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(command, shell=True, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def cpu_clock() -> float:
    """Return the user and system time of all the commands that have ended, with their workers."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _seconds(command: str, expected_status: int, clock: Callable[[], float]) -> float:
    with _scratch() as folder:
        start = clock()
        status = _start(command, folder).wait()
        elapsed = clock() - start
    if status != expected_status:
        raise SystemExit(f"exit status {status} from: {command}")
    return elapsed


def median_seconds(
    commands: Sequence[str], least_runs: int, status: int = 0, clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Return each command's median time, which is wall time unless another clock is given.

    The commands take turns, so that a busy moment of the machine falls on all of them. Quick ones run more often.
    """
    times: list[list[float]] = [[] for _ in commands]
    while len(times[0]) < least_runs or (len(times[0]) < _MOST_RUNS and max(map(sum, times)) < _SECONDS_PER_COMMAND):
        for command, seen in zip(commands, times, strict=True):
            seen.append(_seconds(command, status, clock))
    return [statistics.median(seen) for seen in times]


def peak_megabytes(command: str) -> float:
    """Return the sum of the peak memory of the command's processes. Shared pages count once for each.

    It takes a run of its own, as watching costs time. That run also fills the page cache for the timed ones.
    """
    peaks: dict[int, int] = {}
    most = 0
    with _scratch() as folder:
        process = _start(f"exec {command}" if "&&" not in command else command, folder)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            alive = list(_family(process.pid))
            peaks |= {pid: peak for pid in alive if (peak := _high_water_kib(pid))}
            most = max(most, sum(peaks.get(pid, 0) for pid in alive))
            time.sleep(0.005)
        process.returncode = os.waitstatus_to_exitcode(ended[1])
    return most * 1024 / 1e6


def _family(pid: int) -> Iterator[int]:
    yield pid
    for entry in os.scandir("/proc"):
        with suppress(OSError):
            if entry.name.isdigit() and int(entry.name) > pid:
                parent = Path(entry.path, "stat").read_text().rpartition(")")[2].split()[1]
                if int(parent) == pid:
                    yield from _family(int(entry.name))


def _high_water_kib(pid: int) -> int:
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1])
    return 0
