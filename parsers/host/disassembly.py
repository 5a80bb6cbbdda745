"""Finds the addresses that x86-64 and AArch64 code puts into registers, by tracking constants alone."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

import capstone

from ..errors import OverLimit
from ..formats import elf
from ..formats.elf_pointers import Pointers

Instruction = tuple[int, int, str, str]  # These are the address, size, mnemonic and operands.
_LONGEST_FUNCTION = 1 << 20
_PIECE = 512
_MOST_BYTES = 16 << 20  # This limits the total for a file, and takes about ten seconds to decode.
_SEARCHED_PER_DECODED = 32
_NUMBER = r"#?(-?(?:0x[0-9a-f]+|\d+))"
_TARGET = re.compile(rf"(?:^|, ){_NUMBER}$")
_RIP_RELATIVE = re.compile(rf"\w+, (?:qword ptr )?\[rip ([+-]) {_NUMBER}\]")
_IMMEDIATE = re.compile(rf"(\w+), {_NUMBER}")
_PAGE_OFFSET = re.compile(rf"(\w+), \[?(\w+)(?:, {_NUMBER})?\]?")
# This matches lea or mov of [rip + disp32] into a 64-bit register. It uses a look-ahead, since a false match may
# overlap a true one.
_RIP_RELATIVE_BYTES = re.compile(rb"[\x48\x4c](?=([\x8b\x8d])[\x05\x0d\x15\x1d\x25\x2d\x35\x3d](....))", re.DOTALL)
_RIP_RELATIVE_SIZE, _LEA = 7, b"\x8d"
_CALLS = ("call", "bl")
_ENDS = ("ret", "jmp", "b", "br", "hlt", "ud2", "int3", "retaa")


class Disassembler:
    """A disassembler for one linked ELF file, with a limit on the total number of bytes that it decodes."""

    def __init__(self, header: elf.ElfHeader, pointers: Pointers) -> None:
        self._is_x86 = header.machine == elf.EM_X86_64
        self._has_fixed_addresses = header.type == elf.ET_EXEC
        mode = (capstone.CS_ARCH_X86, capstone.CS_MODE_64) if self._is_x86 else (capstone.CS_ARCH_ARM64, 0)
        self._engine = capstone.Cs(*mode)
        self._engine.skipdata = True
        self._pointers = pointers
        self._budget = _MOST_BYTES
        self._callees: dict[int, set[int]] = {}

    def is_code(self, address: int) -> bool:
        """Return whether the address lies in an executable section other than the PLT."""
        section = self._pointers.section_of(address)
        return section is not None and bool(section.flags & elf.SHF_EXECINSTR) and not section.name.startswith(".plt")

    def addresses_used(self, function: int) -> set[int]:
        """Return the addresses that a function and its direct callees put into registers."""
        body = list(self._function(function))
        callees = {self._target(operands) for _, _, mnemonic, operands in body if mnemonic in (*_CALLS, "jmp", "b")}
        own = range(function, body[-1][0] + 1) if body else range(0)
        used = {address for _, address in self._constants(iter(body))}
        return used.union(*(self._used_by_callee(callee) for callee in callees if callee not in own))

    def _used_by_callee(self, start: int) -> set[int]:
        if start not in self._callees:
            self._callees[start] = {address for _, address in self._constants(self._function(start))}
        return self._callees[start]

    def references(self, start: int, end: int, addresses: Collection[int]) -> Iterator[int]:
        """Yield where the code between `start` and `end` refers to one of `addresses`."""
        if self._is_x86:
            return self._x86_references(start, end, addresses)
        return (place for place, address in self._constants(self._instructions(start, end)) if address in addresses)

    def _x86_references(self, start: int, end: int, addresses: Collection[int]) -> Iterator[int]:
        """Find references by matching instruction bytes, which is 45 times as fast as decoding all the code."""
        code = bytes(self._pointers.bytes_at(start, end - start))
        self._spend(len(code) // _SEARCHED_PER_DECODED)
        for found in _RIP_RELATIVE_BYTES.finditer(code):
            place = start + found.start()
            target = place + _RIP_RELATIVE_SIZE + int.from_bytes(found[2], "little", signed=True)
            if (target if found[1] == _LEA else self._through_got(target)) in addresses:
                yield place
        if self._has_fixed_addresses and addresses:
            immediates = (re.escape((address & 0xFFFFFFFF).to_bytes(4, "little")) for address in addresses)
            yield from (start + found.start() for found in re.finditer(b"|".join(immediates), code))

    def _spend(self, size: int) -> None:
        self._budget -= size
        if self._budget < 0:
            raise OverLimit("has more registration code than is worth disassembling")

    def _instructions(self, start: int, end: int) -> Iterator[Instruction]:
        while start < end and (code := bytes(self._pointers.bytes_at(start, _PIECE + 16))):
            self._spend(len(code))
            stop, before = min(end, start + _PIECE), start
            for instruction in self._engine.disasm_lite(code, start):
                if instruction[0] >= stop:
                    break
                start = instruction[0] + instruction[1]
                yield instruction
            if start == before:
                return

    def _function(self, start: int) -> Iterator[Instruction]:
        """Yield a function's instructions.

        No symbol gives its size, so it ends at the first exit that no branch jumps over.
        """
        furthest = start
        for instruction in self._instructions(start, start + _LONGEST_FUNCTION) if self.is_code(start) else ():
            yield instruction
            address, _, mnemonic, operands = instruction
            if mnemonic in _ENDS and address >= furthest:
                return
            if mnemonic not in _ENDS and mnemonic.startswith(("j", "b.", "cb", "tb")):
                furthest = max(furthest, self._target(operands))

    @staticmethod
    def _target(operands: str) -> int:
        found = _TARGET.search(operands)
        return int(found[1], 0) if found else 0

    def _constants(self, instructions: Iterator[Instruction]) -> Iterator[tuple[int, int]]:
        """Yield the position of each instruction that loads an address inside a section, and that address."""
        pages: dict[str, int] = {}
        for instruction in instructions:
            with suppress(ValueError):
                address = self._x86(instruction) if self._is_x86 else self._aarch64(instruction, pages)
                if address and self._pointers.section_of(address):
                    yield instruction[0], address

    def _x86(self, instruction: Instruction) -> int | None:
        address, size, mnemonic, operands = instruction
        if mnemonic not in ("lea", "mov", "movabs"):
            return None
        if found := _RIP_RELATIVE.fullmatch(operands):
            target = address + size + int(found[1] + found[2], 0)
            return target if mnemonic == "lea" else self._through_got(target)
        found = _IMMEDIATE.fullmatch(operands)
        return int(found[2], 0) if found else None

    def _aarch64(self, instruction: Instruction, pages: dict[str, int]) -> int | None:
        _, _, mnemonic, operands = instruction
        if mnemonic in ("adr", "adrp") and (found := _IMMEDIATE.fullmatch(operands)):
            pages[found[1]] = int(found[2], 0)
            return pages[found[1]] if mnemonic == "adr" else None
        if mnemonic in ("add", "ldr") and (found := _PAGE_OFFSET.fullmatch(operands)) and found[2] in pages:
            target = pages[found[2]] + int(found[3] or "0", 0)
            pages.pop(found[1], None)
            return target if mnemonic == "add" else self._through_got(target)
        if mnemonic in ("bl", "blr"):
            for register in range(19):  # A callee may change these registers.
                pages.pop(f"x{register}", None)
        elif not mnemonic.startswith(("st", "cb", "tb", "cmp")):
            pages.pop(operands.partition(",")[0], None)
        return None

    def _through_got(self, slot: int) -> int | None:
        section = self._pointers.section_of(slot)
        return self._pointers.pointer_at(slot) if section and section.name.startswith(".got") else None
