"""Runs the parsers alone, with no policy or report."""

from debugaudit.parsers.errors import ProblemKind
from debugaudit.parsers.limits import Limits
from debugaudit.parsers.model import ReadOptions
from debugaudit.parsers.read import PayloadReader
from debugaudit.parsers.unpack.payload import ByteSource, Payload


def read_file(path, limits=None, **read_options):
    """Everything in a file. An internal error fails the test: readers must raise their own errors."""
    reader = PayloadReader(limits or Limits(), ReadOptions(**read_options))
    contents = reader.read(Payload(ByteSource(str(path))), path.stat().st_size)
    for found in contents.images:
        assert not found.image.problem or found.image.problem.kind is not ProblemKind.INTERNAL, found.image.problem
    return contents
