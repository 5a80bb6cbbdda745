"""Decodes the tables of a CUDA core dump, each kind into one array, and links every row to its parent."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...binary.files import release
from ...errors import ReadError
from .sections import CoreDump, Records, SectionType, row_layout

Indexes = NDArray[np.intp]
_U32, _U64, _XYZ = "<u4", "<u8", "(3,)<u4"
_LAYOUTS = {
    SectionType.DEVICE: row_layout(name=(0, _U64), arch=(16, _U64), id=(24, _U32)),
    SectionType.CONTEXT: row_layout(handle=(0, _U64)),
    SectionType.MODULE: row_layout(handle=(0, _U64)),
    SectionType.GRID: row_layout(
        id=(0, _U64), context=(8, _U64), entry=(24, _U64), module=(32, _U64), size=(72, _XYZ), block_size=(84, _XYZ)
    ),
    SectionType.SM: row_layout(id=(0, _U32), exception=(8, _U32), has_error_pc=(12, _U32), error_pc=(16, _U64)),
    SectionType.BLOCK: row_layout(grid_id=(0, _U64), index=(8, _XYZ)),
    SectionType.WARP: row_layout(
        error_pc=(0, _U64),
        id=(8, _U32),
        valid_lanes=(12, _U32),
        active_lanes=(16, _U32),
        is_at_trap=(20, _U32),
        has_error_pc=(24, _U32),
    ),
    SectionType.LANE: row_layout(
        pc=(0, _U64), id=(16, _U32), thread=(20, _XYZ), exception=(32, _U32), depth=(36, _U32), driver_depth=(40, _U32)
    ),
    SectionType.CALL_STACK: row_layout(address=(8, _U64), level=(16, _U32)),
}
# Rows grow with the driver. Only those of SMs have gained fields that are read here, in release 555.
_OLDEST_SM_ROW = 8
# The file's pages are released after each stretch of this many bytes, so that they do not pile up in memory.
_STRETCH = 16 << 20


class CoreTable(NamedTuple):
    """The rows of all sections of one type. A field that the driver did not write is 0."""

    rows: Records
    parents: Indexes  # For each row, this is the index of its parent in the table above.
    sections: Indexes  # These are the numbers of the sections, in ascending order.
    starts: Indexes  # These are the indexes of each section's first row, followed by the number of rows.

    def column(self, name: str) -> NDArray[Any]:
        """Return one field of every row."""
        return self.rows[name]

    def find(self, links: NDArray[Any], infos: NDArray[Any]) -> Indexes:
        """Return the index of the row that each pair of `sh_link` and `sh_info` refers to, or -1 if there is none."""
        if not len(self.sections):
            return np.full(len(links), -1)
        at = np.minimum(np.searchsorted(self.sections, links), len(self.sections) - 1)
        rows = self.starts[at] + infos
        return np.where((self.sections[at] == links) & (rows < self.starts[at + 1]), rows, -1)


class CoreTables:
    """The tables of one dump. Sections that cannot be read are left out, and recorded as damage of the dump."""

    def __init__(self, dump: CoreDump) -> None:
        self._dump = dump
        self.devices = self._read(SectionType.DEVICE, None)
        self.contexts = self._read(SectionType.CONTEXT, self.devices)
        self.modules = self._read(SectionType.MODULE, self.contexts)
        self.grids = self._read(SectionType.GRID, self.devices)
        self.sms = self._read(SectionType.SM, self.devices)
        self.blocks = self._read(SectionType.BLOCK, self.sms)
        self.warps = self._read(SectionType.WARP, self.blocks)
        self.lanes = self._read(SectionType.LANE, self.warps)
        self.calls = self._read(SectionType.CALL_STACK, self.lanes)

    def _read(self, kind: SectionType, above: CoreTable | None) -> CoreTable:
        dump, layout, name = self._dump, _LAYOUTS[kind], kind.name.lower().replace("_", " ")
        numbers, headers = dump.of_type(kind)
        parents = np.zeros(len(numbers), np.intp) if above is None else above.find(headers["link"], headers["info"])
        is_wide_enough = headers["row_size"] >= (_OLDEST_SM_ROW if kind is SectionType.SM else layout.itemsize)
        row_sizes = np.maximum(headers["row_size"], 1)
        is_sound = dump.holds(headers) & (parents >= 0) & is_wide_enough & (headers["size"] % row_sizes == 0)
        is_empty = headers["size"] == 0
        if not dump.damage and not (is_sound | is_empty).all():
            number = numbers[(is_sound | is_empty).argmin()]
            dump.damage.append(ReadError(f"the {name} table in section {number:,} has no parent, or a wrong row size"))
        kept = is_sound & ~is_empty
        offsets, sizes, row_sizes = (
            column[kept].astype(np.intp) for column in (headers["offset"], headers["size"], row_sizes)
        )
        if sizes.sum(dtype=float) > len(dump.data):
            raise ReadError(f"the {name} tables overlap, as together they are larger than the dump")
        del headers
        counts = sizes // row_sizes
        starts = np.concatenate([[0], np.cumsum(counts)])
        steps = np.repeat(row_sizes, counts)
        places = np.repeat(offsets, counts) + steps * (np.arange(starts[-1]) - np.repeat(starts[:-1], counts))
        rows = _gather(dump.data, places, np.minimum(steps, layout.itemsize), layout)
        return CoreTable(rows, np.repeat(parents[kept], counts), numbers[kept], starts)


def _gather(data: memoryview, places: Indexes, widths: Indexes, layout: np.dtype[np.void]) -> Records:
    """Copy a row from each of these offsets. One that is narrower than the layout is filled with zeros."""
    rows = np.zeros((len(places), layout.itemsize), np.uint8)
    order = np.argsort(places, kind="stable")
    edges = np.flatnonzero(np.diff(places[order] // _STRETCH, prepend=-1, append=-1))
    for start, end in pairwise(edges.tolist()):
        nearby = order[start:end]
        for width in np.flatnonzero(np.bincount(widths[nearby])).tolist():
            chosen = nearby[widths[nearby] == width]
            rows[chosen, :width] = sliding_window_view(np.frombuffer(data, np.uint8), width)[places[chosen]]
        release(data)
    return rows.view(layout).reshape(-1)
