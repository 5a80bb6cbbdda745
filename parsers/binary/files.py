"""Opens files without copying large ones, and without ever waiting on a pipe or a device."""

import mmap
import os
import stat
from collections.abc import Iterable, Iterator

from ..errors import OverLimit, ReadError, Unreadable
from ..sentences import ForeignText, sentence
from .changes import guard
from .cursor import bytes_of, text_of

# Smaller files are copied, which is as fast.
_MAP_FROM = 8 << 20


class MappedFile(mmap.mmap):
    """A mapping whose pages can be dropped and read again, unlike anonymous memory."""


def map_descriptor(descriptor: int) -> memoryview:
    """Map the whole of an open file for reading."""
    try:
        return memoryview(MappedFile(descriptor, 0, access=mmap.ACCESS_READ))
    except OSError as error:
        raise OverLimit(f"cannot be mapped into memory: {error.strerror}") from error


def open_regular(path: str, is_temporary: bool = False) -> memoryview:
    """Return the contents of a regular file, or raise `Unreadable`.

    Set `is_temporary` for a file that is deleted on closing, which Windows opens only with a matching flag.
    """
    extra = getattr(os, "O_NONBLOCK", 0) | (getattr(os, "O_TEMPORARY", 0) if is_temporary else 0)
    try:
        # Opening a device can have side effects, so check first. O_NONBLOCK covers a file that is swapped in between.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise Unreadable("is not a regular file")
        with open(path, "rb", 0, opener=lambda name, flags: os.open(name, flags | extra)) as file:
            opened = os.fstat(file.fileno())
            if opened.st_size < _MAP_FROM:
                return memoryview(file.read(opened.st_size) or b"")
            data = map_descriptor(file.fileno())
            assert isinstance(data.obj, MappedFile)
            guard(data.obj, path, opened)
            return data
    except OSError as error:
        raise Unreadable(f"cannot be opened: {error.strerror}") from error
    except ValueError as error:  # The name holds a NUL, or the file was emptied just before it was mapped.
        raise Unreadable(sentence("cannot be opened: {}", ForeignText(error))) from error


def open_any(paths: Iterable[str]) -> Iterator[memoryview]:
    """Yield the contents of those paths that are readable regular files. This is for paths named inside an input."""
    for path in dict.fromkeys(paths):
        try:
            yield open_regular(path)
        except ReadError:
            continue


def native_path(text: str) -> str:
    """Return a UTF-8 path from inside a binary in the form that opens under the current locale."""
    return os.fsdecode(bytes_of(text))


def shown_path(path: str) -> str:
    """Return a file system path in a form for display that is the same under every locale."""
    return text_of(os.fsencode(path))


def text_encoding(head: bytes) -> str:
    """Return the encoding of a text file that starts with `head`.

    Windows PowerShell writes UTF-16 with a byte order mark.
    """
    return "utf-16" if head[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"


def release(data: memoryview) -> None:
    """Drop the resident pages of the file behind `data`, which keeps memory flat on gigabyte libraries."""
    if isinstance(data.obj, MappedFile) and hasattr(mmap, "MADV_DONTNEED"):
        data.obj.madvise(mmap.MADV_DONTNEED)
