"""Reads SQLite databases, in whose values JIT compilers cache their images. Nothing is written, not even a lock."""

import os
import re
import sqlite3
import tarfile
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, NamedTuple

from ...binary.codecs import Codec, SizeCallback
from ...binary.cursor import skip_zeros
from ...binary.files import open_any
from ...binary.layout import U32, U64, Layout
from ...errors import Problem, ProblemKind, ReadError
from ...formats.sqlite import free_space
from ...limits import MIB, Limits
from ...sentences import ForeignText
from ..kinds import Kind, identify
from ..payload import Payload, Span
from .headers import header_offsets
from .magics import ALL_MAGICS
from .scan import starts

_LOG_ENDING = "-wal"
_SMALLEST_IMAGE = 32
_LARGEST_COPY = 8 * MIB  # A larger file is opened by its name, to save memory.
_STEPS_PER_CALL, _BYTES_PER_CALL = 100_000, 1024  # A valid database takes far fewer than 100 steps for each byte.
_LOG_IS_APART = Problem(
    ProblemKind.OPAQUE,
    "a SQLite write-ahead log is read only on disk, beside its database",
    "close the database before packing it, which merges the log",
)
_DELETED_ROWS = Problem(
    ProblemKind.OPAQUE,
    "deleted rows of the SQLite database have left device code in its free space",
    "clear that with `sqlite3 FILE VACUUM`",
)
# Modules of PTX start alike at every level, so their line directives are compared too.
_LINE_DIRECTIVE, _FINGERPRINT_SIZE = re.compile(rb"\.loc\s+\d+\s+\d+\s+\d"), 64


class _LogHeader(NamedTuple):
    """The header of a write-ahead log. Only the frames that repeat its salt are current."""

    magic: U32
    format_version: U32
    page_size: U32
    checkpoint_sequence: U32
    salt: Annotated[bytes, "8s"]
    checksum: U64


class _FrameHeader(NamedTuple):
    """The header before each page in a write-ahead log."""

    page_number: U32
    pages_after_commit: U32  # This is 0 unless the frame ends a transaction.
    salt: Annotated[bytes, "8s"]
    checksum: U64


_LOG_HEADER, _FRAME_HEADER = Layout(_LogHeader, ">"), Layout(_FrameHeader, ">")


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the values as a tar archive, and a problem for code in deleted rows or a log without its database."""
    if bytes(data[:6]) == b"SQLite":
        yield parent.child("", Span(0, len(data), Codec.SQLITE), Kind.TAR)
        if _has_deleted_code(data, None if parent.source.spans else parent.source.path):
            yield parent.broken("(free space)", 0, _DELETED_ROWS)
    elif len(data) > _LOG_HEADER.size:
        path = parent.source.path
        if parent.source.spans or not (path.endswith(_LOG_ENDING) and os.path.isfile(path.removesuffix(_LOG_ENDING))):
            yield parent.child("", Span(0, len(data)), problem=_LOG_IS_APART)


def as_tar(data: memoryview, path: str | None, limits: Limits, count_size: SizeCallback | None) -> Iterator[bytes]:
    """Yield a tar archive with a member TABLE/ROW/COLUMN for each value that may be device code.

    A value is not one run of bytes in the database file, so a span cannot refer to it there.
    """
    size = 0
    try:
        with closing(_connect(data, path)) as database:
            for name, value in _values(database, len(data)):
                size += len(value)  # A column's default is stored once, but is the value in every row.
                limits.check_unpacked(size, len(data))
                if _may_hold_device_code(value):
                    if count_size:
                        count_size(len(value))
                    entry = tarfile.TarInfo(name)
                    entry.size = len(value)
                    yield entry.tobuf(tarfile.GNU_FORMAT, "utf-8") + value + bytes(-len(value) % tarfile.BLOCKSIZE)
    except (sqlite3.Error, UnicodeError) as error:
        raise ReadError(ForeignText(error), 0, "SQLite database") from error
    yield bytes(2 * tarfile.BLOCKSIZE)


def _has_deleted_code(data: memoryview, path: str | None) -> bool:
    """Return whether free space has the start of an image that no row has. Rows that moved leave copies there too."""
    current = data
    if path and (log := next(open_any([path + _LOG_ENDING]), None)):
        _replay(log, copy := bytearray(data))
        current = memoryview(copy)
    if not (left := {fingerprint for space in free_space(current) for fingerprint in _fingerprints(space)}):
        return False
    try:
        with closing(_connect(data, path)) as database:
            kept = sorted(
                {
                    fingerprint
                    for _, value in _values(database, len(data))
                    for fingerprint in _fingerprints(memoryview(value))
                }
            )
    except (sqlite3.Error, UnicodeError):  # The reading of the rows reports this.
        return False
    return not all(
        b"".join(kept[(at := bisect_left(kept, fingerprint)) : at + 1]).startswith(fingerprint) for fingerprint in left
    )


def _fingerprints(data: memoryview) -> Iterator[bytes]:
    """Yield the image headers and PTX line directives in the data, by which copies of an image are recognised."""
    if len(data) >= _SMALLEST_IMAGE and skip_zeros(data, 0) < len(data):
        yield from (bytes(data[at : at + _FINGERPRINT_SIZE]) for at in header_offsets(data))
        yield from (found[0] for found in _LINE_DIRECTIVE.finditer(data))


def _connect(data: memoryview, path: str | None) -> sqlite3.Connection:
    log = next(open_any([path + _LOG_ENDING]), None) if path else None
    if path and not log and len(data) > _LARGEST_COPY:
        return sqlite3.connect(f"{Path(path).absolute().as_uri()}?mode=ro&immutable=1", uri=True)
    copy = bytearray(data)
    if log:
        _replay(log, copy)
    copy[18:20] = b"\1\1"  # A database in memory cannot be in write-ahead mode.
    database = sqlite3.connect(":memory:")
    database.deserialize(copy)
    return database


def _replay(log: memoryview, database: bytearray) -> None:
    """Apply a write-ahead log's committed pages to `database`. SQLite would do so only by writing beside the input."""
    header = _LOG_HEADER.read(log, 0, "SQLite log")
    page_size, frame_size = header.page_size, _FRAME_HEADER.size + header.page_size
    pending = []
    for start in range(_LOG_HEADER.size, len(log) - frame_size + 1, frame_size):
        frame = _FRAME_HEADER.read(log, start, "SQLite log")
        if frame.salt != header.salt or not 0 < frame.page_number * page_size <= len(database) + len(log):
            break
        pending.append(((frame.page_number - 1) * page_size, log[start + _FRAME_HEADER.size : start + frame_size]))
        if frame.pages_after_commit:
            for offset, content in pending:
                database.extend(bytes(max(0, offset - len(database))))
                database[offset : offset + page_size] = content
            pending.clear()


def _values(database: sqlite3.Connection, file_size: int) -> Iterator[tuple[str, bytes]]:
    """Yield the name and bytes of each stored value. Views and computed columns would run the file's own SQL."""
    calls = iter(range(file_size // _BYTES_PER_CALL + 64, -1, -1))
    database.set_progress_handler(lambda: not next(calls, 0), _STEPS_PER_CALL)
    database.execute("PRAGMA trusted_schema = OFF")
    tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0").fetchall()
    for (table,) in tables:
        columns = database.execute("SELECT name FROM pragma_table_xinfo(?) WHERE hidden IN (0, 3)", (table,))
        names = [name for (name,) in columns]
        wanted = ", ".join(
            f"CASE WHEN typeof({column}) = 'blob' OR instr({column}, '.version') THEN CAST({column} AS BLOB) END"
            for column in map(_quoted, names)
        )
        for number, row in enumerate(database.execute(f"SELECT {wanted} FROM {_quoted(table)} NOT INDEXED"), 1):
            for name, value in zip(names, row, strict=True):
                if value and len(value) >= _SMALLEST_IMAGE:
                    yield f"{table}/{number}/{name}", value


def _quoted(name: str) -> str:
    return '"' + str(name).replace('"', '""') + '"'


def _may_hold_device_code(value: bytes) -> bool:
    """Return whether the value is worth unpacking. Millions of other values would reach the limit on entries."""
    with suppress(ReadError):
        data = memoryview(value)
        return identify(data) is not Kind.OTHER or any(starts(data, 0, ALL_MAGICS))
    return True
