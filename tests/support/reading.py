"""Runs the parsers alone, with no policy or report."""

from debugaudit.parsers.errors import Trouble
from debugaudit.parsers.limits import Limits
from debugaudit.parsers.model import Inquiry
from debugaudit.parsers.read import Reader
from debugaudit.parsers.unpack.payload import Payload, Source


def read_file(path, limits=None, **inquiry):
    """Everything in a file. An internal error fails the test: readers must raise their own errors."""
    reader = Reader(limits or Limits(), Inquiry(**inquiry))
    contents = reader.read(Payload(Source(str(path))), path.stat().st_size)
    for found in contents.images:
        assert not found.image.problem or found.image.problem.trouble is not Trouble.INTERNAL, found.image.problem
    return contents
