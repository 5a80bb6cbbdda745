"""Formats numbers and lists for messages."""

from collections.abc import Iterable, Sequence

from ..parsers.sentences import join


def counted(count: int, noun: str) -> str:
    """Return the count with its noun, such as `1 kernel` or `3 libraries`."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun[:-1]}ies" if noun.endswith("ry") else f"{count:,} {noun}s"


def byte_size(size: int) -> str:
    """Return a size in decimal units, such as `12 B` or `3.4 MB`."""
    scaled = float(size)
    for unit in ("B", "kB", "MB", "GB"):
        if abs(scaled) < 999.95 or unit == "GB":
            break
        scaled /= 1000
    return f"{size} B" if unit == "B" else f"{scaled:.1f} {unit}"


def listed(items: Iterable[str], most: int = 3, joint: str = "and") -> str:
    """Return the distinct items as `a, b and c`, or beyond `most` as `a, b, c and 7 more`."""
    distinct = list(dict.fromkeys(items))
    if not distinct:
        return ""
    if len(distinct) > most:
        distinct[most:] = [f"{len(distinct) - most:,} more"]
    return join(f" {joint} ", filter(None, (join(", ", distinct[:-1]), *distinct[-1:])))


def percent(share: float) -> str:
    """Return a share as a whole percentage. It is never rounded up to 100% or down to 0%."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def shortened(lines: Sequence[str], most: int) -> list[str]:
    """Return the first `most` lines, followed by a line that counts the rest."""
    return [*lines[:most], f"and {len(lines) - most:,} more"] if len(lines) > most else list(lines)


def natural_order(text: str) -> tuple[str, int, str]:
    """Return a sort key that puts sm_90 before sm_100."""
    stem = text.rstrip("0123456789abcdef")
    number = text[len(stem) :]
    return stem, len(number.rstrip("af") if stem.startswith("sm") else number), number
