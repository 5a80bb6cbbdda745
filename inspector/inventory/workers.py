"""Reads batches of payloads in other processes, or in this one where no other can be started."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial
from multiprocessing.connection import wait

from ...parsers.errors import Problem, Trouble
from ...parsers.read import Contents, Found, Reader, unknown_image
from ...parsers.unpack.payload import Payload, Source

Task = tuple[list[Payload], int, dict[Source, str]]  # the arguments of `Reader.read_parts`

_DIED = Problem(Trouble.UNREADABLE, "a worker process died while this was being read; try again with --jobs 1")
# No descriptor, process or thread is left; the system has no semaphores; a worker died as it started.
_CANNOT_START = (OSError, RuntimeError, ImportError)
_SECONDS_TO_START = 30
_MOST_ON_WINDOWS = 61  # the handles that one call can wait for, less the pool's own
_DESCRIPTORS_PER_WORKER, _SPARE_DESCRIPTORS = 2, 32
_reader: Reader


class Pool:
    def __init__(self, jobs: int, new_reader: Callable[[], Reader]) -> None:
        self._jobs, self._new_reader = jobs, new_reader
        self._own_reader = new_reader()
        self._executor = self._start()

    def submit(self, tasks: Sequence[Task]) -> Callable[[], list[Contents]]:
        """Starts the work, and returns the function that waits for it."""
        if self._executor:
            try:
                return partial(_result, self._executor.submit(_read_in_worker, tasks), tasks)
            except BrokenProcessPool:
                self.close()
                self._executor = self._start()
                return self.submit(tasks)
            except _CANNOT_START:
                pass  # spawned workers start one by one, as they are needed
        return partial(_read, self._own_reader, tasks)

    def close(self) -> None:
        if self._executor:
            _stop(self._executor)
            self._executor = None

    def _start(self) -> ProcessPoolExecutor | None:
        # A forked worker starts with the readers already imported, but also with every lock that another thread holds.
        forks = sys.platform == "linux"
        jobs = _affordable(self._jobs)
        if jobs < 2 or multiprocessing.current_process().daemon or (forks and threading.active_count() > 1):
            return None
        executor = None
        try:
            context = multiprocessing.get_context("fork" if forks else "spawn")
            executor = ProcessPoolExecutor(jobs, context, _prepare, (self._new_reader,))
            executor.submit(os.getpid).result(_SECONDS_TO_START)
        except _CANNOT_START:
            if executor:
                _stop(executor)
            return None
        return executor


def _affordable(jobs: int) -> int:
    """Workers that take the last descriptors would leave none for the inputs."""
    if sys.platform == "win32":
        return min(jobs, _MOST_ON_WINDOWS)
    free = os.sysconf("SC_OPEN_MAX") - _SPARE_DESCRIPTORS
    with suppress(OSError):
        free -= len(os.listdir("/dev/fd"))
    return min(jobs, free // _DESCRIPTORS_PER_WORKER)


def _stop(executor: ProcessPoolExecutor) -> None:
    """By itself, the executor would wait for the work in hand, and for ever if only some of its workers started."""
    workers = list(executor._processes.values())  # public from Python 3.14 on, as kill_workers()
    for worker in workers:
        worker.kill()
    # A worker that was killed in the middle of an answer leaves the executor's thread waiting for the rest.
    executor._result_queue._writer.close()  # type: ignore[attr-defined]
    with suppress(RuntimeError):  # that thread never started
        executor.shutdown()
    for worker in workers:
        worker.join()


def _result(future: Future[list[Contents]], tasks: Sequence[Task]) -> list[Contents]:
    try:
        return future.result()
    except BrokenProcessPool:
        lost = ([part._replace(problem=_DIED) for part in parts] for parts, *_ in tasks)
        return [Contents([Found(part, unknown_image(part)) for part in parts], [], []) for parts in lost]


def _prepare(new_reader: Callable[[], Reader]) -> None:
    global _reader
    _reader = new_reader()
    # A signal ends a worker at once and without a traceback, whatever the parent would do about it.
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _read_in_worker(tasks: Sequence[Task]) -> list[Contents]:
    return _read(_reader, tasks)


def _read(reader: Reader, tasks: Sequence[Task]) -> list[Contents]:
    return [reader.read_parts(*task) for task in tasks]
