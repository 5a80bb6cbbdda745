"""Reads fixed-size binary records into named tuples whose fields carry their own `struct` format codes.

    class Header(NamedTuple):
        magic: Annotated[bytes, "4s"]
        version: U16
        reserved: U16
        size: U64

    HEADER = Layout(Header, "<")
    size = HEADER.read(data, 0, "file header").size

A format code may include padding, as in `Annotated[int, "8x I"]`, to skip bytes that nobody reads.
"""

import struct
from collections.abc import Iterator
from typing import Annotated, Generic, Literal, NamedTuple, TypeVar

from .cursor import Bytes, Cursor, beyond_end

U8 = Annotated[int, "B"]
U16 = Annotated[int, "H"]
U32 = Annotated[int, "I"]
U64 = Annotated[int, "Q"]

_Record = TypeVar("_Record", bound=NamedTuple)


class Layout(Generic[_Record]):
    """The binary layout of a record type in one byte order. No padding is added between fields."""

    def __init__(self, record: type[_Record], order: Literal["<", ">"]) -> None:
        codes = [annotation.__metadata__[0] for annotation in record.__annotations__.values()]
        self._struct = struct.Struct(order + " ".join(codes))
        self._make = record._make
        self.size = self._struct.size

    def read(self, data: Bytes, offset: int, what: str) -> _Record:
        """Return the record at `offset`. Raise a `ReadError` that names `what` if it is not wholly inside `data`."""
        if offset < 0 or offset + self.size > len(data):
            raise beyond_end(len(data), offset, self.size, what)
        return self._make(self._struct.unpack_from(data, offset))

    def take(self, cursor: Cursor) -> _Record:
        """Return the record at the cursor, and move the cursor past it."""
        return self._make(self._struct.unpack_from(cursor.data, cursor.skip(self.size)))

    def table(self, data: Bytes) -> Iterator[_Record]:
        """Iterate over the consecutive records in `data`, ignoring an incomplete one at the end."""
        return map(self._make, self._struct.iter_unpack(data[: len(data) - len(data) % self.size]))
