"""Reads batches of payloads in other processes, or in this one where no other can be started.

Each worker has a pipe of its own. ProcessPoolExecutor needs /dev/shm, loses every batch when one worker dies, cannot
end work in hand, and hangs under wine.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from queue import LifoQueue

from ...parsers.errors import Problem, Trouble
from ...parsers.read import Contents, Found, Reader, unknown_image
from ...parsers.unpack.payload import Payload, Source

Task = tuple[list[Payload], int, dict[Source, str]]  # the arguments of `Reader.read_parts`

_DIED = Problem(Trouble.UNREADABLE, "a worker process died while this was being read; try again with --jobs 1")
# A forked worker starts with the readers already imported, but also with every lock that another thread holds.
_FORKS = sys.platform == "linux"
_CANNOT_START = (OSError, RuntimeError)  # no descriptor, process or thread is left
_SECONDS_TO_START = 60
_DESCRIPTORS_PER_WORKER, _SPARE_DESCRIPTORS = 3, 32


class Pool:
    def __init__(self, jobs: int, new_reader: Callable[[], Reader]) -> None:
        self._new_reader, self._own_reader = new_reader, new_reader()
        self._jobs = _affordable(jobs)
        self.workers: list[_Worker] = []
        self._idle: LifoQueue[_Worker] = LifoQueue()
        self._threads = ThreadPoolExecutor(jobs)  # each waits for one worker's answer
        # Forks come before the first thread. Other workers start slowly, and so only when there is work for them.
        while _FORKS and len(self.workers) < self._jobs:
            self._add_worker()

    def submit(self, tasks: Sequence[Task]) -> Callable[[], list[Contents]]:
        """Starts the work, and returns the function that waits for it."""
        if len(self.workers) < self._jobs:
            self._add_worker()
        if self.workers:
            with suppress(*_CANNOT_START):
                return partial(self._result, self._threads.submit(self._delegate, tasks), tasks)
        return partial(_read, self._own_reader, tasks)

    def close(self) -> None:
        for worker in self.workers:
            worker.process.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self.workers:
            worker.close()

    def _add_worker(self) -> None:
        try:
            worker = _Worker(self._new_reader)
        except _CANNOT_START:
            self._jobs = len(self.workers)
        else:
            self.workers.append(worker)
            self._idle.put(worker)

    def _delegate(self, tasks: Sequence[Task]) -> list[Contents] | None:
        worker = self._idle.get()
        try:
            return worker.read(tasks)
        finally:
            # The last to die stays, and turns down whatever is still waiting.
            if worker.is_alive or not any(other.is_alive for other in self.workers):
                self._idle.put(worker)

    def _result(self, future: Future[list[Contents] | None], tasks: Sequence[Task]) -> list[Contents]:
        results = future.result()
        return _read(self._own_reader, tasks) if results is None else results


class _Worker:
    def __init__(self, new_reader: Callable[[], Reader]) -> None:
        self._pipe, far_end = multiprocessing.Pipe()
        context = multiprocessing.get_context("fork") if _FORKS else multiprocessing.get_context("spawn")
        self.process = context.Process(target=_serve, args=(far_end, new_reader), daemon=True)
        with far_end:
            self.process.start()
        self.is_alive, self._is_ready = True, False

    def read(self, tasks: Sequence[Task]) -> list[Contents] | None:
        """None if it was gone before it was given the tasks, or never started."""
        with suppress(EOFError, OSError):
            if self.is_alive and not self._is_ready and self._pipe.poll(_SECONDS_TO_START):
                self._is_ready = self._pipe.recv()
        if not (self.is_alive and self._is_ready):
            self.is_alive = False
            return None
        try:
            self._pipe.send(tasks)
            answer: list[Contents] | Exception = self._pipe.recv()
        except (EOFError, OSError):
            self.is_alive = False
            lost = ([part._replace(problem=_DIED) for part in parts] for parts, *_ in tasks)
            return [Contents([Found(part, unknown_image(part)) for part in parts], [], []) for parts in lost]
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self.process.join()
        self.process.close()
        self._pipe.close()


def _affordable(jobs: int) -> int:
    """Workers that take the last descriptors would leave none for the inputs. A single one would gain nothing."""
    if multiprocessing.current_process().daemon or (_FORKS and threading.active_count() > 1):
        return 0
    if sys.platform != "win32":
        free = os.sysconf("SC_OPEN_MAX") - _SPARE_DESCRIPTORS
        with suppress(OSError):
            free -= len(os.listdir("/dev/fd"))
        jobs = min(jobs, free // _DESCRIPTORS_PER_WORKER)
    return jobs if jobs > 1 else 0


def _serve(pipe: "Connection[object, Sequence[Task]]", new_reader: Callable[[], Reader]) -> None:
    # A signal ends a worker at once and without a traceback, whatever the parent would do about it.
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    with suppress(EOFError, *_CANNOT_START):
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        reader = new_reader()
        pipe.send(True)
        while True:
            pipe.send(_answer(reader, pipe.recv()))


def _answer(reader: Reader, tasks: Sequence[Task]) -> list[Contents] | Exception:
    try:
        return _read(reader, tasks)
    except Exception as error:  # for the parent to raise
        return error


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _read(reader: Reader, tasks: Sequence[Task]) -> list[Contents]:
    return [reader.read_parts(*task) for task in tasks]
