"""Presents a buffer as a read-only file. Unlike BytesIO it does not copy the buffer, which may be gigabytes."""

import io
from typing import IO, cast


class ViewFile(io.RawIOBase):
    """A seekable, read-only file whose content is a memoryview."""

    def __init__(self, data: memoryview) -> None:
        self._data = data
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        position = offset + (0, self._position, len(self._data))[whence]
        if position < 0:
            raise OSError("seek before the start of the file")
        self._position = position
        return position

    def read(self, size: int = -1, /) -> bytes:
        piece = bytes(self._data[self._position : None if size < 0 else self._position + size])
        self._position += len(piece)
        return piece


def file_over(data: memoryview) -> IO[bytes]:
    """Return a binary file object that reads from `data`."""
    return cast("IO[bytes]", ViewFile(data))
