"""Intel's format before zebin: a list of kernels, and a list with one DWARF file for each."""

from collections.abc import Callable, Iterator, Mapping

from ..binary.cursor import Cursor, text_of
from ..context import Context
from ..formats import elf
from ..formats.dwarf.lines import read_programs
from ..formats.dwarf.sections import ElfSections
from ..formats.dwarf.units import read_units
from ..model import Format, FunctionDetail, Image, Level, highest
from ..paths import absolute_folders, main_source
from ..unpack.containers.intel_elf import PATCH_TOKEN_BINARY
from .dwarf.attribution import covered_bytes
from .dwarf.description import describe
from .dwarf.variables import count_variables
from .summarize import Function, distinct, summarize, with_lines

_DEBUG = "Intel(R) OpenCL Device Debug"
_MAGIC = b"CTNI"
_CORE_FAMILIES = {11: "gen8", 12: "gen9", 15: "gen11", 16: "gen11lp", 17: "gen12", 18: "gen12lp"}
_NOT_A_KERNEL = "Intel_Symbol_Table_Void_Program"


def read(data: memoryview, context: Context) -> Image:
    wrapper = elf.Elf(data)
    core, code_sizes = _kernels(wrapper.named(PATCH_TOKEN_BINARY))
    debug = wrapper.named(_DEBUG)
    dwarf = dict(_debug_files(debug)) if debug else {}
    parts = [_read_kernel(name, size, dwarf.get(name), context) for name, size in code_sizes.items()]
    functions = (Function(group.names[0], True, group.level, group.source) for part in parts for group in part.groups)
    return summarize(Format.ZEBIN, functions)._replace(
        arch=_CORE_FAMILIES.get(core, f"intel-core-{core}"),
        size=len(data),
        debug_bytes=len(debug),
        producers=distinct(producer for part in parts for producer in part.producers),
        absolute_paths=distinct(path for part in parts for path in part.absolute_paths),
        line_files=distinct(path for part in parts for path in part.line_files),
        lines=tuple(use for part in parts for use in part.lines),
        details={name: detail for part in parts for name, detail in (part.details or {}).items()} or None,
        remarks=("a patch-token binary, the format before zebin",),
    )


def _header(data: memoryview, what: str) -> tuple[Cursor, tuple[int, ...]]:
    cursor = Cursor(data, what)
    if cursor.take(4) != _MAGIC:
        raise cursor.error("expected the magic CTNI")
    return cursor, cursor.fields("<6I")


def _kernels(data: memoryview) -> tuple[int, dict[str, int]]:
    """The core family, and the bytes of code of each kernel."""
    cursor, (_, core, _, count, _, patch_list_size) = _header(data, "device binary")
    cursor.skip(patch_list_size)
    sizes = {}
    for _ in range(count):
        name_size, *parts, code_size = cursor.fields("<12x7I")
        sizes[text_of(cursor.take(name_size)).rstrip("\0")] = code_size
        cursor.skip(sum(parts))
    sizes.pop(_NOT_A_KERNEL, None)
    return core, sizes


def _debug_files(data: memoryview) -> Iterator[tuple[str, memoryview]]:
    cursor, (*_, count) = _header(data, "device debug data")
    for _ in range(count):
        name_size, file_size, extra_size = cursor.fields("<3I")
        name = text_of(cursor.take(name_size)).rstrip("\0")
        yield name, memoryview(cursor.take(file_size))
        cursor.skip(extra_size)


def _read_kernel(name: str, size: int, file: memoryview | None, context: Context) -> Image:
    """A kernel's DWARF file describes that kernel alone, so no address needs matching."""
    if not file:
        return summarize(Format.ZEBIN, [Function(name, True, Level.NONE)])
    sections = _KernelSections(elf.Elf(file), context.limits)
    units = [describe(unit, context.side_files, context.limits) for unit in read_units(sections)]
    runs = [(program.files.by_number, run) for program in read_programs(sections) for run in program.runs()]
    lines = {(paths.get(number, ""), line) for paths, run in runs for _, number, line in run.rows if line}
    level = highest([Level.LINE_DIRECTIVES, *(unit.level for unit in units)]) if lines else Level.NONE
    files = sorted({path for path, _ in lines})
    image = summarize(Format.ZEBIN, [Function(name, True, level, main_source(files))])._replace(
        producers=distinct(unit.producer for unit in units),
        absolute_paths=absolute_folders(files, distinct(unit.folder for unit in units)),
    )
    if context.detail.deep:
        covered = sum(covered_bytes(run.rows, run.end) for _, run in runs)
        counts = (counts for unit in units for _, counts in count_variables(unit.entries, unit.skeleton))
        image = image._replace(details={name: FunctionDetail(min(1.0, covered / max(1, size)), next(counts, None))})
    return with_lines(image, {name: lines}, context.detail)


class _KernelSections(ElfSections):
    """Every symbol is 0, so a relocation, where there is one, is its addend."""

    def relocator(self) -> tuple[Mapping[int, int], Callable[[elf.Symbol], int]]:
        return {1: 8, 10: 4}, lambda _: 0
