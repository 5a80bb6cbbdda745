"""Reads Intel's zebin, an ELF file with a `.text.KERNEL` section for each kernel."""

from collections.abc import Callable, Mapping

from ..context import ReadContext
from ..formats import elf
from ..formats.dwarf.sections import ElfDwarfSections
from ..model import Format, Image
from .elf_view import ElfView, FunctionSymbol, defined_functions, symbol_table
from .view import DebugView

_PRODUCT_FAMILIES = {
    18: "skl",
    29: "tgllp",
    30: "rkl",
    31: "adl-s",
    32: "adl-p",
    33: "adl-n",
    1210: "dg1",
    1270: "dg2",
    1271: "pvc",
    1272: "mtl",
    1273: "arl",
    1274: "bmg",
    1275: "lnl",
    1300: "ptl",
}
_NOTE_PRODUCT_FAMILY, _NOTE_IP_VERSION = 1, 6
_TEXT = ".text."
_FUNCTIONS_SECTION = ".text.Intel_Symbol_Table_Void_Program"


class _ZebinSections(ElfDwarfSections):
    """A zebin's DWARF sections, relocated by symbol name, because the symbols' section indexes can be wrong."""

    def relocator(self) -> tuple[Mapping[int, int], Callable[[elf.ElfSymbol], int]]:
        table = symbol_table(self.file)

        def value_of(symbol: elf.ElfSymbol) -> int:
            section = self.file.section(table.name(symbol))
            if section and section.number in self.code:
                return self.code[section.number].start
            return self.address_of(symbol) if symbol.type == elf.STT_FUNC else 0

        return {1: 8, 2: 4}, value_of


class _ZebinView(ElfView):
    def dwarf_sections(self) -> ElfDwarfSections:
        return _ZebinSections(self.dwarf_file, self.context.limits)

    def facts(self) -> Image:
        return super().facts()._replace(arch=_arch(self.file))


def view(data: memoryview, context: ReadContext) -> DebugView:
    """Return a view of a zebin."""
    zebin = elf.Elf(data)
    kernels = [
        FunctionSymbol(
            section.name.removeprefix(_TEXT),
            True,
            elf.ElfSymbol(
                name_offset=0, info=elf.STT_FUNC, other=0, section=section.number, value=0, size=section.size
            ),
        )
        for section in zebin.sections
        if section.name.startswith(_TEXT) and section.name != _FUNCTIONS_SECTION
    ]
    kernel_sections = {kernel.symbol.section for kernel in kernels}
    symbols = defined_functions(zebin, lambda *_: False) if zebin.symbols else ()
    functions = [function for function in symbols if function.symbol.section not in kernel_sections]
    return _ZebinView(Format.ZEBIN, zebin, [*kernels, *functions], context)


def _arch(zebin: elf.Elf) -> str | None:
    notes = {note.type: int.from_bytes(note.data[:4], "little") for note in zebin.notes(".note.intelgt.compat")}
    family = notes.get(_NOTE_PRODUCT_FAMILY) or (zebin.header.machine != elf.EM_INTELGT and zebin.header.machine)
    if family in _PRODUCT_FAMILIES:
        return _PRODUCT_FAMILIES[family]
    if version := notes.get(_NOTE_IP_VERSION):
        return f"{version >> 22}.{version >> 14 & 0xFF}.{version & 0x3F}"
    return f"intel-{family}" if family else None
