"""Unpacks large compressed members once, into temporary files that the workers read too."""

import os
import sys

from ..binary.buffers import collect_in
from ..binary.codecs import SizeCallback
from ..errors import Unreadable
from ..limits import Limits
from .loader import Loader
from .payload import ByteSource


class Spool:
    """A temporary file that lasts as long as this object does."""

    def __init__(self) -> None:
        import tempfile
        import weakref

        # On Linux it has no name, so not even SIGKILL leaves it behind.
        is_nameless = sys.platform == "linux" and os.path.isdir("/proc/self/fd")
        create = tempfile.TemporaryFile if is_nameless else tempfile.NamedTemporaryFile
        self.file = create(prefix="debugaudit-")
        self.path = f"/proc/{os.readlink('/proc/self')}/fd/{self.file.fileno()}" if is_nameless else self.file.name
        weakref.finalize(self, self.file.close)


class SpoolingLoader(Loader):
    """A loader that writes whatever it decompresses into temporary files."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._spools: dict[ByteSource, Spool] = {}

    def spools_for(self, source: ByteSource) -> dict[ByteSource, Spool]:
        """Return the temporary files that lead to `source`. The caller must keep them until it has been read."""
        return {outer: spool for outer, spool in self._spools.items() if source.lies_in(outer)}

    def _unpacked(self, packed: memoryview, source: ByteSource, count_size: SizeCallback | None) -> memoryview:
        try:
            spool = Spool()
            data = collect_in(spool.file, self._pieces(packed, source, count_size))
        except (OSError, Unreadable):  # With no room in the temporary folder, each process unpacks its own copy.
            return super()._unpacked(packed, source, count_size)
        self._spools = self.spools_for(source) | {source: spool}
        return data
