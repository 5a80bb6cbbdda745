"""A worker process on Linux. It starts with all that is imported, but also with every lock that another thread holds.

Importing multiprocessing for this would take 12 ms, a twentieth of the time for a library of 200 MB.
"""

import fcntl
import os
import pickle
import select
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

_PIPE_SIZE = 1 << 20  # so that a worker can hand its answer over and go on, while the parent is busy


class Pipe:
    """One end."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb")
        with suppress(OSError):
            fcntl.fcntl(outgoing, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)

    def send(self, message: object) -> None:
        data = pickle.dumps(message)
        self._outgoing.writelines((len(data).to_bytes(8), data))
        self._outgoing.flush()

    def recv(self) -> Any:
        return pickle.loads(self._read(int.from_bytes(self._read(8))))

    def poll(self, timeout: float) -> bool:
        waiting = select.poll()
        waiting.register(self._incoming, select.POLLIN)
        return bool(waiting.poll(1000 * timeout))

    def close(self) -> None:
        self._incoming.close()
        with suppress(OSError):  # what a dead process did not take
            self._outgoing.close()

    def _read(self, size: int) -> bytes:
        data = self._incoming.read(size)
        if len(data) < size:
            raise EOFError
        return data


class Process:
    def __init__(self, serve: Callable[[Pipe, Callable[[], object]], None]) -> None:
        """`serve` runs in the child, with its end of the pipe and a function that waits for the parent to end."""
        with ExitStack() as on_failure:
            down, up, lifeline = (_pipe(on_failure) for _ in range(3))
            self._pid = os.fork()
            on_failure.pop_all()
        if not self._pid:
            try:
                _close(down[1], up[0], lifeline[1])
                serve(Pipe(down[0], up[1]), partial(os.read, lifeline[0], 1))
            finally:
                os._exit(0)
        _close(down[0], up[1], lifeline[0])
        self.pipe, self._lifeline = Pipe(up[0], down[1]), lifeline[1]
        self._is_killed = False

    def kill(self) -> None:
        if not self._is_killed:  # after that, its number may be another's
            self._is_killed = True
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def close(self) -> None:
        with suppress(ChildProcessError):  # where the caller has children reaped for it
            os.waitpid(self._pid, 0)
        self.pipe.close()
        os.close(self._lifeline)


def may_start() -> bool:
    return threading.active_count() == 1


def _pipe(on_failure: ExitStack) -> tuple[int, int]:
    ends = os.pipe()
    on_failure.callback(_close, *ends)
    return ends


def _close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)
