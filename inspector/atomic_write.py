"""Writes a file whole or not at all."""

import os
from collections.abc import Iterable
from contextlib import suppress

from ..parsers.binary.files import shown_path
from ..parsers.sentences import FilePath, sentence
from .errors import UsageError


def write_atomically(path: str, pieces: Iterable[bytes | memoryview]) -> None:
    """Write the pieces to a temporary file and rename that to `path`. A link at `path` is replaced, not followed."""
    partial = os.path.join(os.path.dirname(path), f".debugaudit-{os.urandom(6).hex()}")
    try:
        with open(partial, "xb") as file:
            file.writelines(pieces)
        with suppress(OSError):
            if not os.path.islink(path):
                os.chmod(partial, os.stat(path).st_mode & 0o777)
        os.replace(partial, path)
    except OSError as error:
        raise cannot_write(path, error) from None
    finally:
        with suppress(OSError):
            os.unlink(partial)


def cannot_write(path: str, error: OSError) -> UsageError:
    """Return the error to raise when `path` cannot be written."""
    return UsageError(sentence("cannot write {}: {}", FilePath(shown_path(path)), error.strerror))
