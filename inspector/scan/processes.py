"""Starts and ends one worker process, which talks to its parent through a pipe.

On Linux a worker is forked, so it starts with every module already imported. Elsewhere forking is missing or unsafe,
and a new interpreter is spawned.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

FORKS = sys.platform == "linux"


class Process:
    """A child process that runs `serve` with the other end of `pipe`. It ends when its parent does."""

    def __init__(self, serve: Callable[[Connection], None]) -> None:
        context = multiprocessing.get_context("fork") if FORKS else multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_run, args=(serve, far_end), daemon=True)
        with far_end, _signals_blocked():
            try:
                self._process.start()
            except BaseException:
                self.pipe.close()
                raise

    def kill(self) -> None:
        """End the process at once, without waiting for it."""
        self._process.kill()

    def close(self) -> None:
        """Wait for the process to end, and free its descriptors."""
        self._process.join()
        with suppress(ValueError):  # It seems to be running if a SIGCHLD handler of the caller has reaped it.
            self._process.close()
        self.pipe.close()


def may_start() -> bool:
    """Return whether this process can safely have workers."""
    # A fork inherits every lock that another thread holds.
    if FORKS and threading.active_count() > 1:
        return False
    # Where SIGCHLD is ignored, multiprocessing never learns that a child has ended, and later signals its stale pid.
    if sys.platform != "win32" and signal.getsignal(signal.SIGCHLD) is signal.SIG_IGN:
        return False
    return not multiprocessing.current_process().daemon


@contextmanager
def _signals_blocked() -> Iterator[None]:
    """Hold back the signals that have handlers during a fork, so that the child never runs its parent's handlers."""
    if not FORKS:
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _handled_signals())
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _handled_signals() -> list[int]:
    return [number for number in signal.valid_signals() if callable(signal.getsignal(number))]


def _run(serve: Callable[[Connection], None], pipe: Connection) -> None:
    # A signal ends a worker at once and without a traceback, whatever the parent would do about it.
    handled = _handled_signals()
    for number in handled:
        signal.signal(number, signal.SIG_DFL)
    if FORKS:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, handled)
    # The parent notices that the worker is gone, and reports it or does the work itself.
    with suppress(EOFError, OSError, RuntimeError, MemoryError):
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        serve(pipe)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
