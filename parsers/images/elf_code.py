"""What every ELF image shares: functions from its symbols, and their levels from its DWARF."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..context import Context
from ..errors import ReadError
from ..formats import elf
from ..model import Format, Image, Level
from ..provenance import Origin, Recorded, Tool, split_arguments
from .summarize import Function, summarize

# `.debug_frame` is there without any flag, and `.nv_debug.shared` is memory for the code.
_DEBUG_PREFIXES = (".debug_", ".zdebug_", ".nv_debug_", ".nv.merc.debug_", ".nv.merc.nv_debug_")


class Code(NamedTuple):
    """A defined function."""

    name: str
    kernel: bool
    symbol: elf.Symbol


def symbol_table(image: elf.Elf) -> elf.SymbolTable:
    table = image.symbols or image.dynamic_symbols
    if table is None:
        raise ReadError("expected a symbol table", image.header.shoff, "section table")
    return table


def defined_functions(
    image: elf.Elf, is_kernel: Callable[[str, elf.Symbol], bool], types: tuple[int, ...] = (elf.STT_FUNC,)
) -> Iterator[Code]:
    table = symbol_table(image)
    for symbol in table.of_types(*types):
        if symbol.section > 0:
            name = table.name(symbol)
            yield Code(name, is_kernel(name, symbol), symbol)


def read_elf_image(image_format: Format, image: elf.Elf, functions: Iterable[Code], context: Context) -> Image:
    code = list(functions)
    size = image.extent()
    debug = [s for s in image.sections if s.name.startswith(_DEBUG_PREFIXES) and not s.name.endswith("debug_frame")]
    if any(section.name in (".debug_line", ".zdebug_line", ".debug_info") for section in debug):
        from .dwarf.levels import read_dwarf

        try:
            summary = read_dwarf(image_format, image, code, context)
        except ReadError as error:
            summary = _all_at(Level.UNKNOWN, image_format, code)._replace(level=Level.UNKNOWN, problem=error.problem)
    else:
        summary = _all_at(Level.NONE, image_format, code)
    commands = image.strings_in(elf.COMMAND_LINES)  # several come from several units, and none says from which
    recorded = (
        (Recorded(Tool.DRIVER, Origin.COMMAND_LINE_SECTION, split_arguments(commands[0])),)
        if len(commands) == 1
        else ()
    )
    return summary._replace(
        recorded=summary.recorded + recorded,
        size=len(image.data),
        debug_bytes=min(size, _stored_bytes(image, debug)),
        producers=tuple(dict.fromkeys([*summary.producers, *image.compilers()])),
    )


def _all_at(level: Level, image_format: Format, code: list[Code]) -> Image:
    return summarize(image_format, (Function(name, kernel, level) for name, kernel, _ in code))


def _stored_bytes(image: elf.Elf, debug: list[elf.Section]) -> int:
    if not debug:
        return 0
    numbers = {section.number for section in debug}
    relocations = (s for s in image.sections if s.type in (elf.SHT_REL, elf.SHT_RELA) and s.info in numbers)
    return sum(section.size for section in (*debug, *relocations) if section.type != elf.SHT_NOBITS)
