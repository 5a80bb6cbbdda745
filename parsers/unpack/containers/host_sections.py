"""Recognises and reads the host sections that compilers put device code in, whatever the host format."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from ...binary.cursor import skip_zeros
from ...errors import Problem, ProblemKind, ReadError
from ...formats.signatures import BUNDLE_MAGIC
from ...provenance import ProgrammingModel
from ..kinds import Kind
from ..payload import EntryLabel, Payload, Placement, Span

RELOCATABLE_FATBINS = ("__nv_relfatbin", "__nv_rel")
BUNDLE_SECTION_PREFIX = BUNDLE_MAGIC.decode()
# A PE image cuts section names to eight characters.
_RUNS = frozenset({".nv_fatbin", ".nv_fatb", ".hip_fatbin", ".hip_fat", ".llvm.of", *RELOCATABLE_FATBINS})
_AS_ASSEMBLY = Problem(
    ProblemKind.OPAQUE, "with -Xcompiler -flto, nvcc's fatbin is assembly text in the host's IR; audit the linked file"
)


def holds_containers(name: str) -> bool:
    """Return whether a section of this name holds device containers back to back."""
    return name in _RUNS or name.startswith(".llvm.offloading")


def holds_device_code(name: str) -> bool:
    """Return whether a section of this name holds device containers or one entry of an offload bundle."""
    return holds_containers(name) or name.startswith(BUNDLE_SECTION_PREFIX)


def unassembled_fatbin(parent: Payload) -> Payload:
    """Return an unreadable payload that represents the device code of an nvcc object whose host side is LTO IR."""
    label = EntryLabel(model=ProgrammingModel.CUDA)
    return parent.child(
        "(assembly)", Span(0, 0), label=label, placement=Placement(0, registered=True), problem=_AS_ASSEMBLY
    )


class DeviceSections:
    """The device sections of one host. No byte of them is read twice, whatever the section table claims."""

    def __init__(self, data: memoryview, offsets: Iterable[int]) -> None:
        self._data = data
        self._starts = sorted(offsets)
        self._done: set[int] = set()

    def clip(self, start: int, end: int) -> int:
        """Return `end`, or the start of the first device section after `start` if that comes earlier."""
        index = bisect_right(self._starts, start)
        return min(end, self._starts[index]) if index < len(self._starts) else end

    def payloads(self, parent: Payload, name: str, offset: int, size: int) -> Iterator[Payload]:
        """Yield the content of one device section, or a problem if another section starts at the same offset."""
        span = Span(offset, max(0, self.clip(offset, min(offset + size, len(self._data))) - offset))
        placement = Placement(offset, registered=True, relocatable=name in RELOCATABLE_FATBINS)
        if not span.size:
            return
        if offset in self._done:
            yield parent.broken(name, offset, ReadError("starts where another does", offset, "section").problem)
        elif not name.startswith(BUNDLE_SECTION_PREFIX):
            yield parent.child(name, span, Kind.DEVICE_RUN, placement=placement)
        # A section of zeros is only a placeholder.
        elif skip_zeros(self._data[offset : offset + span.size], 0) < span.size:
            from .targets import bundle_label

            if label := bundle_label(name.removeprefix(BUNDLE_SECTION_PREFIX)):
                yield parent.child(name, span, label=label, placement=placement)
        self._done.add(offset)
