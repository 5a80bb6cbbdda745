"""Finds the module and the function that hold a code address of a CUDA core dump."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from ...binary.cursor import window
from ...binary.files import release
from ...errors import ReadError
from .. import elf
from .sections import CoreDump
from .tables import CoreTables
from .threads import Launch

_STO_CUDA_ENTRY = 0x10


class LoadedFunction(NamedTuple):
    """A function at the address that the driver gave it."""

    start: int
    end: int
    name: str
    module: int  # This is an index into `CoreDump.modules`.
    section: int
    is_kernel: bool


class _Owner(NamedTuple):
    device: int
    context: int
    handle: int


class AddressMap:
    """The loaded functions of a dump. A module's symbols are read when an address is first looked for in it."""

    def __init__(self, dump: CoreDump, tables: CoreTables) -> None:
        self._dump = dump
        self._functions: dict[int, list[LoadedFunction]] = {}
        self._owners: dict[int, _Owner] = {}
        links, infos = np.array([(module.link, module.info) for module in dump.modules], np.intp).reshape(-1, 2).T
        for number, row in enumerate(tables.modules.find(links, infos).tolist()):
            if row >= 0:
                context = tables.modules.parents[row]
                handles = tables.contexts.column("handle")[context], tables.modules.column("handle")[row]
                self._owners[number] = _Owner(int(tables.contexts.parents[context]), *map(int, handles))

    def functions_at(self, address: int, device: int, launch: Launch | None) -> list[LoadedFunction]:
        """Return the functions that hold the address, the innermost first: a kernel includes its callees.

        Two contexts may use the same addresses, so the launch's own module and context are searched first.
        """
        modules = [number for number, owner in self._owners.items() if owner.device == device]
        if launch:
            modules.sort(
                key=lambda n: (self._owners[n].context != launch.context, self._owners[n].handle != launch.module)
            )
        for module in modules:
            functions = self._functions_of(module)
            before = functions[: bisect_right(functions, address, key=lambda function: function.start)]
            if found := [function for function in reversed(before) if address < function.end]:
                return found
        return []

    def _functions_of(self, module: int) -> list[LoadedFunction]:
        if module not in self._functions:
            try:
                self._functions[module] = sorted(self._read(module), key=lambda f: (f.start, -f.end))
            except ReadError as error:
                self._functions[module] = []
                self._dump.damage.append(ReadError(error.message, part=f"the loaded cubin of module {module}"))
            release(self._dump.data)
        return self._functions[module]

    def _read(self, module: int) -> list[LoadedFunction]:
        """Return the module's functions, without those that never ran and that lazy loading left at address 0."""
        extent = self._dump.modules[module].loaded
        if extent is None:
            return []
        cubin = elf.Elf(window(self._dump.data, extent.offset, extent.size, "cubin"))
        table, functions = cubin.symbols, []
        if table is None:
            return []
        for symbol in table.of_types(elf.STT_FUNC):
            if symbol.section > 0 and (section := cubin.section_at(symbol.section)).address:
                start = section.address + cubin.offset_in_section(symbol)
                function = LoadedFunction(
                    start=start,
                    end=start + symbol.size if symbol.size else section.address + section.size,
                    name=table.name(symbol),
                    module=module,
                    section=symbol.section,
                    is_kernel=bool(symbol.other & _STO_CUDA_ENTRY),
                )
                functions.append(function)
        return functions
