"""Bounds on the work that one input may cause."""

from typing import NamedTuple

from .errors import OverLimit

MIB = 1 << 20
DEFAULT_UNPACKED = 1024 * MIB
# Lets a large archive hold what its size makes plausible, while a few megabytes stay under the fixed bound.
PLAUSIBLE_RATIO = 64
PAYLOADS_PER_TOTAL = 2


class Limits(NamedTuple):
    unpacked: int | None = None  # bytes in one payload; None scales the default with the packed size
    depth: int = 32
    entries: int = 1_000_000
    meter: "Meter | None" = None  # set by `Reader`, to add up the compressed sections of one input's images

    def unpacked_bound(self, packed_size: int) -> int:
        if self.unpacked is not None:
            return self.unpacked
        return max(DEFAULT_UNPACKED, PLAUSIBLE_RATIO * packed_size)

    def check_unpacked(self, size: int, packed_size: int) -> None:
        bound = self.unpacked_bound(packed_size)
        if size > bound:
            raise OverLimit(f"unpacks to more than the size limit of {bound:,} bytes; raise it with --max-unpacked")


class Usage(NamedTuple):
    entries: int = 0
    unpacked: int = 0


class Meter:
    """Adds up one input's entries and unpacked bytes: many pieces, each within bounds, can still be a bomb."""

    def __init__(self, limits: Limits, input_size: int) -> None:
        self._limits = limits
        self._total_bound = PAYLOADS_PER_TOTAL * max(limits.unpacked or 0, Limits().unpacked_bound(input_size))
        self._entries = 0
        self._unpacked = 0

    def count_entry(self, depth: int) -> None:
        self._entries += 1
        if self._entries > self._limits.entries:
            raise OverLimit(f"has more than the limit of {self._limits.entries:,} entries; raise it with --max-entries")
        if depth > self._limits.depth:
            raise OverLimit(f"nests deeper than the limit of {self._limits.depth} levels; raise it with --max-depth")

    def add(self, used: Usage) -> None:
        """Takes over what another meter counted for a part of the same input."""
        self._entries += used.entries - 1
        self.count_entry(0)
        self.count_unpacked(used.unpacked)

    @property
    def used(self) -> Usage:
        return Usage(self._entries, self._unpacked)

    def count_unpacked(self, size: int) -> None:
        self._unpacked += size
        if self._unpacked > self._total_bound:
            raise OverLimit(
                f"its pieces together unpack to more than the size limit of {self._total_bound:,} bytes; "
                "raise it with --max-unpacked"
            )

    @property
    def spent(self) -> bool:
        return self._entries > self._limits.entries or self._unpacked > self._total_bound
