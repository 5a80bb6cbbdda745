"""Counts the CPUs that this process may use, which is the default for `--jobs`.

A container usually sees all the processors of its host, and is limited by the quota of its control group instead.
More workers than that would only take more memory.
"""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def usable_cpus(proc: Path = Path("/proc/self")) -> int:
    """Return how many CPUs this process may run on, or its smallest CPU quota, rounded up, if that is less."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        return min([cpus, *filter(None, map(_quota, _group_folders(proc)))])
    except (OSError, ValueError):  # This system has no control groups, or does not describe them as Linux does.
        return cpus


def _group_folders(proc: Path) -> Iterator[Path]:
    """Yield the folder of this process's control group, and of each visible group above it, whose quota also binds."""
    groups: dict[str, Path] = {}
    for line in _lines(proc / "cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = Path(path)
    for line in _lines(proc / "mountinfo"):
        mount, _, file_system = line.partition(" - ")
        kind = file_system.partition(" ")[0]
        if kind == "cgroup2" or (kind == "cgroup" and "cpu" in file_system.split()[-1].split(",")):
            # A container often has only its own part of the hierarchy mounted, which begins at `root`.
            root, mount_point = map(_unescaped, mount.split(" ")[3:5])
            if (group := groups.get(kind)) and group.is_relative_to(root) and ".." not in group.parts:
                below = group.relative_to(root)
                yield from (Path(mount_point, folder) for folder in (below, *below.parents))


def _quota(folder: Path) -> int | None:
    """Return the number of CPUs that a control group may keep busy, or None if it has no quota."""
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # These are of cgroup v2 and v1.
        with suppress(OSError):
            quota, period = (word for name in names for word in (folder / name).read_text("ascii").split())
            return math.ceil(int(quota) / int(period)) if quota.isdigit() else None
    return None


def _lines(path: Path) -> list[str]:
    return [os.fsdecode(line) for line in path.read_bytes().splitlines()]


def _unescaped(path: str) -> str:
    """Undo the octal escapes in which `mountinfo` writes spaces and backslashes."""
    return re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), path)
