"""Keeps the process alive when another program truncates a file that is mapped.

Reading a page past the new end raises SIGBUS. Python's own handlers cannot help, as they run only after the faulting
instruction has finished. This handler runs at once. It puts zeros in place of the mapping, and the read goes on to an
ordinary end, after which the caller reports that the file changed. Windows refuses to truncate a mapped file.
"""

import ctypes
import mmap
import signal
import sys
from collections.abc import Callable

assert sys.platform != "win32"

_MAP_FIXED = 0x10  # The value is the same on Linux, macOS and the BSDs.
_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int)
_Struct = ctypes.c_void_p * 64  # This is large enough for a `struct sigaction` or a `Py_buffer`.

_libc = ctypes.CDLL(None)
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long]
_libc.mmap.restype = ctypes.c_void_p


class Guard:
    """A handler for SIGBUS, installed on creation. If `repair` returns false, the earlier handler gets the signal."""

    def __init__(self, repair: Callable[[], bool]) -> None:
        self._repair = repair
        self._earlier, self._handler = _Struct(), _Handler(self._handle)
        _libc.sigaction(signal.SIGBUS, None, self._earlier)
        _libc.signal(signal.SIGBUS, self._handler)

    def _handle(self, number: int) -> None:
        if not self._repair():
            _libc.sigaction(number, self._earlier, None)
            signal.raise_signal(number)


def replace_with_zeros(mapping: mmap.mmap) -> bool:
    """Replace the mapping's pages with zeros, and return whether that worked. Every view of it stays valid."""
    buffer = _Struct()
    ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(mapping), buffer, 0)
    address = buffer[0]
    ctypes.pythonapi.PyBuffer_Release(buffer)
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_FIXED
    return bool(_libc.mmap(address, len(mapping), mmap.PROT_READ, flags, -1, 0) == address)
