"""Checks each answer, then prints time as a ratio to each peer, and peak memory."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections import Counter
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
    rows = [row for name in names if name in CASES for row in _against_peers(CASES[name], options.runs)]
    _print(rows, "Case", "Time", "Peer", "Its time", "Ratio", "Goal", "Memory", "Goal", "Peer's memory")
    rows = [_lookup_cost(name, options.runs) for name in names if name in lookups.COMPARISONS]
    _print(rows, "Lookup", "CPU time", "Peer", "Its CPU time", "Ratio", "Goal", "Memory", "Goal", "Peer's memory")
    rows = [_refusal(name, options.runs) for name in names if name in hostile.INPUTS]
    _print(rows, "Hostile input", "Size", "Time", "Goal", "Memory")
    rows = [_growth(name, options.runs) for name in names if name in scaling.DIMENSIONS]
    _print(rows, "Dimension", "Input", "Time", "Growth", "Memory", "Growth")
    print(f"{len(os.sched_getaffinity(0))} CPUs, Python {sys.version.split()[0]}")


def _print(rows: list[list[str]], *headers: str) -> None:
    if rows:
        print(tabulate(rows, headers, "github", disable_numparse=True), end="\n\n")


def _report(path: Path, *flags: str) -> bytes:
    command = [*shlex.split(DEBUGAUDIT), str(path), "--no-config", "--format", "json", *flags]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def _check(case: Case, path: Path) -> None:
    report = _report(path)
    images = json.loads(report)["files"][0]["images"]
    found = Counter((image["format"], image["level"]) for image in images)
    if found != case.images:
        raise SystemExit(f"{case.name}: expected {case.images}, and found {dict(found)}")
    matched = len({unit["source"] for image in images for unit in image.get("host_units", ())})
    if case.host_units not in (None, matched):
        raise SystemExit(f"{case.name}: expected {case.host_units} host units, and found {matched}")
    for flags in (["--no-shortcuts"], ["--jobs", "1"]):
        if _report(path, *flags) != report:
            raise SystemExit(f"{case.name}: {' '.join(flags)} changes the report")


def _check_where(case: Case, command: str) -> None:
    for flags in ("", "--no-shortcuts"):
        done = subprocess.run(shlex.split(f"{command} --format json {flags}"), stdout=subprocess.PIPE, check=True)
        found = tuple(frame["line"] for place in json.loads(done.stdout)["places"] for frame in place["frames"])
        if found != case.lines:
            raise SystemExit(f"{case.name} {flags}: expected the lines {case.lines}, and found {found}")


def _against_peers(case: Case, runs: int) -> list[list[str]]:
    print(case.name, file=sys.stderr)
    path = case.path()
    ours = f"{DEBUGAUDIT} {'where' if case.lines else ''} {shlex.quote(str(path))} {case.flags}"
    if case.lines:
        _check_where(case, ours)
    else:
        _check(case, path)
    torch = shlex.quote(str(library("torch"))) if any("{torch}" in peer.command for peer in case.peers) else ""
    theirs = [peer.command.format(shlex.quote(str(path)), torch=torch) for peer in case.peers]
    our_memory, *their_memory = map(peak_megabytes, [ours, *theirs])
    our_time, *their_times = median_seconds([ours, *theirs], runs)
    return [
        [
            *(case.name, f"{our_time:.3g} s", peer.name, f"{seconds:.3g} s"),
            *(f"{our_time / seconds:.2f}", _goal(our_time / seconds, peer.goal)),
            *(f"{our_memory:.0f} MB", _goal(our_memory, case.memory_goal), f"{memory:.0f} MB"),
        ]
        for peer, seconds, memory in zip(case.peers, their_times, their_memory, strict=True)
    ]


def _lookup_cost(name: str, runs: int) -> list[str]:
    print(name, file=sys.stderr)
    case = lookups.COMPARISONS[name]()
    jobs = case.job, case.peer
    for job in jobs:
        lookups.check(name, job)
    our_memory, their_memory = (peak_megabytes(job.for_shell) for job in jobs)
    ours, theirs = median_seconds([job.with_status_check for job in jobs], runs, clock=cpu_clock)
    return [
        *(name, f"{ours:.3g} s", case.peer_name, f"{theirs:.3g} s"),
        *(f"{ours / theirs:.2f}", _goal(ours / theirs, case.goal)),
        *(f"{our_memory:.0f} MB", _goal(our_memory, case.memory_goal), f"{their_memory:.0f} MB"),
    ]


def _goal(value: float, goal: float | None) -> str:
    return "" if goal is None else f"{goal:g}" if value <= goal else f"{goal:g}, missed"


def _refusal(name: str, runs: int) -> list[str]:
    print(name, file=sys.stderr)
    path = hostile.built(name)
    command = f"{DEBUGAUDIT} {shlex.quote(str(path))} --no-config"
    report = subprocess.run([*shlex.split(command), "--format", "json"], capture_output=True, check=False).stdout
    if b"--max-" not in report:
        raise SystemExit(f"{name}: no limit was reached")
    memory, (seconds,) = peak_megabytes(command), median_seconds([command], runs, status=3)
    size, goal = f"{path.stat().st_size:,} bytes", _goal(seconds, hostile.GOAL_SECONDS)
    return [name, size, f"{seconds:.2f} s", goal, f"{memory:.0f} MB"]


def _growth(dimension: str, runs: int) -> list[str]:
    print(dimension, file=sys.stderr)
    paths = [scaling.built(dimension, scale) for scale in (1, 10)]
    # One job, or the larger input alone would get a pool, and its growth would look better than it is.
    commands = [f"{DEBUGAUDIT} {shlex.join(scaling.arguments_for(path))} --jobs 1 --require lines" for path in paths]
    (low, high), (short, long) = map(peak_megabytes, commands), median_seconds(commands, runs)
    sizes = " to ".join(f"{scaling.size_of(path) / 1e6:.0f}" for path in paths)
    times, memory = f"{short:.2f} to {long:.2f} s", f"{low:.0f} to {high:.0f} MB"
    return [dimension, f"{sizes} MB", times, f"{long / short:.1f}x", memory, f"{high / low:.1f}x"]


main()
