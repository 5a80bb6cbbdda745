"""Finds the threads of a CUDA core dump that faulted, or else all of them, and groups those with the same stack."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .sections import CoreDump
from .tables import CoreTables, Indexes

Triple = tuple[int, int, int]
UNKNOWN_EXCEPTION = 0xFFFF_FFFF


class PcOrigin(Enum):
    """The field from which the innermost address of a stack was taken."""

    WARP_ERROR = auto()
    SM_ERROR = auto()
    LANE = auto()  # This is only where the lane stopped, which is later than a fault.


class Launch(NamedTuple):
    """A grid that was running."""

    device: int  # This is an index into the table of devices.
    context: int
    module: int
    entry: int
    grid_size: Triple
    block_size: Triple


class DumpedThread(NamedTuple):
    """The first thread of a group."""

    warp: int
    lane: int
    block: Triple
    position: Triple  # This is its `threadIdx`.
    pc: int
    returns: tuple[int, ...]  # These are the return addresses, the nearest caller's first.
    depth: int  # The driver counted this many callers.
    driver_depth: int  # This many of the innermost frames are the driver's own, as in `assert` and `printf`.


class ThreadGroup(NamedTuple):
    """Threads of one launch with the same exception and stack, or a fault of an SM whose warp had already exited."""

    device: int  # This is an index into the table of devices.
    sm: int
    exception: int  # This is 0 if there is none.
    pc: int | None
    origin: PcOrigin
    is_at_trap: bool = False
    size: int = 0
    first: DumpedThread | None = None
    launch: Launch | None = None


class GpuState:
    """The launches and threads in a dump."""

    def __init__(self, dump: CoreDump) -> None:
        self.tables = tables = CoreTables(dump)
        self.launches = {
            (device, int(row["id"])): Launch(
                device=device,
                context=int(row["context"]),
                module=int(row["module"]),
                entry=int(row["entry"]),
                grid_size=_triple(row["size"]),
                block_size=_triple(row["block_size"]),
            )
            for device, row in zip(tables.grids.parents.tolist(), tables.grids.rows, strict=True)
        }
        # Each of these arrays has an item for each lane.
        self._warp = tables.lanes.parents
        self._block = tables.warps.parents[self._warp]
        self._sm = tables.blocks.parents[self._block]
        self._is_valid, self._is_active = map(self._is_in_mask, ("valid_lanes", "active_lanes"))
        self._is_active &= self._is_valid

    def groups(self) -> list[ThreadGroup]:
        """Return the faults, with the one that cuda-gdb would show first. Failing that, return the warps at a trap.

        With neither, someone asked for the dump, as for a hang. Return all threads then, the largest group first.
        """
        exceptions = self._exceptions()
        faulted = self._in_order(exceptions != 0)
        # A lane with an exception of its own is better evidence than one that was given its SM's.
        faulted = faulted[np.argsort(self.tables.lanes.column("exception")[faulted] == 0, kind="stable")]
        if faults := [*self._grouped(faulted, exceptions), *self._faults_without_threads(faulted)]:
            return faults
        trapped = self._in_order(self._is_active & (self._of_warp("is_at_trap") != 0))
        if len(trapped):
            return list(self._grouped(trapped, exceptions, is_at_trap=True))
        return sorted(self._grouped(self._in_order(self._is_valid), exceptions), key=lambda group: -group.size)

    def _of_warp(self, field: str) -> NDArray[Any]:
        return self.tables.warps.column(field)[self._warp]

    def _of_sm(self, field: str) -> NDArray[Any]:
        return self.tables.sms.column(field)[self._sm]

    def _is_in_mask(self, mask: str) -> NDArray[np.bool_]:
        is_set: NDArray[np.bool_] = (self._of_warp(mask) >> self.tables.lanes.column("id") & 1) != 0
        return is_set

    def _in_order(self, is_chosen: NDArray[np.bool_]) -> Indexes:
        """Return the chosen lanes, sorted by device and by the ids of SM, warp and lane."""
        keys = self.tables.lanes.column("id"), self._of_warp("id"), self._of_sm("id"), self.tables.sms.parents[self._sm]
        lanes = np.flatnonzero(is_chosen)
        return lanes[np.lexsort([key[lanes] for key in keys])]

    def _exceptions(self) -> NDArray[Any]:
        """Return each lane's exception. If a warp has an error PC and no such lane, its active ones get the SM's."""
        own = np.where(self._is_valid, self.tables.lanes.column("exception"), 0)
        has_error = self.tables.warps.column("has_error_pc") != 0
        has_error[self._warp[own != 0]] = False
        unnamed = np.where(self._of_warp("is_at_trap") != 0, 0, UNKNOWN_EXCEPTION)
        inherited = np.where(self._of_sm("exception") != 0, self._of_sm("exception"), unnamed)
        return np.where(has_error[self._warp] & self._is_active, inherited, own)

    def _innermost(self, lanes: Indexes, is_fault: NDArray[np.bool_]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the innermost address of each of these lanes, and the value of its `PcOrigin`."""
        cases = [is_fault & (of("has_error_pc")[lanes] != 0) for of in (self._of_warp, self._of_sm)]
        errors = [of("error_pc")[lanes] for of in (self._of_warp, self._of_sm)]
        origins = np.select(cases, [PcOrigin.WARP_ERROR.value, PcOrigin.SM_ERROR.value], PcOrigin.LANE.value)
        return np.select(cases, errors, self.tables.lanes.column("pc")[lanes]), origins

    def _returns(self, lanes: Indexes) -> Iterator[bytes]:
        """Yield the return addresses of each of these lanes, packed into bytes so that equal stacks hash alike."""
        calls = self.tables.calls
        real = np.flatnonzero(calls.column("address"))  # A stack may end with a row of zeros.
        real = real[np.lexsort((calls.column("level")[real], calls.parents[real]))]
        addresses = calls.column("address")[real].astype(np.uint64)
        counts = np.bincount(calls.parents[real], minlength=len(self._warp))
        starts = (np.cumsum(counts) - counts)[lanes]
        ends = starts + np.minimum(counts, self.tables.lanes.column("depth"))[lanes]
        packed, size = addresses.tobytes(), addresses.itemsize
        return map(packed.__getitem__, map(slice, (starts * size).data, (ends * size).data))

    def _grouped(self, lanes: Indexes, exceptions: NDArray[Any], is_at_trap: bool = False) -> Iterator[ThreadGroup]:
        """Group these lanes by launch, exception and stack, in the order of each group's first lane."""
        tables, exceptions = self.tables, exceptions[lanes]
        pcs, origins = self._innermost(lanes, (exceptions != 0) | is_at_trap)
        devices, grid_ids = tables.sms.parents[self._sm[lanes]], tables.blocks.column("grid_id")[self._block[lanes]]
        columns = devices, grid_ids, exceptions, pcs, tables.lanes.column("driver_depth")[lanes]
        keys = zip(*(column.data for column in columns), self._returns(lanes), strict=True)
        members: dict[tuple[Any, ...], list[int]] = {}  # Each value is the position of the first, and the count.
        for position, key in enumerate(keys):
            members.setdefault(key, [position, 0])[1] += 1
        for (device, grid_id, exception, pc, _, returns), (position, size) in members.items():
            yield ThreadGroup(
                device=device,
                sm=int(tables.sms.column("id")[self._sm[lanes[position]]]),
                exception=exception,
                pc=pc,
                origin=PcOrigin(origins[position]),
                is_at_trap=is_at_trap,
                size=size,
                first=self._thread(lanes[position], returns),
                launch=self.launches.get((device, grid_id)),
            )

    def _thread(self, lane: int, returns: bytes) -> DumpedThread:
        row = self.tables.lanes.rows[lane]
        return DumpedThread(
            warp=int(self.tables.warps.column("id")[self._warp[lane]]),
            lane=int(row["id"]),
            block=_triple(self.tables.blocks.column("index")[self._block[lane]]),
            position=_triple(row["thread"]),
            pc=int(row["pc"]),
            returns=tuple(memoryview(returns).cast("Q")),
            depth=int(row["depth"]),
            driver_depth=int(row["driver_depth"]),
        )

    def _faults_without_threads(self, faulted: Indexes) -> Iterator[ThreadGroup]:
        """Yield each distinct fault of the SMs in which none of the `faulted` lanes runs."""
        sms, warps = self.tables.sms, self.tables.warps
        is_unexplained = sms.column("exception") != 0
        is_unexplained[self._sm[faulted]] = False
        with_error = np.flatnonzero(warps.column("has_error_pc"))
        homes = self.tables.blocks.parents[warps.parents[with_error]]
        warp_errors = dict(zip(homes.tolist(), warps.column("error_pc")[with_error].tolist(), strict=True))
        order, seen = np.lexsort((sms.column("id"), sms.parents)), set()
        for sm in order[is_unexplained[order]].tolist():
            number, exception, has_error_pc, error_pc = sms.rows[sm].tolist()
            device, pc = int(sms.parents[sm]), error_pc if has_error_pc else warp_errors.get(sm)
            if (device, exception, pc) not in seen:
                seen.add((device, exception, pc))
                yield ThreadGroup(device=device, sm=number, exception=exception, pc=pc, origin=PcOrigin.SM_ERROR)


def _triple(values: NDArray[Any]) -> Triple:
    x, y, z = values.tolist()
    return x, y, z
