"""Reads batches of payloads in other processes, or in this one where no other can be started.

Each worker has a pipe of its own. ProcessPoolExecutor needs /dev/shm, loses every batch when one worker dies, cannot
end work in hand, and hangs under wine.
"""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue

from ...parsers.errors import Problem, ProblemKind
from ...parsers.read import PayloadContents, PayloadReader, ReadImage, unknown_image
from ...parsers.unpack.payload import ByteSource, Payload
from . import processes

Task = tuple[list[Payload], int, dict[ByteSource, str]]  # These are the arguments of `PayloadReader.read_parts`.
_Answer = list[PayloadContents] | Exception | None  # None means that no worker took the tasks.

_DIED = Problem(ProblemKind.UNREADABLE, "a worker process died while this was being read; try again with --jobs 1")
_CANNOT_START = (OSError, RuntimeError)  # These are raised when no descriptor, process or thread is left.
_SECONDS_TO_START = 60
_DESCRIPTORS_PER_WORKER, _SPARE_DESCRIPTORS = 3, 32


class Pool:
    """Up to `jobs` worker processes. If none can be started, the tasks are read in this process."""

    def __init__(self, jobs: int, new_reader: Callable[[], PayloadReader]) -> None:
        self._new_reader, self._own_reader = new_reader, new_reader()
        self._jobs = _affordable(jobs)
        self.workers: list[_Worker] = []
        self._threads: list[threading.Thread] = []  # Each feeds one worker, and waits for its results.
        self._orders: SimpleQueue[tuple[Sequence[Task], SimpleQueue[_Answer]] | None] = SimpleQueue()
        # Forks come before the first thread. Other workers start slowly, and so only when there is work for them.
        while processes.FORKS and len(self.workers) < self._jobs:
            self._add_worker()

    def submit(self, tasks: Sequence[Task]) -> Callable[[], list[PayloadContents]]:
        """Start the tasks, and return a function that waits for their results."""
        if len(self.workers) < self._jobs:
            self._add_worker()
        if len(self._threads) < len(self.workers):
            self._add_thread()
        if not self._threads:
            return partial(_read, self._own_reader, tasks)
        answer: SimpleQueue[_Answer] = SimpleQueue()
        self._orders.put((tasks, answer))
        return partial(self._result, answer, tasks)

    def wind_down(self) -> None:
        """Let each worker end as soon as it runs out of work, so that `close` waits less. Submit nothing after this."""
        for _ in self._threads:
            self._orders.put(None)

    def close(self) -> None:
        """Kill the workers, and wait for them and their threads."""
        self.wind_down()
        for worker in self.workers:
            worker.process.kill()
        for thread in self._threads:
            thread.join()
        for worker in self.workers:
            worker.process.close()

    def _add_worker(self) -> None:
        try:
            self.workers.append(_Worker(self._new_reader))
        except _CANNOT_START:
            self._jobs = len(self.workers)

    def _add_thread(self) -> None:
        thread = threading.Thread(target=self._feed, args=(self.workers[len(self._threads)],), daemon=True)
        with suppress(*_CANNOT_START):
            thread.start()
            self._threads.append(thread)

    def _feed(self, worker: "_Worker") -> None:
        while order := self._orders.get():
            tasks, answer = order
            try:
                answer.put(worker.read(tasks))
            except Exception as error:
                answer.put(error)
            # The thread of the last worker to die keeps running, and hands the remaining tasks back unread.
            if not worker.is_alive and any(other.is_alive for other in self.workers[: len(self._threads)]):
                break
        worker.process.kill()

    def _result(self, answer: SimpleQueue[_Answer], tasks: Sequence[Task]) -> list[PayloadContents]:
        results = answer.get()
        if isinstance(results, Exception):
            raise results
        if results is None:
            return _read(self._own_reader, tasks)
        return [part._replace(images=list(map(_interned, part.images))) for part in results]


class _Worker:
    def __init__(self, new_reader: Callable[[], PayloadReader]) -> None:
        self.process = processes.Process(partial(_serve, new_reader))
        self.is_alive, self._is_ready = True, False

    def read(self, tasks: Sequence[Task]) -> _Answer:
        """Return the worker's results for the tasks, or None if it never started or had already died."""
        pipe = self.process.pipe
        with suppress(EOFError, OSError):
            if self.is_alive and not self._is_ready and pipe.poll(_SECONDS_TO_START):
                self._is_ready = pipe.recv()
        if not (self.is_alive and self._is_ready):
            self.is_alive = False
            return None
        try:
            pipe.send(tasks)
            answer: _Answer = pipe.recv()
        except (EOFError, OSError):
            self.is_alive = False
            lost = ([part._replace(problem=_DIED) for part in parts] for parts, *_ in tasks)
            return [PayloadContents([ReadImage(part, unknown_image(part)) for part in parts], [], []) for parts in lost]
        return answer


def _interned(found: ReadImage) -> ReadImage:
    """Intern the function names again. Each result brings its own copies, which run to hundreds of characters."""
    if not any(len(group.names) > 1 for group in found.image.groups):
        return found
    groups = tuple([group._replace(names=tuple(map(sys.intern, group.names))) for group in found.image.groups])
    return found._replace(image=found.image._replace(groups=groups))


def _affordable(jobs: int) -> int:
    """Return how many workers to start, which may be none.

    Workers that took the last file descriptors would leave none for the inputs. A single worker would gain nothing.
    """
    if not processes.may_start():
        return 0
    if sys.platform != "win32":
        free = os.sysconf("SC_OPEN_MAX") - _SPARE_DESCRIPTORS
        with suppress(OSError):
            free -= len(os.listdir("/dev/fd"))
        jobs = min(jobs, free // _DESCRIPTORS_PER_WORKER)
    return jobs if jobs > 1 else 0


def _serve(new_reader: Callable[[], PayloadReader], pipe: Connection) -> None:
    """Run in a worker: tell the parent that it is ready, and then answer each batch that arrives."""
    reader = new_reader()
    pipe.send(True)
    while True:
        pipe.send(_answer(reader, pipe.recv()))


def _answer(reader: PayloadReader, tasks: Sequence[Task]) -> list[PayloadContents] | Exception:
    try:
        return _read(reader, tasks)
    except Exception as error:  # The parent raises it.
        return error


def _read(reader: PayloadReader, tasks: Sequence[Task]) -> list[PayloadContents]:
    return [reader.read_parts(*task) for task in tasks]
