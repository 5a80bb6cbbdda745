"""Reads the header of bare LTO IR (`--ltoir`) and OptiX IR (`--optix-ir`), which gives the target but no level."""

from collections.abc import Iterator

from ...errors import Problem, ProblemKind, Unsupported
from ...formats import nvvm_header
from ...model import Format
from ...provenance import OptionsOrigin, ProgrammingModel, RecordedOptions, Tool
from ..payload import EntryLabel, Payload, Span
from .fatbin import LTO_IS_PRIVATE

_REQUESTS = {0: ("no debug info", ""), 1: ("lines", "-generate-line-info"), 2: ("full debug info", "-g")}


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the IR as one unreadable image, labelled with what its header records."""
    header = nvvm_header.read_header(data)
    label = (parent.label or EntryLabel())._replace(
        model=ProgrammingModel.CUDA, arch=f"sm_{header.sm}" if header.sm else None
    )
    if header.kind == nvvm_header.LTO:  # Its header is the same at every debug level.
        label, problem = label._replace(format=Format.NVVM_LTO), LTO_IS_PRIVATE
    elif header.kind == nvvm_header.OPTIX:
        request, flag = _REQUESTS.get(header.debug, (f"the unknown debug level {header.debug}", ""))
        recorded = (RecordedOptions(Tool.NVVM, OptionsOrigin.OPTIX_HEADER, (flag,)),) if flag else ()
        label = label._replace(format=Format.OPTIX_IR, recorded=recorded)
        reason = f"OptiX IR is a private format; its header asks for {request}"
        problem = Problem(
            ProblemKind.OPAQUE, reason, "compile the same source with --ptx for --optix-ir, and audit that"
        )
    else:
        raise Unsupported(f"NVVM container kind {header.kind} is neither LTO IR nor OptiX IR")
    yield parent.child("", Span(0, len(data)), label=label, problem=problem)
