"""Spares large PTX the two passes that count its braces, which are there to notice a cut."""

from ...unpack.payload import Label

SMALLEST = 16 << 10


def ends_whole(code: bytearray, label: Label) -> bool | None:
    """A container's entry has a declared size, so a cut shows there. The text must also end as a definition does."""
    return (label.promised and len(code) >= SMALLEST and code[-256:].rstrip().endswith(b"\n}")) or None
