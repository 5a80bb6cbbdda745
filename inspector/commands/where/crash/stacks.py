"""Describes a group of threads in a dump: its kernel, its calls, and what may be wrong with them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

from .....parsers.formats.cuda_core.addresses import AddressMap, LoadedFunction
from .....parsers.formats.cuda_core.sections import CoreDump
from .....parsers.formats.cuda_core.threads import DumpedThread, GpuState, Launch, PcOrigin, ThreadGroup
from .....parsers.sentences import SymbolName, sentence
from ....errors import EXIT_BROKEN, EXIT_UNDECIDED
from ....symbols.matching import readable
from ....wording import counted
from ..answers import status_of
from ..results import Gpu, StackCall, ThreadStack, worst_status
from .calls import ModulePlaces
from .exceptions import IMPRECISE_CODES, TRAP, exception_with


class StackBuilder:
    """A builder of the public records for the groups of threads in one dump."""

    def __init__(self, dump: CoreDump, places: ModulePlaces) -> None:
        self._state, self._places = GpuState(dump), places
        self._addresses = AddressMap(dump, self._state.tables)
        self._dump = dump
        self._gpus: dict[int, Gpu] = {}
        self._calls: dict[tuple[int, bool, int, Launch | None], StackCall] = {}

    def stacks(self) -> Iterator[ThreadStack]:
        """Yield a stack for each group, in the order of `GpuState.groups`."""
        groups = self._state.groups()
        alike = Counter[tuple[int, int, int | None]]()
        for group in groups:
            alike[group.device, group.exception, group.pc] += group.size
        for group in groups:
            others = alike[group.device, group.exception, group.pc] - bool(group.first)
            yield self._stack(group, others if group.exception or group.is_at_trap else 0)

    def _stack(self, group: ThreadGroup, same_fault: int) -> ThreadStack:
        first = group.first
        kernel, launch = self._kernel(group)
        addresses = [] if group.pc is None else [group.pc, *(first.returns if first else ())]
        every = [self._call(address, level > 0, group) for level, address in enumerate(addresses)]
        hidden = _driver_calls(every, first.driver_depth if first else 0)
        calls = tuple(every[hidden:])
        statuses = [status_of([call.place]) if call.place else EXIT_BROKEN for call in calls]
        is_whole = bool(calls) and (first is None or len(first.returns) == first.depth)
        return ThreadStack(
            exception=exception_with(group.exception) if group.exception else TRAP if group.is_at_trap else None,
            kernel=kernel and kernel.name,
            grid_size=launch and launch.grid_size,
            block_size=launch and launch.block_size,
            block=first and first.block,
            thread=first and first.position,
            device=self._gpu(group.device),
            sm=group.sm,
            warp=first and first.warp,
            lane=first and first.lane,
            threads=group.size,
            same_fault=same_fault,
            is_exact=group.pc is not None
            and group.origin is not PcOrigin.LANE
            and group.exception not in IMPRECISE_CODES,
            calls=calls,
            notes=(*_notes_on_the_place(group), *(self._notes_on_the_callers(group, first, hidden) if first else ())),
            exit_status=worst_status(statuses if is_whole else [*statuses, EXIT_UNDECIDED]),
        )

    def _functions_at(self, address: int, group: ThreadGroup) -> Sequence[LoadedFunction]:
        return self._addresses.functions_at(address, group.device, group.launch)

    def _call(self, address: int, is_return: bool, group: ThreadGroup) -> StackCall:
        key = address, is_return, group.device, group.launch
        if key not in self._calls:
            functions = self._functions_at(address - is_return, group)
            self._calls[key] = StackCall(
                address, self._places.at(functions[0], address, is_return) if functions else None
            )
        return self._calls[key]

    def _kernel(self, group: ThreadGroup) -> tuple[LoadedFunction | None, Launch | None]:
        """Return the group's kernel and launch. Without a launch, only an address inside a kernel can tell them."""
        if group.launch:
            entry = group.launch.entry
            return next((f for f in reversed(self._functions_at(entry, group)) if f.start == entry), None), group.launch
        outermost = group.first.returns[-1] - 1 if group.first and group.first.returns else group.pc
        around = () if outermost is None else self._functions_at(outermost, group)
        kernel = next((function for function in around if function.is_kernel), None)
        launches = {
            launch
            for launch in self._state.launches.values()
            if kernel and (launch.device, launch.entry) == (group.device, kernel.start)
        }
        return kernel, launches.pop() if len(launches) == 1 else None

    def _gpu(self, device: int) -> Gpu:
        if device not in self._gpus:
            name, arch, number = self._state.tables.devices.rows[device].tolist()
            self._gpus[device] = Gpu(number, self._dump.text(name), self._dump.text(arch))
        return self._gpus[device]

    def _notes_on_the_callers(self, group: ThreadGroup, first: DumpedThread, hidden: int) -> Iterator[str]:
        if hidden:
            yield f"left out: {counted(hidden, 'frame')} inside the driver, as in assert or printf"
        elif group.pc is not None and group.pc != first.pc:
            faulted, stopped = (self._functions_at(pc, group)[:1] for pc in (group.pc, first.pc))
            if faulted != stopped:
                yield sentence(
                    "the thread ran on after the fault and stopped in {}; the dump has the callers of that place, "
                    "which may not be those of the fault",
                    SymbolName(readable(stopped[0].name)) if stopped else f"no function, at {first.pc:#x}",
                )
        if missing := first.depth - len(first.returns):
            yield f"the dump lacks {missing:,} of this thread's {counted(first.depth, 'caller')}"


def _driver_calls(calls: Sequence[StackCall], depth: int) -> int:
    """Return how many of the innermost calls to hide as the driver's. The kernel and any call with a line stay."""
    return len(list(takewhile(lambda call: not any(frame.line for frame in call.frames), calls[:-1][:depth])))


def _notes_on_the_place(group: ThreadGroup) -> Iterator[str]:
    if group.first is None:
        yield "the warp had already exited, so the dump has no thread and no callers for this fault"
    if group.pc is None:
        yield "the dump does not say which instruction faulted"
    elif group.origin is PcOrigin.LANE and (group.exception or group.is_at_trap):
        cause = (
            "the instruction that faulted came before it"
            if group.exception
            else "the trap itself may be the instruction before"
        )
        yield f"this place is only where the warp stopped; {cause}"
    elif group.exception in IMPRECISE_CODES:
        yield "this exception is imprecise, so an earlier instruction may have caused it"
    elif group.origin is PcOrigin.SM_ERROR and group.first:
        yield "the address is the one that the SM recorded, which may be that of a fault in another of its warps"
