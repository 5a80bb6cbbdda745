"""Copies a pipe to a temporary file, since readers need to seek and workers need a path."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from ..descriptors import descriptor_named
from ..errors import UsageError


@contextmanager
def spool(fifo: str | None) -> Iterator[str]:
    """Copy a FIFO, or standard input for None, and yield the copy's path. A FIFO waits for its writer."""
    if fifo is None and os.isatty(0):
        raise UsageError("'-' reads standard input, which is a terminal; pipe or redirect a file into it")
    descriptor = 0 if fifo is None else descriptor_named(fifo)
    with (
        open(str(fifo) if descriptor is None else os.dup(descriptor), "rb") as pipe,
        tempfile.TemporaryDirectory(prefix="debugaudit-") as folder,
    ):
        path = os.path.join(folder, "input")
        with open(path, "wb") as copy:
            shutil.copyfileobj(pipe, copy, 1 << 20)
        yield path
