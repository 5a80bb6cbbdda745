"""Presents a buffer as a read-only file. Unlike BytesIO it does not copy the buffer, which may be gigabytes."""

import io
import re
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

    def readline(self, size: int | None = -1, /) -> bytes:
        """Return the next line in one read, where the inherited method would make one for each byte."""
        line = re.match(rb"[^\n]*+\n?", self._data[self._position :][: None if size is None or size < 0 else size])
        return self.read(line.end() if line else 0)


def file_over(data: memoryview) -> IO[bytes]:
    """Return a binary file object that reads from `data`."""
    return cast("IO[bytes]", ViewFile(data))
