import errno
import multiprocessing
import os
import resource
import signal
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from debugaudit.inspector.scan import processes, scheduler, workers
from support.command import run, run_json
from support.containers import fatbin, fatbin_entry, ptx, zip_file
from support.elf_writer import Section, build_elf
from support.samples import SAMPLES, sample, write


@pytest.fixture
def pools(monkeypatch):
    """Makes small inputs count as large, and lists how many workers each pool had."""
    for name, value in {"_POOL_FROM": 0, "_BATCH_WEIGHT": 1, "_SPLIT_FROM": 0, "_SPLIT_AMONG_MANY_FROM": 0}.items():
        monkeypatch.setattr(scheduler, name, value)
    started, close = [], workers.Pool.close
    monkeypatch.setattr(workers.Pool, "close", lambda pool: (started.append(len(pool.workers)), close(pool)))
    return started


def test_splitting_and_the_number_of_jobs_change_nothing(tmp_path, request):
    wheel = write(
        tmp_path / "a.whl", zip_file({path.name: path.read_bytes() for path in SAMPLES.glob("nvidia/bin/*.o")})
    )
    arguments = [*sorted(SAMPLES.glob("*/bin")), wheel, "--functions"]
    whole = run_json(*arguments, "--jobs", "1")
    pools = request.getfixturevalue("pools")
    assert run_json(*arguments, "--jobs", "1") == whole and not pools
    assert run_json(*arguments, "--jobs", "3") == whole and pools == [3]


def test_a_small_input_starts_no_pool(monkeypatch):
    monkeypatch.delattr(workers, "Pool")
    assert run(sample("exe_G"), "--jobs", "8").status == 0


@pytest.mark.parametrize("deadly", [[3], [3, 5]], ids=["one", "all"])
def test_a_worker_that_dies_is_a_reported_error_and_the_rest_is_read(tmp_path, pools, monkeypatch, deadly):
    entries = b"".join(fatbin(fatbin_entry(ptx(f"k{number}"), codec="zstd")) for number in range(120))
    path, read = (
        write(tmp_path / "a.o", build_elf([Section(".nv_fatbin", entries)])),
        scheduler.PayloadReader.read_parts,
    )

    def die_on_one(reader, payloads, *rest):
        if payloads[0].location.startswith(tuple(f".nv_fatbin[{number}]" for number in deadly)):
            os.kill(os.getpid(), signal.SIGKILL)
        return read(reader, payloads, *rest)

    monkeypatch.setattr(scheduler.PayloadReader, "read_parts", die_on_one)
    result = run_json(path, "--jobs", "2", "--max", "none")
    assert result.status == 3 and "a worker process died" in result.err
    levels = [image["level"] for image in result.images]
    assert levels == ["unknown" if number in deadly else "none" for number in range(120)]


def test_the_total_limit_holds_across_tasks(tmp_path, pools, monkeypatch):
    monkeypatch.setattr("debugaudit.parsers.limits.DEFAULT_UNPACKED", 1 << 20)
    monkeypatch.setattr("debugaudit.parsers.limits.PLAUSIBLE_RATIO", 1)
    inner = zip_file({"zeros": bytes(900_000)})
    path = write(tmp_path / "a.zip", zip_file({f"{number}.zip": inner for number in range(40)}))
    results = [run_json(path, "--jobs", jobs) for jobs in (1, 2)]
    assert results[0] == results[1]
    assert results[0].status == 3 and "together unpack to more" in results[0].err


def children():
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == os.getpid():
                found.add(stat.parent.name)
    return found


def gate_three_files(leaked_descriptors=0):
    children_before, descriptors_before = children(), len(os.listdir("/dev/fd"))
    result = run_json(sample("G.o"), sample("plain.o"), sample("lineinfo.o"), "--max", "none", "--jobs", "64")
    assert (result.status, result.err, len(result.images)) == (1, "", 6)
    assert children() == children_before
    assert 0 <= len(os.listdir("/dev/fd")) - descriptors_before <= leaked_descriptors


def refuse(*_, **__):
    raise OSError(errno.ENOSYS, "Function not implemented")


def test_workers_need_no_semaphores(pools, monkeypatch):
    monkeypatch.setattr("multiprocessing.synchronize.SemLock.__init__", refuse)
    gate_three_files()
    assert pools[0] > 1


def test_without_threads_one_process_reads_everything(pools, monkeypatch):
    monkeypatch.setattr(workers, "_affordable", lambda _: 2)
    monkeypatch.setattr(threading.Thread, "start", refuse)
    gate_three_files()


@pytest.mark.parametrize("count", [0, 2])
def test_the_workers_that_start_are_enough(pools, monkeypatch, count):
    forks = iter([*[os.fork] * count, refuse])
    monkeypatch.setattr(os, "fork", lambda: next(forks)())
    gate_three_files(leaked_descriptors=4)  # multiprocessing leaves its two pipes open when fork fails
    assert pools == [count]


def test_when_workers_die_as_they_start_one_process_reads_everything(pools, monkeypatch):
    monkeypatch.setattr(workers, "_affordable", lambda _: 2)
    monkeypatch.setattr(workers, "_serve", lambda *_: os._exit(1))
    gate_three_files()
    assert pools == [2]


@pytest.mark.parametrize("free", [12, 40])
def test_few_descriptors_mean_few_workers(pools, free):
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + free, before[1]))
    try:
        gate_three_files()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
    assert bool(pools[0]) == (free == 40)


@pytest.fixture
def spawning(monkeypatch):
    monkeypatch.setattr(processes, "FORKS", False)


def test_spawned_workers_give_the_same_report(pools, spawning):
    arguments = [sample("G.o"), sample("plain.o"), sample("lineinfo.o"), "--functions"]
    assert run_json(*arguments, "--jobs", "2") == run_json(*arguments, "--jobs", "1")
    assert pools == [2] and not multiprocessing.active_children()


@pytest.mark.parametrize("way", ["forking", "spawning"])
def test_a_daemon_process_gets_its_report(pools, way, request):
    if way == "spawning":
        request.getfixturevalue(way)
    daemon = multiprocessing.get_context("fork").Process(target=gate_three_files, daemon=True)
    daemon.start()
    daemon.join(60)
    assert daemon.exitcode == 0


def test_no_worker_is_forked_beside_another_thread(pools):
    done = threading.Event()
    other = threading.Thread(target=done.wait)
    other.start()
    try:
        gate_three_files()
    finally:
        done.set()
        other.join()
    assert pools == [0]


def test_no_worker_starts_where_sigchld_is_ignored(pools):
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        gate_three_files()
    finally:
        signal.signal(signal.SIGCHLD, before)
    assert pools == [0] and not multiprocessing.active_children()


def test_an_interrupt_right_after_the_fork_ends_a_worker_in_silence(monkeypatch, capfd):
    run_worker = processes._run

    def interrupted(*arguments):
        os.kill(os.getpid(), signal.SIGINT)
        run_worker(*arguments)

    monkeypatch.setattr(processes, "_run", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    try:
        process = processes.Process(lambda pipe: pipe.send("still running"))
    finally:
        signal.signal(signal.SIGINT, before)
    with pytest.raises(EOFError):
        process.pipe.recv()
    process.close()
    assert capfd.readouterr().err == ""
