"""Lists the strings and bytes in a pickle. Its opcodes are only read, and nothing in it is run."""

import pickletools
import warnings
from collections.abc import Iterator
from contextlib import suppress

from .view_file import file_over

_SHORTEST = 32


def pickle_size(data: memoryview) -> int:
    """Return how many bytes at the start of `data` are whole opcodes, up to the end of the pickle."""
    return max((end for _, end in _arguments(data)), default=0)


def pickled_values(data: memoryview) -> Iterator[bytes]:
    """Yield each value that could hold an image, with a zero after it.

    Protocols 0 to 2 have no type for bytes, and store them as text with one Latin-1 character for each.
    """
    for argument, _ in _arguments(data):
        if isinstance(argument, str | bytes | bytearray) and len(argument) >= _SHORTEST:
            yield (argument.encode("latin-1", "replace") if isinstance(argument, str) else bytes(argument)) + b"\0"


def _arguments(data: memoryview) -> Iterator[tuple[object, int]]:
    """Yield the argument and the end of each opcode, and stop at the first bytes that are none."""
    file = file_over(data)
    # A false length can ask for more memory than there is, and a false string can hold an unknown escape.
    with suppress(ValueError, OverflowError, MemoryError), warnings.catch_warnings(action="ignore"):
        for _, argument, _ in pickletools.genops(file):
            yield argument, file.tell()
