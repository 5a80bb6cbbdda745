"""Bounds on the work that one input may cause."""

from typing import NamedTuple

from .errors import OverLimit

MIB = 1 << 20
DEFAULT_UNPACKED = 1024 * MIB
# Lets a large archive hold what its size makes plausible, while a few megabytes stay under the fixed bound.
PLAUSIBLE_RATIO = 64
PAYLOADS_PER_TOTAL = 2
# What is compressed already hardly shrinks again, so inside two layers of compression far less is plausible.
NESTED_FLOOR, NESTED_RATIO = 64 * MIB, 256
NESTED_ENTRY = 16 << 10  # what an entry counts for there, in the bytes that take as long
MOST_UNREAD = 1000


class Limits(NamedTuple):
    unpacked: int | None = None  # bytes in one payload; None scales the default with the packed size
    depth: int = 32
    entries: int = 1_000_000
    meter: "ResourceMeter | None" = (
        None  # set by `PayloadReader`, to add up the compressed sections of one input's images
    )

    def unpacked_bound(self, packed_size: int) -> int:
        if self.unpacked is not None:
            return self.unpacked
        return max(DEFAULT_UNPACKED, PLAUSIBLE_RATIO * packed_size)

    def check_unpacked(self, size: int, packed_size: int) -> None:
        bound = self.unpacked_bound(packed_size)
        if size > bound:
            raise OverLimit(f"unpacks to more than the size limit of {bound:,} bytes; raise it with --max-unpacked")


class ResourceUsage(NamedTuple):
    entries: int = 0
    unpacked: int = 0
    nested: int = 0  # unpacked inside two layers of compression
    unread: int = 0  # parts that are damaged, or of no known format


class ResourceMeter:
    """Adds up what one input uses: many pieces, each within bounds, can still be a bomb."""

    def __init__(self, limits: Limits, input_size: int) -> None:
        self._depth = limits.depth
        total = PAYLOADS_PER_TOTAL * max(limits.unpacked or 0, Limits().unpacked_bound(input_size))
        nested = max(NESTED_FLOOR, NESTED_RATIO * input_size, limits.unpacked or 0)
        unread = max(MOST_UNREAD, MOST_UNREAD * limits.entries // Limits().entries)
        self.bounds = ResourceUsage(limits.entries, total, nested, unread)
        self._entries = self._unpacked = self._nested = self._unread = 0
        self.spent = False

    @property
    def used(self) -> ResourceUsage:
        return ResourceUsage(self._entries, self._unpacked, self._nested, self._unread)

    def count_entry(self, depth: int, is_nested: bool) -> None:
        self.add(entries=1, nested=NESTED_ENTRY if is_nested else 0)
        if depth > self._depth:
            raise OverLimit(f"nests deeper than the limit of {self._depth} levels; raise it with --max-depth")

    def count_unpacked(self, size: int, is_nested: bool = False) -> None:
        self.add(unpacked=size, nested=size if is_nested else 0)

    def add(self, entries: int = 0, unpacked: int = 0, nested: int = 0, unread: int = 0) -> None:
        self._entries += entries
        self._unpacked += unpacked
        self._nested += nested
        self._unread += unread
        most = self.bounds
        if (
            self._entries > most.entries
            or self._unpacked > most.unpacked
            or self._nested > most.nested
            or self._unread > most.unread
        ):
            self.spent = True
            raise OverLimit(self._excess())

    def _excess(self) -> str:
        used, bounds = self.used, self.bounds
        if used.entries > bounds.entries:
            return f"has more than the limit of {bounds.entries:,} entries; raise it with --max-entries"
        if used.unread > bounds.unread:
            return (
                f"has more than {bounds.unread:,} parts that cannot be read, so the rest was not looked at; "
                "the limit is a thousandth of --max-entries"
            )
        if used.unpacked > bounds.unpacked:
            pieces, bound = "its pieces", bounds.unpacked
        else:
            pieces, bound = "its pieces that are compressed twice", bounds.nested
        return f"{pieces} together unpack to more than the size limit of {bound:,} bytes; raise it with --max-unpacked"
