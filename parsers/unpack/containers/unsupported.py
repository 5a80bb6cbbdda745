"""Reports a format that is recognised but not read. Its `KindSpec` says what it is and how to get at its content."""

import re
from collections.abc import Iterator

from ...errors import Problem, ProblemKind
from ..payload import EntryLabel, Payload, Span

# Assembly in a package is source, unless a compiler wrote it with debug info.
_DEBUG_DIRECTIVE = rb"\n[ \t]*+(?:\.loc\s++\d|OpLine %)"


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield one unreadable payload, or nothing for assembly source in a package."""
    assert parent.kind is not None
    row = parent.kind.row
    if row.is_source and parent.members and not parent.label and not re.search(_DEBUG_DIRECTIVE, data):
        return
    problem = Problem(ProblemKind.OPAQUE, f"{row.description}: this format is not read", row.remedy)
    label = (parent.label or EntryLabel())._replace(format=row.format)
    yield parent.child("", Span(0, len(data)), label=label, problem=problem)
