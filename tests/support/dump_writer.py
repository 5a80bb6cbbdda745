"""Writes a synthetic CUDA core dump, in the layout of NVIDIA's public cudacoredump.h, which cuda-gdb accepts.

Only what it says of exceptions, threads, symbols, lines and call stacks means anything. Every section of registers or
memory is filled with `SECRET`, so that a test can tell if any of it is shown.
"""

import struct
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

SECRET = b"\xde\xc0\xad\x5e" * 2 + b"s3cr3t!\0"
SECTION_HEADER = struct.Struct("<2I4Q2I2Q")
LANES_IN_A_WARP = 32
# These are the section types, less SHT_LOUSER, by the name of the section.
TYPES = {
    "global": 2,
    "regs": 5,
    "elfimg": 6,
    "relfimg": 7,
    "bt": 8,
    "devtbl": 9,
    "ctxtbl": 10,
    "smtbl": 11,
    "gridtbl": 12,
    "ctatbl": 13,
    "wptbl": 14,
    "lntbl": 15,
    "modtbl": 16,
    "pred": 17,
    "param": 18,
    "uregs": 19,
    "upred": 20,
    "meta": 22,
}
# For each table that has grown, this gives the size of a row by the first driver that wrote it.
ROW_SIZES = {
    "devtbl": {346: 72, 400: 80, 575: 88},
    "gridtbl": {346: 104, 525: 120, 565: 136},
    "smtbl": {346: 8, 555: 24, 565: 40, 580: 48},
    "ctatbl": {346: 24, 525: 40, 565: 56},
    "wptbl": {346: 32, 525: 40, 570: 48, 575: 64, 590: 80},
    "lntbl": {346: 48, 575: 56, 615: 64},  # The size from 615 on is not published, and stands for any later one.
}
DRIVERS = sorted({driver for sizes in ROW_SIZES.values() for driver in sizes})
_CONTEXT, _FIRST_MODULE, _REGISTERS, _SHT_STRTAB = 0x1000, 0x2000, 32, 3


class Address(NamedTuple):
    value: int
    function: int = 0  # This is the address of the symbol from which it was counted.
    module: int = 0

    @property
    def offset(self):
        return self.value - self.function


class LoadedModule(NamedTuple):
    built: bytes
    loaded: bytes
    functions: dict  # This has the address of each function that was loaded.
    number: int = 0
    device: int = 0

    def at(self, symbol, offset=0):
        return Address(self.functions[symbol] + offset, self.functions[symbol], self.number)


@dataclass
class Warp:
    """A warp. Without `at` it has exited, and its `exception` and `error` are the SM's."""

    at: Address | None = None
    callers: list = field(default_factory=list)  # These are the return addresses, the nearest caller's first.
    error: Address | None = None
    exception: int = 0
    faulting: int = 0xFFFFFFFF  # These lanes have the exception, if they are active.
    lanes: int = 1
    diverged: int = 0  # These lanes are not active, and wait at `other`.
    other: Address | None = None
    trap: bool = False
    driver_depth: int = 0
    stack_rows: list | None = None  # These pairs of a level and an address are written in place of `callers`.
    device: int = 0
    sm: int = 0
    block: tuple = (0, 0, 0)

    @property
    def kernel(self):
        outermost = self.callers[-1] if self.callers else self.at or self.error or Address(0)
        return outermost._replace(value=outermost.function)


class DumpWriter:
    """A dump with one context on each device, and a grid for each kernel in which a warp runs.

    With `shuffle`, the rows of SMs, blocks and warps are not in the order of their ids.
    """

    def __init__(self, driver=580, originals=True, block_size=(1024, 1, 1), name="mock", shuffle=lambda rows: None):
        self._driver, self._originals, self._block_size, self._name = driver, originals, block_size, name
        self._shuffle = shuffle
        self._body, self._strings = bytearray(), bytearray(1)
        self._names = bytearray(b"\0.shstrtab\0.strtab\0")
        self._sections = [(0,) * 7] * 3  # The two string tables follow the null section.

    def write(self, modules, warps, memory=0, headers_first=False):
        """Return the dump. It ends with `memory` bytes of global memory, which the caller must append."""
        count = 1 + max(item.device for item in [*modules, *warps])
        cubin = modules[0].built
        arch = cubin[49 if cubin[8] >= 8 else 48]  # The field moved with ABI version 8.
        sm_count = 1 + max((warp.sm for warp in warps), default=0)
        names = [self._string(text) for text in (self._name, "mock", f"sm_{arch}")]
        shape = (sm_count, 64, LANES_IN_A_WARP, 255, 8, *divmod(arch, 10), 16, 0, 64, 8)
        devices = self._table("devtbl", "", [struct.pack("<3Q14I", *names, n, 1 + n, 0, *shape) for n in range(count)])
        for device in range(count):
            parent, own = (devices, device), [warp for warp in warps if warp.device == device]
            self._modules([module for module in modules if module.device == device], parent)
            self._sms(sm_count, own, self._grids(own, parent), parent)
        if self._driver >= 565:
            self._table("meta", "", [struct.pack("<Q6I", names[1], self._driver, 0, 13, 0, not self._originals, 0)])
        return self._finish(memory, headers_first)

    def _modules(self, modules, parent):
        suffix = f".dev{parent[1]}"
        row = struct.pack("<4Q2I", _CONTEXT + parent[1], 0x7E00_0000_0000, 0x7E10_0000_0000, 0, parent[1], 1)
        contexts = self._table("ctxtbl", suffix, [row], parent)
        handles = b"".join(struct.pack("<Q", _FIRST_MODULE + module.number) for module in modules)
        table = self._add("modtbl", f"{suffix}.ctx0", handles, (contexts, 0), 8)
        for index, module in enumerate(modules):
            if self._originals:
                self._add("elfimg", f"{suffix}.ctx0", module.built, (table, index))
            self._add("relfimg", f"{suffix}.ctx0", module.loaded, (table, index))

    def _grids(self, warps, parent):
        grids = {kernel: number for number, kernel in enumerate(dict.fromkeys(warp.kernel for warp in warps), 1)}
        rows = []
        for kernel, number in grids.items():
            ids = number, _CONTEXT + parent[1], 0x3000 + number, kernel.value, _FIRST_MODULE + kernel.module, 0, 0x160
            size = [1 + max(axis) for axis in zip(*(w.block for w in warps if w.kernel == kernel), strict=True)]
            # The kernel is the application's, was launched by the CPU, and is active.
            rows.append(struct.pack("<7Q12I", *ids, 2, 0, 2, _REGISTERS, *size, *self._block_size, 0, 1))
        table = self._table("gridtbl", f".dev{parent[1]}", rows, parent)
        for index in range(len(rows)):
            self._add("param", f".dev{parent[1]}.grid{index}", SECRET * 2, (table, index))
        return grids

    def _sms(self, count, warps, grids, parent):
        ids, rows = self._shuffled(range(count)), []
        for sm in ids:
            exited = next((warp for warp in warps if warp.sm == sm and not warp.at), Warp())
            error = exited.error or Address(0)
            rows.append(struct.pack("<4IQ", sm, 0, exited.exception, bool(exited.error), error.value))
        table = self._table("smtbl", f".dev{parent[1]}", rows, parent)
        for index, sm in enumerate(ids):
            running = [warp for warp in warps if warp.sm == sm and warp.at]
            self._blocks(f".dev{parent[1]}.sm{index}", running, grids, (table, index))

    def _blocks(self, suffix, warps, grids, parent):
        blocks = defaultdict(list)
        for number, warp in enumerate(warps):  # A warp's id is unique in its SM, not just in its block.
            members = blocks[grids[warp.kernel], *warp.block]
            members.append((number, LANES_IN_A_WARP * len(members), warp))
        keys = self._shuffled(blocks)
        table = self._table("ctatbl", suffix, [struct.pack("<Q3I", *key) for key in keys], parent)
        for block, key in enumerate(keys):
            members, rows = self._shuffled(blocks[key]), []
            for number, _, warp in members:
                masks, error = (warp.lanes, warp.lanes & ~warp.diverged), warp.error or Address(0)
                rows.append(
                    struct.pack("<Q7I", error.value, number, *masks, warp.trap, bool(warp.error), 0, _REGISTERS)
                )
            warp_table = self._table("wptbl", f"{suffix}.cta{block}", rows, (table, block))
            for index, (_, first_thread, warp) in enumerate(members):
                self._lanes(f"{suffix}.cta{block}.wp{index}", warp, first_thread, (warp_table, index))

    def _lanes(self, suffix, warp, first_thread, parent):
        self._add("uregs", suffix, SECRET * 16, parent, 4)
        self._add("upred", suffix, SECRET * 2, parent, 4)
        (width, height, _), rows = self._block_size, []
        for lane in (lane for lane in range(LANES_IN_A_WARP) if warp.lanes >> lane & 1):
            at = warp.other if warp.diverged >> lane & 1 else warp.at
            exception = warp.exception if (warp.faulting & ~warp.diverged) >> lane & 1 else 0
            number = first_thread + lane
            thread = number % width, number // width % height, number // width // height
            depths = len(warp.callers), warp.driver_depth
            rows.append(struct.pack("<2Q7I", at.value, at.offset, lane, *thread, exception, *depths))
        table = self._table("lntbl", suffix, rows, parent)
        levels = enumerate(warp.callers) if warp.stack_rows is None else warp.stack_rows
        stack = b"".join(struct.pack("<2Q2I", caller.offset, caller.value, level, 0) for level, caller in levels)
        for index in range(len(rows)):
            self._add("regs", f"{suffix}.ln{index}", SECRET * (_REGISTERS // 4), (table, index), 4)
            self._add("pred", f"{suffix}.ln{index}", SECRET * 2, (table, index), 4)
            self._add("bt", f"{suffix}.ln{index}", stack, (table, index), 24)

    def _shuffled(self, items):
        self._shuffle(items := list(items))
        return items

    def _string(self, text):
        start = len(self._strings)
        self._strings += text.encode() + b"\0"
        return start

    def _place(self, data):
        self._body += bytes(-len(self._body) % 8) + data
        return len(self._body) - len(data), len(data)

    def _add(self, name, suffix, data, parent=(0, 0), row_size=0):
        """Add a section whose parent is a row of a table, and return its number."""
        self._sections.append((len(self._names), 0x8000_0000 + TYPES[name], *self._place(data), *parent, row_size))
        self._names += f".cudbg.{name}{suffix}\0".encode()
        return len(self._sections) - 1

    def _table(self, name, suffix, rows, parent=(0, 0)):
        """Add a table whose rows are cut, or filled with zeros, to the size that the driver writes."""
        sizes = [size for since, size in ROW_SIZES.get(name, {}).items() if since <= self._driver]
        size = sizes[-1] if sizes else len(rows[0])
        return self._add(name, suffix, b"".join(row[:size].ljust(size, b"\0") for row in rows), parent, size)

    def _finish(self, memory, headers_first):
        last = self._add("global", ".0", SECRET * 4)
        self._sections[1] = (1, _SHT_STRTAB, *self._place(self._names), 0, 0, 0)
        self._sections[2] = (11, _SHT_STRTAB, *self._place(self._strings), 0, 0, 0)
        self._place(b"")
        count = len(self._sections)
        size = SECTION_HEADER.size * count
        table, body = (64, 64 + size) if headers_first else (64 + len(self._body), 64)
        if memory:
            self._sections[last] = (*self._sections[last][:2], 64 + size + len(self._body) - body, memory, 0, 0, 0)
        is_extended = count >= 0xFF00
        headers = bytearray(SECTION_HEADER.pack(0, 0, 0, 0, 0, count * is_extended, 0, 0, 0, 0))
        for name, kind, offset, length, link, info, row_size in self._sections[1:]:
            headers += SECTION_HEADER.pack(name, kind, 0, 0, body + offset, length, link, info, 0, row_size)
        fields = struct.pack("<2HI3QI6H", 4, 190, 1, 0, 0, table, 0, 64, 0, 0, 64, 0 if is_extended else count, 1)
        header = b"\x7fELF\2\1\1\x33\7".ljust(16, b"\0") + fields
        return b"".join([header, headers, self._body] if headers_first else [header, self._body, headers])
