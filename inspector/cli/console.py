"""Writes to standard output, to standard error and to the file that `-o` names."""

import errno
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, TextIO

from ...parsers.binary.files import open_regular, shown_path
from ...parsers.errors import ReadError
from ...parsers.sentences import FilePath, sentence
from ...parsers.unpack.kinds import Kind, identify
from ..atomic_write import cannot_write, write_atomically
from ..descriptors import descriptor_named
from ..errors import UsageError
from ..render.text import printable
from ..scan.scheduler import Progress

_MOST_COMPLAINTS = 20
_SECONDS_BEFORE_PROGRESS = 0.5


def complain(*lines: str) -> None:
    """Print the lines on standard error, up to a limit, each after the program's name."""
    shown = list(lines[:_MOST_COMPLAINTS])
    if len(lines) > _MOST_COMPLAINTS:
        shown.append(f"and {len(lines) - _MOST_COMPLAINTS:,} more")
    with suppress(OSError):
        _write(sys.stderr, "".join(f"debugaudit: {printable(line)}\n" for line in shown))


def wants_colour(output: str | None) -> bool:
    """Return whether a report for this `-o` value goes to a terminal on which colour is allowed."""
    is_refused = bool(os.environ.get("NO_COLOR")) or os.environ.get("TERM") == "dumb"
    return output is None and _is_terminal(sys.stdout) and not is_refused


def check_destination(output: str | None, inputs: Iterable[str | None]) -> None:
    """Raise UsageError if `output` is no place for a report, or would overwrite an input or a binary.

    Call this before the work starts. A slip such as `-o a.out` must not cost the user a binary.
    """
    if output is None or _descriptor(output) is not None:
        return
    if not output or os.path.isdir(output) or not os.path.isdir(os.path.dirname(output) or "."):
        why = "it is a folder" if os.path.isdir(output) else "its folder does not exist" if output else "no name given"
        raise UsageError(sentence("cannot write {}: {}", FilePath(shown_path(output)), why))
    if not os.path.isfile(output):
        return
    if any(path and os.path.exists(path) and os.path.samefile(path, output) for path in inputs):
        raise UsageError(sentence("a report in {} would overwrite an input", FilePath(shown_path(output))))
    with suppress(ReadError):
        if identify(open_regular(output)) is not Kind.OTHER:
            raise UsageError(
                sentence(
                    "a report in {} would overwrite a binary, archive or device image", FilePath(shown_path(output))
                )
            )


def emit(text: str | bytes, output: str | None = None) -> bool:
    """Write the text to `output` or standard output. Return False if the reader closed the pipe, as `head` does."""
    return emit_pieces([text], output)


def emit_pieces(pieces: Iterable[str | bytes], output: str | None = None) -> bool:
    """Write a text as `emit` does, one piece at a time, so that all of it is never in memory."""
    descriptor = _descriptor(output)
    try:
        if output is None or descriptor == 1:
            for piece in pieces:
                _write(sys.stdout, piece)
        elif descriptor is not None or (os.path.exists(output) and not os.path.isfile(output)):
            with open(output if descriptor is None else os.dup(descriptor), "wb", buffering=0) as stream:
                for piece in pieces:
                    _write_all(stream, _encoded(piece))
        else:
            write_atomically(os.path.realpath(output) if os.path.islink(output) else output, map(_encoded, pieces))
    except OSError as error:
        if descriptor == 1:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Otherwise Python retries the write as it exits.
        if not isinstance(error, BrokenPipeError):
            raise cannot_write(output or "to standard output", error) from None
        return False
    return True


def is_standard_output(output: str | None) -> bool:
    """Return whether this `-o` value means standard output."""
    return _descriptor(output) == 1


def _descriptor(output: str | None) -> int | None:
    return 1 if output is None or output == "-" else descriptor_named(output)


@contextmanager
def progress_bar(sizes: Sequence[int]) -> Iterator[Progress | None]:
    """Yield a callback that takes the number of bytes read, or None if standard error is not a terminal.

    The bar appears only once the work has taken a noticeable time.
    """
    if not _is_terminal(sys.stderr):
        yield None
        return
    bars: list[Any] = []
    start, total = time.monotonic(), sum(sizes)

    def advance(done: int) -> None:
        if not bars and time.monotonic() - start > _SECONDS_BEFORE_PROGRESS:
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # tqdm must start no thread, as workers may still be forked.
            bars.append(tqdm(total=total, initial=done, unit="B", unit_scale=True, leave=False, desc="reading"))
        for bar in bars:
            bar.update(max(0, done - bar.n))
            if done >= total:
                bar.close()  # The bar must be gone before the command prints.

    try:
        yield advance
    finally:
        for bar in bars:
            bar.close()


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def _encoded(text: str | bytes) -> bytes:
    """Return the text as UTF-8, so that a report does not depend on the locale."""
    return text if isinstance(text, bytes) else text.encode("utf-8", "backslashreplace")


def _write(stream: TextIO | None, text: str | bytes) -> None:
    if stream is not None:  # The stream is None if its descriptor was closed.
        _write_all(stream.buffer, _encoded(text))
        stream.flush()


def _write_all(stream: BinaryIO, data: bytes) -> None:
    """Write all the data. An unbuffered stream may accept only a part, and raises its error at the next write."""
    rest = memoryview(data)
    while rest:
        if not (written := stream.write(rest)):
            raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
        rest = rest[written:]
