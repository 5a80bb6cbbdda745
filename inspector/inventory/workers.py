"""Reads batches of payloads in other processes."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import wait

from ...parsers.errors import Problem, Trouble
from ...parsers.limits import Limits
from ...parsers.model import Detail
from ...parsers.read import Contents, Found, Reader, unknown_image
from ...parsers.unpack.payload import Payload

Task = tuple[list[Payload], int]  # parts of one input, and its size

_DIED = Problem(Trouble.UNREADABLE, "a worker process died while this was being read; try again with --jobs 1")
_reader: Reader


class Pool:
    def __init__(self, jobs: int, limits: Limits, detail: Detail) -> None:
        self._jobs, self._settings = jobs, (limits, detail)
        self._executor = self._start()

    def submit(self, tasks: Sequence[Task]) -> Callable[[], list[Contents]]:
        """Starts the work, and returns the function that waits for it."""
        try:
            future = self._executor.submit(_read, tasks)
        except BrokenProcessPool:
            self.close()
            self._executor = self._start()
            future = self._executor.submit(_read, tasks)

        def result() -> list[Contents]:
            try:
                return future.result()
            except BrokenProcessPool:
                lost = ([part._replace(problem=_DIED) for part in parts] for parts, _ in tasks)
                return [Contents([Found(part, unknown_image(part)) for part in parts], []) for parts in lost]

        return result

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def _start(self) -> ProcessPoolExecutor:
        # A forked worker starts with the readers already imported.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        return ProcessPoolExecutor(self._jobs, context, _prepare, self._settings)


def _prepare(limits: Limits, detail: Detail) -> None:
    global _reader
    _reader = Reader(limits, detail)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, without a traceback
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)


def _read(tasks: Sequence[Task]) -> list[Contents]:
    return [_reader.read_parts(*task) for task in tasks]
