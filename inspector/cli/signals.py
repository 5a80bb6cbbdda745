"""Lets the signals that end a job unwind the stack first, so that no temporary file or worker is left."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class _Ended(BaseException):
    def __init__(self, number: int) -> None:
        self.number = number


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Turn a terminating signal into an exception within the block, and raise the signal again after it.

    The process thus still ends by the signal, which is what a shell or a build tool looks for.
    """
    caught: list[int] = []

    def end(number: int, _: object) -> None:
        for other in caught:  # `timeout` signals the process and then its group, which would cut the clean-up short
            signal.signal(other, lambda *_: None)
        raise _Ended(number)

    try:
        with suppress(ValueError):  # Only the main thread may set a handler.
            for number in _ENDING:
                if signal.getsignal(number) is signal.SIG_DFL:  # A signal that nohup ignores stays ignored.
                    signal.signal(number, end)
                    caught.append(number)
        yield
    except _Ended as ended:
        signal.signal(ended.number, signal.SIG_DFL)
        signal.raise_signal(ended.number)
        os._exit(128 + ended.number)  # A container's first process is not ended by a signal that it sends itself.
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
