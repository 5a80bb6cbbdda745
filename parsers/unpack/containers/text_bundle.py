"""Reads what clang writes for several targets under `-S` or `-E`: one text for each, between comments."""

import re
from collections.abc import Iterator

from ...binary.cursor import text_of
from ..kinds import Kind, identify
from ..payload import Payload, Span
from .targets import bundle_label

_MARK = re.compile(rb"(?:#|//) __CLANG_OFFLOAD_BUNDLE____(START|END)__ (\S*+)\s*+")


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the text for each target. Device assembly is left out unless the bundle ships."""
    marks = list(_MARK.finditer(data))
    ends = [*(mark.start() for mark in marks[1:]), len(data)]
    for index, (mark, end) in enumerate(pair for pair in zip(marks, ends, strict=True) if pair[0][1] == b"START"):
        kind, label = identify(data[mark.end() : end]), bundle_label(text_of(mark[2]))
        entry = parent.child(f"[{index}]", Span(mark.end(), end - mark.end()))
        if kind is Kind.OTHER:  # This is preprocessed source, or the host's assembly.
            yield entry
        elif parent.ships or not kind.row.is_source:
            yield entry._replace(label=label)
