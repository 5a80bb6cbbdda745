"""Steps over a bitcode module's metadata nodes by LLVM's own index, so that only those in use get decoded.

The benchmark case `bitcode-types` shows the gain.
"""

from contextlib import suppress
from itertools import accumulate

from ...errors import ReadError
from .stream import BlockReader, Record, operand

INDEX = 39


def node_positions(reader: BlockReader, offset_record: Record) -> list[int] | None:
    """Return the bit position of each node, and leave the reader after the index.

    If the index is not where the offset record says, return None and leave the reader where it was.
    """
    first, known = reader.position, len(reader.abbreviations)
    with suppress(ReadError):
        if positions := _by_index(reader, first + (operand(offset_record, 0) | operand(offset_record, 1) << 32)):
            return positions
    reader.position = first
    del reader.abbreviations[known:]
    return None


def _by_index(reader: BlockReader, index_at: int) -> list[int] | None:
    first, reader.position = reader.position, index_at
    index = next(reader.records(), None)
    # The index holds the distance of each node from the one before. Values, if any, come first and have no entry.
    positions = list(accumulate(index.operands, initial=first))[1:] if index and index.code == INDEX else []
    if positions and positions[-1] < index_at:
        after, reader.position = reader.position, first
        values = []
        while reader.position < positions[0]:
            values.append(reader.position)
            next(reader.records(), None)
        if reader.position == positions[0]:
            reader.position = after
            return values + positions
    return None
