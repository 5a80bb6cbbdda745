"""Steps over a bitcode module's metadata nodes by LLVM's own index, so that only those in use get decoded."""

from itertools import accumulate

from ..bitcode.metadata import INDEX, operand
from ..bitcode.stream import BlockReader, Record
from ..errors import ReadError


def node_positions(reader: BlockReader, offset_record: Record) -> list[int] | None:
    """Leaves the reader after the index, or where it was if the index is not where the offset says."""
    first = reader.position
    index_at = reader.position = first + (operand(offset_record, 0) | operand(offset_record, 1) << 32)
    try:
        index = next(reader.records(), None)
    except ReadError:
        index = None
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
    reader.position = first
    return None
