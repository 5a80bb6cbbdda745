"""Limits the work that one input may cause."""

from typing import NamedTuple

from .errors import OverLimit

MIB = 1 << 20
DEFAULT_UNPACKED = 1024 * MIB
# This ratio lets a large archive unpack in proportion to its size, while a small one stays under the fixed bound.
PLAUSIBLE_RATIO = 64
PAYLOADS_PER_TOTAL = 2
# What is compressed already hardly shrinks again, so inside two layers of compression far less is plausible.
NESTED_FLOOR, NESTED_RATIO = 64 * MIB, 256
# Inside two layers, an entry is charged as this many bytes, which take about as long to unpack.
NESTED_ENTRY = 16 << 10
MOST_UNREAD = 1000


class Limits(NamedTuple):
    """The bounds on what one input may unpack to. Exceeding one is reported as a problem with that input."""

    unpacked: int | None = None
    """The most bytes that one payload may unpack to. None means the larger of 1 GiB and 64 times its packed size."""
    depth: int = 32
    """The most levels to which containers may be nested."""
    entries: int = 1_000_000
    """The most entries, such as archive members and images, that one input may hold."""
    meter: "ResourceMeter | None" = None
    """The running total for the compressed sections of one input's images. Only `PayloadReader` sets it."""

    def unpacked_bound(self, packed_size: int) -> int:
        """Return the most bytes that a payload of this packed size may unpack to."""
        if self.unpacked is not None:
            return self.unpacked
        return max(DEFAULT_UNPACKED, PLAUSIBLE_RATIO * packed_size)

    def check_unpacked(self, size: int, packed_size: int) -> None:
        """Raise `OverLimit` if `size` is more than a payload of `packed_size` bytes may unpack to."""
        bound = self.unpacked_bound(packed_size)
        if size > bound:
            raise OverLimit(f"unpacks to more than the size limit of {bound:,} bytes; raise it with --max-unpacked")


class ResourceUsage(NamedTuple):
    """The amounts that one input has used, or may use, of each limited resource."""

    entries: int = 0
    unpacked: int = 0
    nested: int = 0  # This counts the bytes unpacked inside two layers of compression.
    unread: int = 0  # This counts the parts that are damaged or of no known format.


class ResourceMeter:
    """A running total of what one input uses.

    Many pieces that are each within bounds can still be a decompression bomb.
    """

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
        """The totals so far."""
        return ResourceUsage(self._entries, self._unpacked, self._nested, self._unread)

    def count_entry(self, depth: int, is_nested: bool) -> None:
        """Count one container entry, and raise `OverLimit` if there are too many or it is nested too deeply."""
        self.add(entries=1, nested=NESTED_ENTRY if is_nested else 0)
        if depth > self._depth:
            raise OverLimit(f"nests deeper than the limit of {self._depth} levels; raise it with --max-depth")

    def count_unpacked(self, size: int, is_nested: bool = False) -> None:
        """Count unpacked bytes. `is_nested` says that they were inside two layers of compression."""
        self.add(unpacked=size, nested=size if is_nested else 0)

    def add(self, entries: int = 0, unpacked: int = 0, nested: int = 0, unread: int = 0) -> None:
        """Add to the totals. If one passes its bound, set `spent` and raise `OverLimit`."""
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
