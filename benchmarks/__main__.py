"""Checks each answer, then prints time as a ratio to each peer, and peak memory."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

from tabulate import tabulate

from . import hostile, lookups, scaling
from .cases import CASES, DEBUGAUDIT, Case
from .measure import cpu_clock, median_seconds, peak_megabytes
from .workloads import CACHE, library

_TOOLS = (
    "cuobjdump",
    "readelf",
    "llvm-objdump-22",
    "llvm-dwarfdump-22",
    "llvm-dis-22",
    "clang-22",
    "nvcc",
    "unzip",
    "cuda-gdb",
)
_Row = list[str]


def main() -> None:
    """Run the cases that the command line names, or all, and print their tables."""
    everything = [*CASES, *lookups.COMPARISONS, *hostile.INPUTS, *scaling.DIMENSIONS]
    parser = argparse.ArgumentParser("make bench ARGS=", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CASE", help=f"default: {' '.join(everything)}")
    parser.add_argument("--runs", type=int, default=3, help="the fewest timed runs of each command")
    options = parser.parse_args()
    names = options.names or everything
    if unknown := set(names) - set(everything):
        parser.error(f"unknown cases: {' '.join(sorted(unknown))}")
    if missing := [tool for tool in _TOOLS if not shutil.which(tool)]:
        parser.error(f"needs {', '.join(missing)}: run .ci/install-toolchains, then . .cache/toolchains/env")
    CACHE.mkdir(parents=True, exist_ok=True)
    failed: list[str] = []

    def measured(measure: Callable[[str, int], list[_Row]], group: Collection[str]) -> list[_Row]:
        rows = []
        for name in filter(group.__contains__, names):
            print(name, file=sys.stderr)
            try:
                rows += measure(name, options.runs)
            except (SystemExit, subprocess.CalledProcessError) as error:  # The other cases are still worth their time.
                print(error, file=sys.stderr)
                failed.append(name)
        return rows

    memory = ("Memory", "Goal", "Peer's memory")
    _print(measured(_against_peers, CASES), "Case", "Time", "Peer", "Its time", "Ratio", "Goal", *memory)
    _print(
        measured(_lookup_cost, lookups.COMPARISONS),
        "Lookup",
        "CPU time",
        "Peer",
        "Its CPU time",
        "Ratio",
        "Goal",
        *memory,
    )
    _print(measured(_refusal, hostile.INPUTS), "Hostile input", "Size", "Time", "Goal", "Memory")
    _print(measured(_growth, scaling.DIMENSIONS), "Dimension", "Input", "Time", "Growth", "Memory", "Growth")
    print(f"{len(os.sched_getaffinity(0))} CPUs, Python {sys.version.split()[0]}")
    if failed:
        raise SystemExit(f"failed: {' '.join(failed)}")


def _print(rows: list[_Row], *headers: str) -> None:
    if rows:
        print(tabulate(rows, headers, "github", disable_numparse=True), end="\n\n")


def _report(path: Path, *flags: str) -> bytes:
    command = [*shlex.split(DEBUGAUDIT), str(path), "--no-config", "--format", "json", *flags]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


@cache  # Several cases share an input, and reading it without shortcuts is slow.
def _stable_report(path: Path) -> bytes:
    """Return the JSON report, or exit with a message if it depends on the shortcuts or on the number of jobs."""
    report = _report(path)
    for flags in (["--no-shortcuts"], ["--jobs", "1"]):
        if _report(path, *flags) != report:
            raise SystemExit(f"{path.name}: {' '.join(flags)} changes the report")
    return report


def _check(case: Case, path: Path) -> None:
    images = json.loads(_stable_report(path))["files"][0]["images"]
    found = Counter((image["format"], image["level"]) for image in images)
    if found != case.images:
        raise SystemExit(f"{case.name}: expected {case.images}, and found {dict(found)}")
    matched = len({unit["source"] for image in images for unit in image.get("host_units", ())})
    if case.host_units not in (None, matched):
        raise SystemExit(f"{case.name}: expected {case.host_units} host units, and found {matched}")


def _check_where(case: Case, command: str) -> None:
    for flags in ("", "--no-shortcuts"):
        done = subprocess.run(shlex.split(f"{command} --format json {flags}"), stdout=subprocess.PIPE, check=True)
        found = tuple(frame["line"] for place in json.loads(done.stdout)["places"] for frame in place["frames"])
        if found != case.lines:
            raise SystemExit(f"{case.name} {flags}: expected the lines {case.lines}, and found {found}")


def _against_peers(name: str, runs: int) -> list[_Row]:
    case = CASES[name]
    path = case.path()
    ours = f"{DEBUGAUDIT} {'where' if case.lines else ''} {shlex.quote(str(path))} {case.flags}"
    if case.lines:
        _check_where(case, ours)
    else:
        _check(case, path)
    torch = shlex.quote(str(library("torch"))) if any("{torch}" in peer.command for peer in case.peers) else ""
    theirs = [peer.command.format(shlex.quote(str(path)), torch=torch) for peer in case.peers]
    our_memory, *their_memory = map(peak_megabytes, [ours, *theirs])
    clock = cpu_clock if case.counts_cpu_time else time.perf_counter
    our_time, *their_times = median_seconds([ours, *theirs], runs, clock=clock)
    return [
        [
            *(case.name, f"{our_time:.3g} s", peer.name, f"{seconds:.3g} s"),
            *(f"{our_time / seconds:.2f}", _goal(our_time / seconds, peer.goal)),
            *(f"{our_memory:.0f} MB", _goal(our_memory, case.memory_goal), f"{memory:.0f} MB"),
        ]
        for peer, seconds, memory in zip(case.peers, their_times, their_memory, strict=True)
    ]


def _lookup_cost(name: str, runs: int) -> list[_Row]:
    case = lookups.COMPARISONS[name]()
    jobs = case.job, case.peer
    for job in jobs:
        lookups.check(name, job)
    our_memory, their_memory = (peak_megabytes(job.for_shell) for job in jobs)
    ours, theirs = median_seconds([job.with_status_check for job in jobs], runs, clock=cpu_clock)
    row = [
        *(name, f"{ours:.3g} s", case.peer_name, f"{theirs:.3g} s"),
        *(f"{ours / theirs:.2f}", _goal(ours / theirs, case.goal)),
        *(f"{our_memory:.0f} MB", _goal(our_memory, case.memory_goal), f"{their_memory:.0f} MB"),
    ]
    return [row]


def _goal(value: float, goal: float | None) -> str:
    return "" if goal is None else f"{goal:g}" if value <= goal else f"{goal:g}, missed"


def _refusal(name: str, runs: int) -> list[_Row]:
    path = hostile.built(name)
    command = f"{DEBUGAUDIT} {shlex.quote(str(path))} --no-config"
    report = subprocess.run([*shlex.split(command), "--format", "json"], capture_output=True, check=False).stdout
    if b"--max-" not in report:
        raise SystemExit(f"{name}: no limit was reached")
    memory, (seconds,) = peak_megabytes(command), median_seconds([command], runs, status=3)
    size, goal = f"{path.stat().st_size:,} bytes", _goal(seconds, hostile.GOAL_SECONDS)
    return [[name, size, f"{seconds:.2f} s", goal, f"{memory:.0f} MB"]]


def _growth(dimension: str, runs: int) -> list[_Row]:
    paths = [scaling.built(dimension, scale) for scale in (1, 10)]
    # One job, or the larger input alone would get a pool, and its growth would look better than it is.
    commands = [f"{DEBUGAUDIT} {shlex.join(scaling.arguments_for(path))} --jobs 1 --require lines" for path in paths]
    low, high = map(peak_megabytes, commands)
    short, long = median_seconds(commands, runs, status=scaling.exit_status_for(paths[0]))
    sizes = " to ".join(f"{scaling.size_of(path) / 1e6:.0f}" for path in paths)
    times, memory = f"{short:.2f} to {long:.2f} s", f"{low:.0f} to {high:.0f} MB"
    return [[dimension, f"{sizes} MB", times, f"{long / short:.1f}x", memory, f"{high / low:.1f}x"]]


main()
