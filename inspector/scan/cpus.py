"""Counts the CPUs that this process may use, which is the default for `--jobs`.

A container usually sees all the processors of its host, and is limited by the quota of its control group instead.
More workers than that would only take more memory.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress


def usable_cpus(proc: str = "/proc/self") -> int:
    """Return how many CPUs this process may run on, or its smallest CPU quota, rounded up, if that is less."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        return min([cpus, *filter(None, map(_quota, _group_folders(proc)))])
    except (OSError, ValueError):  # This system has no control groups, or does not describe them as Linux does.
        return cpus


def _group_folders(proc: str) -> Iterator[str]:
    """Yield the folder of this process's control group, and of each visible group above it, whose quota also binds."""
    groups: dict[str, list[str]] = {}
    for line in _lines(f"{proc}/cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = _parts(path)
    for line in _lines(f"{proc}/mountinfo"):
        mount, _, file_system = line.partition(" - ")
        kind = file_system.partition(" ")[0]
        if kind == "cgroup2" or (kind == "cgroup" and "cpu" in file_system.split()[-1].split(",")):
            # A container often has only its own part of the hierarchy mounted, which begins at `root`.
            root, mount_point = map(_unescaped, mount.split(" ")[3:5])
            group, top = groups.get(kind), _parts(root)
            if group is not None and group[: len(top)] == top and ".." not in group:
                yield from (
                    os.path.join(mount_point, *group[len(top) : end]) for end in range(len(top), len(group) + 1)
                )


def _quota(folder: str) -> int | None:
    """Return the number of CPUs that a control group may keep busy, or None if it has no quota."""
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # These are of cgroup v2 and v1.
        with suppress(OSError):
            quota, period = (word for name in names for word in " ".join(_lines(f"{folder}/{name}")).split())
            return (int(quota) + int(period) - 1) // int(period) if quota.isdigit() else None
    return None


def _lines(path: str) -> list[str]:
    with open(path, "rb") as file:
        return [os.fsdecode(line) for line in file.read().splitlines()]


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part]


def _unescaped(path: str) -> str:
    """Undo the octal escapes in which `mountinfo` writes spaces and backslashes."""
    return re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), path)
