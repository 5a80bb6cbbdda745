"""The default number of jobs, against control groups laid out as Linux, Docker and Kubernetes lay them out."""

import os
import sys

import pytest

from debugaudit.inspector.scan.cpus import usable_cpus

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has control groups")
V1, V2 = "cgroup cgroup rw,cpu,cpuacct", "cgroup2 cgroup2 rw,nsdelegate"


@pytest.fixture
def cpus_in(tmp_path, monkeypatch):
    """Return a function that lays out control groups on a machine with 16 CPUs, and counts the usable ones."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)), raising=False)

    def count(membership, mounts, files):
        (tmp_path / "cgroup").write_text(membership + "\n")
        lines = ["22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"]
        for root, folder, file_system in mounts:
            mount_point = str(tmp_path / folder).replace(" ", r"\040")
            lines.append(f"30 22 0:26 {root} {mount_point} rw,nosuid shared:4 - {file_system}\n")
        (tmp_path / "mountinfo").write_text("".join(lines))
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        return usable_cpus(str(tmp_path))

    return count


def v1_quota(folder, quota):
    return {f"{folder}/cpu.cfs_quota_us": quota, f"{folder}/cpu.cfs_period_us": 100000}


@linux_only
@pytest.mark.parametrize(
    ("quota", "cpus"),
    [("200000 100000", 2), ("250000 100000", 3), ("10000 100000", 1), ("200000 50000", 4), ("6400000 100000", 16)],
)
def test_a_quota_is_rounded_up_and_never_exceeds_the_processors(cpus_in, quota, cpus):
    assert cpus_in("0::/", [("/", "fs", V2)], {"fs/cpu.max": quota}) == cpus


@linux_only
@pytest.mark.parametrize(("pod", "container", "cpus"), [(300000, "max", 3), (300000, 800000, 3), ("max", 200000, 2)])
def test_the_smallest_quota_of_nested_groups_binds(cpus_in, pod, container, cpus):
    quotas = {"pods/a": pod, "pods/a/job": container, "pods/other": 100000}
    files = {f"my fs/{group}/cpu.max": f"{quota} 100000" for group, quota in quotas.items()}
    assert cpus_in("0::/pods/a/job", [("/", "my fs", V2)], files) == cpus


@linux_only
def test_nested_groups_of_version_1_beside_an_empty_version_2(cpus_in):
    mounts = [("/", "set", "cgroup cgroup rw,cpuset"), ("/", "cpu", V1), ("/", "unified", V2)]
    files = v1_quota("cpu", -1) | v1_quota("cpu/ci", 400000) | v1_quota("cpu/ci/job", -1) | v1_quota("cpu/x", 100000)
    assert cpus_in("4:cpu,cpuacct:/ci/job\n3:cpuset:/x\n0::/x", mounts, files) == 4


@linux_only
@pytest.mark.parametrize(("group", "cpus"), [("/docker/1f", 5), ("/docker/1f/step", 2), ("/docker/other", 16)])
def test_a_container_that_has_only_its_own_group_mounted(cpus_in, group, cpus):
    files = v1_quota("cpu", 500000) | v1_quota("cpu/step", 200000)
    assert cpus_in(f"4:cpu,cpuacct:{group}", [("/docker/1f", "cpu", V1)], files) == cpus


@linux_only
@pytest.mark.parametrize("files", [{}, {"fs/cpu.max": "max 100000"}, {"fs/cpu.max": ""}])
def test_without_a_quota_every_processor_is_usable(cpus_in, files):
    assert cpus_in("0::/", [("/", "fs", V2)], files) == 16


def test_without_control_groups_every_processor_is_usable(cpus_in, tmp_path):
    assert usable_cpus(str(tmp_path / "absent")) == 16
