"""Tar files. Nothing is extracted, so member names and links are only text."""

import tarfile
from collections.abc import Iterator

from ..cursor import check_range, text_of
from ..errors import ReadError, Unsupported
from ..payload import Payload, Span
from ..view_file import file_over


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    end = 0
    for entry, following in _entries(data):
        if following <= end:
            raise ReadError("expected a size that is not negative", entry.offset, "tar header")
        end = following
        if not entry.isreg() or not entry.size:
            continue
        name = text_of(entry.name.encode("utf-8", "surrogateescape")).removeprefix("./")
        span = Span(entry.offset_data, max(0, min(entry.size, len(data) - entry.offset_data)))
        member = parent.member(name, span, packaged=True)
        if entry.issparse():
            yield member._replace(problem=Unsupported("sparse tar members are not supported").problem)
        else:
            yield member
            check_range(data, entry.offset_data, entry.size, "tar member")
    # tarfile takes a missing or broken header for the end of the archive.
    if data[end : end + tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
        raise ReadError("expected a member header or the end mark", end, "tar header")


def _entries(data: memoryview) -> Iterator[tuple[tarfile.TarInfo, int]]:
    """Each entry, and the offset of the header after it."""
    file = file_over(data)
    try:
        with tarfile.open(fileobj=file, mode="r:", encoding="utf-8") as archive:
            while entry := archive.next():
                yield entry, archive.offset
    except (tarfile.TarError, IndexError, OSError, OverflowError, RecursionError, ValueError) as error:
        raise ReadError(str(error), min(file.tell(), len(data)), "tar header") from error
