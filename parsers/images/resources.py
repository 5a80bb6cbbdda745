"""Reads the registers, stack and shared memory that each kernel of a cubin or an AMD code object needs."""

from collections.abc import Iterable, Iterator

from ..binary.cursor import Cursor, unpack_at
from ..errors import ReadError
from ..formats import elf
from .elf_view import symbol_table
from .machine_code import Resources

_EIFMT_SVAL = 4  # In this format a record's 16-bit field is the length of what follows, and otherwise its value.
_EIATTR_MIN_STACK_SIZE, _EIATTR_REGCOUNT = 0x12, 0x2F
_UNKNOWN_STACK = 0xFFFFFFFF


def of_cubin(cubin: elf.Elf, kernels: dict[str, elf.ElfSymbol]) -> dict[str, Resources]:
    """Return the resources of these kernels, by name."""
    symbols = symbol_table(cubin)
    figures = {(attribute, symbols[index]): value for attribute, index, value in _function_attributes(cubin)}
    found = {}
    for name, symbol in kernels.items():
        stack, shared = figures.get((_EIATTR_MIN_STACK_SIZE, symbol)), cubin.section(f".nv.shared.{name}")
        found[name] = Resources(
            registers=figures.get((_EIATTR_REGCOUNT, symbol)),
            stack=None if stack == _UNKNOWN_STACK else stack,
            has_dynamic_stack=stack == _UNKNOWN_STACK,
            shared_memory=shared.size if shared else 0,
        )
    return found


def _function_attributes(cubin: elf.Elf) -> Iterator[tuple[int, int, int]]:
    """Yield the attribute, the symbol's index and the value of each register count and stack size in `.nv.info`."""
    cursor = Cursor(cubin.named(".nv.info"), ".nv.info")
    while cursor.offset < cursor.end:
        record_format, attribute, length = cursor.fields("<BBH")
        if record_format == _EIFMT_SVAL:
            content = cursor.take(length)
            if attribute in (_EIATTR_MIN_STACK_SIZE, _EIATTR_REGCOUNT):
                index, value = unpack_at("<II", content, 0, ".nv.info")
                yield attribute, index, value


def of_code_object(notes: Iterable[memoryview]) -> dict[str, Resources]:
    """Return the resources of each kernel that these AMDGPU metadata notes describe, by name."""
    import msgpack

    try:
        kernels = [kernel for note in notes for kernel in msgpack.unpackb(note).get("amdhsa.kernels", ())]
        return {kernel[".symbol"].removesuffix(".kd"): _from_metadata(kernel) for kernel in kernels}
    except (ValueError, TypeError, KeyError, AttributeError):
        raise ReadError("expected a list of kernels in MessagePack", 0, "the AMDGPU metadata note") from None


def _from_metadata(kernel: dict[str, int]) -> Resources:
    def figure(key: str) -> int | None:
        return int(kernel[key]) if key in kernel else None

    return Resources(
        registers=figure(".vgpr_count"),
        scalar_registers=figure(".sgpr_count"),
        accumulator_registers=figure(".agpr_count"),
        stack=figure(".private_segment_fixed_size"),
        has_dynamic_stack=bool(kernel.get(".uses_dynamic_stack")),
        shared_memory=figure(".group_segment_fixed_size"),
    )
