"""Reads Intel's ELF wrappers, which hold a native image with the IR that it was built from, or IR alone."""

from collections.abc import Iterator

from ...binary.cursor import text_of
from ...errors import ReadError, Unsupported
from ...formats import elf
from ...provenance import OptionsOrigin, RecordedOptions, Tool, split_arguments
from ..kinds import Kind
from ..payload import EntryLabel, Payload, Span
from .entry_bounds import out_of_bounds

PATCH_TOKEN_BINARY = "Intel(R) OpenCL Device Binary"
_CPU_OBJECT, _CPU_IR = ".ocl.obj", ".ocl.ir"
_IR_SECTIONS = (".spv", "SPIRV Object", "Intel(R) OpenCL LLVM Object", _CPU_IR, "__openmp_offload_spirv_")
_OPTION_SECTIONS = (OptionsOrigin.ZEBIN_OPTIONS, OptionsOrigin.PATCH_TOKEN_OPTIONS)


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the native image if there is one, and then each section of IR."""
    wrapper = elf.Elf(data)
    wrapper.extent()
    label = (parent.label or EntryLabel())._replace(promised=True)
    ir = [section for section in wrapper.sections if section.name.startswith(_IR_SECTIONS) and section.size]
    nested = [*filter(None, [wrapper.section(_CPU_OBJECT)]), *ir]
    if problems := out_of_bounds([(section.offset, section.size) for section in nested], 1, len(data), "section"):
        yield parent.broken("", 0, problems[min(problems)], label)
        return
    native = _native(wrapper, parent, label)
    if native:
        yield native
    elif not ir:
        raise Unsupported("an Intel device binary with neither a known native image nor IR")
    # ocloc keeps the IR of a fat binary once, in a member of its own beside the native ones.
    ir_label = label._replace(embedded=native is not None or parent.location.endswith("(generic_ir)"))
    for section in ir:
        yield parent.child(f"({section.name})", Span(section.offset, section.size), label=ir_label)


def _native(wrapper: elf.Elf, parent: Payload, label: EntryLabel) -> Payload | None:
    if cpu_object := wrapper.section(_CPU_OBJECT):
        label = label._replace(kernels=_kernels_of(wrapper.named(_CPU_IR)))
        return parent.child(f"({_CPU_OBJECT})", Span(cpu_object.offset, cpu_object.size), label=label)
    for origin in _OPTION_SECTIONS:
        if options := text_of(wrapper.named(origin)).strip("\0 "):
            label = label._replace(
                recorded=(*label.recorded, RecordedOptions(Tool.OCLOC, origin, split_arguments(options)))
            )
    for name, kind in ((".ze_info", Kind.ZEBIN), (PATCH_TOKEN_BINARY, Kind.PATCH_TOKENS)):
        if wrapper.section(name):
            return parent.child("", Span(0, len(wrapper.data)), kind, label)
    return None


def _kernels_of(bitcode: memoryview) -> tuple[str, ...]:
    from ...formats.bitcode.module import BitcodeModule

    try:
        return tuple(function.name for function in BitcodeModule(bitcode).functions if function.is_kernel)
    except ReadError:
        return ()  # The IR is an image of its own, and its damage is reported there.
