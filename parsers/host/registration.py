"""Maps a fat binary to its unit through the constructor that registers it, for links that kept no local symbols."""

from collections import Counter
from collections.abc import Callable

from ..formats import elf
from ..formats.elf_pointers import Pointers
from .disassembly import Disassembler

UnitAt = Callable[[int], int | None]
_LONGEST_SEARCHED_RANGE = 4 << 20


def units_by_fatbin(file: elf.Elf, wrappers: dict[int, int], unit_at: UnitAt) -> dict[int, int]:
    """Return a map from the file offset of each fat binary to the offset of its compile unit.

    `wrappers` maps the address of each wrapper to the file offset of its fat binary.
    """
    table = file.section(".init_array")
    if table is None or file.header.machine not in (elf.EM_X86_64, elf.EM_AARCH64):
        return {}
    pointers = Pointers(file)
    code = Disassembler(file.header, pointers)
    slots = range(table.address, table.address + len(file.contents(table)), file.word_size)
    constructors = {start: code.addresses_used(start) for start in set(map(pointers.pointer_at, slots))}
    uses = Counter(address for addresses in constructors.values() for address in addresses)
    wrappers_of = Counter(wrappers.values())
    found = {}
    for start, addresses in constructors.items():
        passed = addresses & wrappers.keys()
        fatbin = wrappers[min(passed)] if len(passed) == 1 else None
        # With one image for the whole link, registration says nothing about units.
        if fatbin is None or wrappers_of[fatbin] > 1:
            continue
        unit = unit_at(start)  # nvcc's constructor lies in its unit, and clang's lies in none.
        if unit is None:
            handles = {address for address in addresses if uses[address] == 1}  # Units share a template's handle.
            unit = _launching_unit(start, handles, code, pointers, unit_at)
        if unit is not None:
            found[fatbin] = unit
    return found


def _launching_unit(
    constructor: int, handles: set[int], code: Disassembler, pointers: Pointers, unit_at: UnitAt
) -> int | None:
    """Return the only unit whose code refers to the registered kernels, or None.

    Another unit may launch them too, so only code between their stubs and the constructor counts: a linker keeps the
    code of one object together.
    """
    stubs = {handle: handle if code.is_code(handle) else pointers.pointer_at(handle) for handle in handles}
    stubs = {handle: stub for handle, stub in stubs.items() if code.is_code(stub)}
    start, end = min([constructor, *stubs.values()]), max([constructor, *stubs.values()])
    if end - start > _LONGEST_SEARCHED_RANGE:
        return None
    units = set(map(unit_at, code.references(start, end, stubs.keys()))) - {None}
    return units.pop() if len(units) == 1 else None
