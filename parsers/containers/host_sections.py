"""The host sections that compilers put device code in, whatever the host format."""

from ..cursor import skip_zeros
from ..identify import BUNDLE_MAGIC
from ..payload import Kind, Payload, Placement, Span
from .targets import bundle_label

RELOCATABLE_FATBINS = ("__nv_relfatbin", "__nv_rel")
BUNDLE_SECTION_PREFIX = BUNDLE_MAGIC.decode()
# A PE image cuts section names to eight characters.
_RUNS = frozenset({".nv_fatbin", ".nv_fatb", ".hip_fatbin", ".hip_fat", *RELOCATABLE_FATBINS})


def holds_containers(name: str) -> bool:
    return name in _RUNS or name.startswith(".llvm.offloading")


def holds_device_code(name: str) -> bool:
    return holds_containers(name) or name.startswith(BUNDLE_SECTION_PREFIX)


def section_payload(data: memoryview, parent: Payload, name: str, offset: int, size: int) -> Payload | None:
    """The payload for a section that `holds_device_code`. None if it is only filler."""
    placement = Placement(offset, registered=True, relocatable=name in RELOCATABLE_FATBINS)
    span = Span(offset, max(0, min(size, len(data) - offset)))
    if holds_containers(name):
        return parent.child(name, span, Kind.DEVICE_RUN, placement=placement) if span.size else None
    label = bundle_label(name.removeprefix(BUNDLE_SECTION_PREFIX))
    if label is None or skip_zeros(data[offset : offset + size], 0) == size:
        return None
    return parent.child(name, span, label=label, placement=placement)
