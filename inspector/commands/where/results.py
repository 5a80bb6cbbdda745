"""Defines the results of `where`. These records are public; see docs/where.md."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from ....parsers.images.view import Frame as Frame
from ....parsers.model import Format
from ....parsers.privacy import Foreign, Public, Sentence, Symbol
from ...errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED
from ...model.selection import Selector

Triple = tuple[int, int, int]


class Outcome(StrEnum):
    """Whether a place has a source line, and if not, why not."""

    LINE = "line"
    """The place has a source line."""
    NO_LINES = "no-lines"
    """The whole function was compiled without line info."""
    NO_LINE_HERE = "no-line-here"
    """The function has line info, but the compiler gave this instruction no line."""
    HELPER = "helper"
    """The toolchain supplied the code, as ptxas does for division, so it has no source."""
    PAST_END = "past-end"
    """The offset lies past the end of the function."""
    STALE = "stale"
    """The debug data describes a copy of the function that the device link discarded."""
    MAYBE_STALE = "maybe-stale"
    """Nothing shows which copy the device link kept, so the frames may be those of another."""
    NO_ADDRESSES = "no-addresses"
    """The function exists only as IR, which has no instruction addresses yet."""
    NO_OFFSET = "no-offset"
    """The function has line info, but the log names it without an offset."""
    AMBIGUOUS = "ambiguous"
    """The second build has several copies of this code with different frames, of which the first is given."""


class Landing(StrEnum):
    """What gdb and cuda-gdb do with a breakpoint on a source line."""

    STAYS = "stays"
    """The debugger stops on that line."""
    MOVES = "moves"
    """The debugger stops on another line, such as the first after the prologue."""
    MISSED = "missed"
    """The function has code for the line, but no statement starts there, so the debugger does not stop in it."""
    UNREACHABLE = "unreachable"
    """The image has the lines, but the debugger does not find them."""


class BreakpointStop(NamedTuple):
    """Where a breakpoint on the requested line stops in one function."""

    landing: Landing
    """Whether the breakpoint stays on the line, moves, or never stops."""
    file: str | None = None
    """The source file in which the debugger stops, or None if it does not stop."""
    line: int | None = None
    """The line on which the debugger stops, or None if it does not stop."""


class Place(NamedTuple):
    """One answer to a query: a position in one function of one image, with its source lines."""

    query: Symbol
    """The query as it was typed."""
    path: str
    """The input file that contains the image."""
    image: Public
    """The id that the image has in an audit of the same paths."""
    location: Sentence
    """Where the image lies in the file, such as `.hip_fatbin[0][1]`."""
    format: Format
    """The format of the image."""
    arch: Public | None
    """The target of the image, such as `sm_80`, or None if it names no processor."""
    function: Symbol
    """The symbol of the function whose code contains this position."""
    offset: int | None
    """The distance in bytes from the start of `function`. It is None in IR, and where a log gives none."""
    frames: tuple[Frame, ...]
    """The chain of inlined calls at this position, the innermost first."""
    outcome: Outcome
    """Whether there is a source line, and if not, why not."""
    address: int | None = None
    """The address in a linked code object or a loaded cubin, or None in any other image."""
    notes: tuple[Sentence, ...] = ()
    """Sentences that say why there is no line, or what may be wrong with the frames."""
    fix: Sentence | None = None
    """The change to the build that would give a line, or None if there is no advice."""
    breakpoint: BreakpointStop | None = None
    """Where a breakpoint stops. It is None unless the query is FILE:LINE and the image is machine code."""
    lines_from: str | None = None
    """The file of the second build that gave the frames, or None if they are the image's own."""


class Lookup(NamedTuple):
    """The answer to one query for an offset, an address or a function."""

    query: Symbol
    """The query as it was typed."""
    places: tuple[Place, ...]
    """The positions that match the query, in all selected images."""
    exit_status: int
    """The status of this query alone: 0 if it has a line, 1 if it has none, and 3 if that cannot be told."""
    lists_copies: bool = False
    """Whether the query names a function, so that each place is a copy of it, inlined or not."""
    reason: Sentence = ""
    """Why there is no place. It is empty if there is one."""
    near: tuple[Symbol, ...] = ()
    """The symbols that may have been meant: similar names, or the functions into which this one was inlined."""


class LineLookup(NamedTuple):
    """The answer to one query of the form FILE:LINE."""

    query: Symbol
    """The query as it was typed."""
    file: str
    """The FILE of the query, which is matched against the last components of each recorded path."""
    line: int
    """The LINE of the query."""
    places: tuple[Place, ...]
    """The first code for the line in each function that has any."""
    exit_status: int
    """The status of this query alone: 0 if the line has code, else 3 if an image's level is unknown, else 1."""
    nearest: tuple[int, ...]
    """The nearest lines with code before and after this one. It is empty if this line has code, or if none has."""
    moves_to: int | None
    """The line on which a breakpoint stops instead if this one has no code, or else None."""
    recorded_paths: tuple[str, ...]
    """The recorded paths with the same base name as `file`. It is empty if some path ends in `file`."""
    covered_files: tuple[str, ...]
    """The source files that the images with line info record."""
    images: int
    """The number of images that were searched."""
    images_with_lines: int
    """The number of those images that have line info."""
    unknown_images: int
    """The number of those images whose debug level cannot be read."""
    has_stale_lines: bool
    """Whether an image that names the file has debug data for a copy that the device link discarded."""
    functions_without_lines: int
    """The number of functions without line info, any of which may have code for the line."""


class GpuException(NamedTuple):
    """What stopped a kernel."""

    code: int | None
    """The number that CUDA's debugger API gives it. It is None for a trap, or if the dump does not say."""
    name: Public
    """The name that cuda-gdb prints, such as `Warp Illegal Address`."""


class Gpu(NamedTuple):
    """A device in a core dump."""

    id: int
    """The number of the device in the program."""
    name: Foreign | None
    """The product's name, or None if the dump has lost it."""
    arch: Foreign | None
    """The device's architecture, such as `sm_90`, or None if the dump has lost it."""


class StackCall(NamedTuple):
    """One level of a stack, which may stand for several frames if functions were inlined there."""

    address: int
    """The address in the running program. In a caller, it is the return address."""
    place: Place | None
    """The position in the code, or None if the address is in no function. A caller has the lines of its call."""

    @property
    def frames(self) -> tuple[Frame, ...]:
        """The frames of `place`. If they are unknown, there is one frame, with an empty name outside any function."""
        return (self.place and self.place.frames) or (Frame(self.place.function if self.place else ""),)


class ThreadStack(NamedTuple):
    """The threads of one launch in a core dump that have the same stack and exception."""

    exception: GpuException | None
    """The fault or trap that stopped them, or None if they were still running, as in a hang."""
    kernel: Symbol | None
    """The symbol of the kernel, or None if the dump does not tell."""
    grid_size: Triple | None
    """The launch's number of blocks in x, y and z, or None if the dump does not tell."""
    block_size: Triple | None
    """The launch's number of threads per block in x, y and z, or None if the dump does not tell."""
    block: Triple | None
    """The `blockIdx` of the first thread, or None if the warp that faulted had already exited."""
    thread: Triple | None
    """The `threadIdx` of the first thread, or None if the warp that faulted had already exited."""
    device: Gpu
    """The device on which the threads ran."""
    sm: int
    """The id of the multiprocessor on which the first thread ran."""
    warp: int | None
    """The id of the first thread's warp in that multiprocessor, or None if it had already exited."""
    lane: int | None
    """The first thread's lane in that warp, or None if the warp had already exited."""
    threads: int
    """The number of threads with this stack. It is 0 if the warp that faulted had already exited."""
    same_fault: int
    """The number of threads besides the first with this exception at this instruction, whatever their callers."""
    is_exact: bool
    """Whether the GPU recorded the instruction that faulted. If not, the stack is only where the warp stopped."""
    calls: tuple[StackCall, ...]
    """The levels of the stack, the innermost first, without those inside the driver."""
    notes: tuple[Sentence, ...]
    """Sentences that say what the dump does not tell about this stack. The places have notes of their own."""
    exit_status: int
    """The status of this stack alone: 0 if every call has a line, 1 if one has none, and 3 if that cannot be told."""

    @property
    def places(self) -> tuple[Place, ...]:
        """The places of the calls that lie in a function."""
        return tuple(call.place for call in self.calls if call.place)

    @property
    def frames(self) -> tuple[Frame, ...]:
        """The frames of all calls, inlined or not, the innermost first."""
        return tuple(frame for call in self.calls for frame in call.frames)


class Whereabouts(NamedTuple):
    """The result of `where`: the answers to all its queries, or what a core dump says."""

    answers: tuple[Lookup | LineLookup, ...] = ()
    """One answer for each distinct query, in the order of the queries."""
    troubles: tuple[Sentence, ...] = ()
    """A sentence for each input or image that could not be read."""
    unmatched_filters: Selector = Selector()
    """The filters that selected nothing."""
    crash: ThreadStack | None = None
    """The first fault or trap in a core dump. It is None for a hang, and whenever a location was given."""
    stacks: tuple[ThreadStack, ...] = ()
    """A dump's groups of threads: each fault, with `crash` first, or for a hang all threads, the most first."""

    @property
    def lookups(self) -> tuple[Lookup, ...]:
        """The answers to the queries for offsets, addresses and functions."""
        return tuple(answer for answer in self.answers if isinstance(answer, Lookup))

    @property
    def lines(self) -> tuple[LineLookup, ...]:
        """The answers to the queries of the form FILE:LINE."""
        return tuple(answer for answer in self.answers if isinstance(answer, LineLookup))

    @property
    def places(self) -> tuple[Place, ...]:
        """The places of all answers, in order. For a core dump, they are those of the crash, or else of all stacks."""
        return tuple(place for answer in self._judged for place in answer.places)

    @property
    def exit_status(self) -> int:
        """The command's exit status: 3 if something could not be read, and otherwise the worst of the answers."""
        return EXIT_UNDECIDED if self.troubles else worst_status(answer.exit_status for answer in self._judged)

    @property
    def _judged(self) -> tuple[Lookup | LineLookup | ThreadStack, ...]:
        return (self.crash,) if self.crash else (*self.answers, *self.stacks)


def worst_status(statuses: Iterable[int]) -> int:
    """Return the worst of the exit statuses. A definite failure (1) outranks an undecided result (3)."""
    found = set(statuses)
    return next((status for status in (EXIT_BROKEN, EXIT_UNDECIDED) if status in found), EXIT_OK)
