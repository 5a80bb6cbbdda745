"""Copies a pipe to a temporary file, since readers need to seek and workers need a path."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import UsageError


@contextmanager
def spool(fifo: str | None) -> Iterator[str]:
    """`None` stands for standard input."""
    if fifo is None and os.isatty(0):
        raise UsageError("'-' reads standard input, which is a terminal; pipe or redirect a file into it")
    with tempfile.TemporaryDirectory(prefix="debugaudit-") as folder:
        # Opened without waiting, so that a FIFO with no writer reads as empty.
        descriptor = os.dup(0) if fifo is None else os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
        path = os.path.join(folder, "input")
        with open(descriptor, "rb") as pipe, open(path, "wb") as copy:
            if fifo is not None:
                os.set_blocking(descriptor, True)
            shutil.copyfileobj(pipe, copy, 1 << 20)
        yield path
