"""Parses target names as clang's bundles and offload binaries spell them."""

import re

from ...provenance import ProgrammingModel
from ..payload import EntryLabel

_MODELS = {
    "hip": ProgrammingModel.HIP,
    "hipv4": ProgrammingModel.HIP,
    "cuda": ProgrammingModel.CUDA,
    "openmp": ProgrammingModel.OPENMP,
    "sycl": ProgrammingModel.SYCL,
}
# Features and generic names contain dashes, so the processor is found by its prefix and not by splitting.
_PROCESSOR = re.compile(r"(?:^|-)((?:gfx|sm_)\d.*)")


def target_label(
    model: ProgrammingModel | None, triple: str | None, processor: str, promised: bool = True
) -> EntryLabel:
    """Return a label with the architecture and the target id that `processor` names."""
    found = _PROCESSOR.search(processor)
    target_id = found[1] if found else None
    return EntryLabel(
        promised=promised,
        arch=target_id and target_id.partition(":")[0],
        target_id=target_id,
        triple=triple,
        model=model,
    )


def bundle_label(entry_id: str) -> EntryLabel | None:
    """Return the label for an id such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+`, or None for the host's entry."""
    kind, _, target = entry_id.partition("-")
    if kind == "host":
        return None
    return target_label(_MODELS.get(kind), _PROCESSOR.sub("", target).rstrip("-"), target, promised=kind in _MODELS)
