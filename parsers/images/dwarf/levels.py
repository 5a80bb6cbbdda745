"""Gives each function of an ELF image the level of the unit that owns its lines.

Entries are never matched by name or address for this: when a link keeps one copy of a template, it relocates the
entry of the dropped copy against the kept code.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from ...context import Context
from ...errors import ReadError
from ...formats import elf
from ...formats.dwarf.lines import LineProgram, read_programs
from ...formats.dwarf.sections import ElfSections
from ...formats.dwarf.units import DW_AT_stmt_list, read_units
from ...model import Embedded, Format, FunctionDetail, Image, Level, Variables
from ...paths import absolute_folders, main_source
from ..elf_code import Code
from ..summarize import Function, distinct, summarize, with_lines
from .attribution import CodeMap, Covered, attribute_runs, covered_bytes
from .description import Description, describe


def read_dwarf(image_format: Format, image: elf.Elf, code: list[Code], context: Context) -> Image:
    sections = _sections(image_format, image, context)
    units = [describe(unit, context.side_files, context.limits) for unit in read_units(sections)]
    programs = list(read_programs(sections))
    owners = _owners(units, programs)
    origins = {program.offset: _origin(program, owners.get(program.offset)) for program in programs}
    functions = _code_map(sections, code)

    program_of: dict[int, int] = {}
    coverage: Counter[int] = Counter()
    lines: dict[int, set[tuple[str, int]]] = {}
    for part in _attribute(programs, functions, context):
        known = program_of.setdefault(part.start, part.program.offset)
        if known != part.program.offset and origins[part.program.offset][0] > origins[known][0]:
            program_of[part.start] = part.program.offset
        if context.detail.deep:
            coverage[part.start] += covered_bytes(part.rows, part.end)
        if context.detail.line_files or context.detail.lines_of is not None:
            paths = part.program.files.by_number
            pairs = {(file, line if context.detail.lines_of else 1) for _, file, line in part.rows if line}
            lines.setdefault(part.start, set()).update((paths[file], line) for file, line in pairs if file in paths)

    starts = [sections.address_of(function.symbol) for function in code]
    summary = summarize(
        image_format,
        (
            Function(name, kernel, *(origins[program_of[start]] if start in program_of else (Level.NONE, None)))
            for (name, kernel, _), start in zip(code, starts, strict=True)
        ),
    )
    start_of = {function.name: start for function, start in zip(code, starts, strict=True)}
    summary = with_lines(summary, {name: lines[at] for name, at in start_of.items() if at in lines}, context.detail)
    if context.detail.deep:
        variables = _variables(owners, program_of)
        summary = summary._replace(
            details={
                name: FunctionDetail(min(1.0, coverage[at] / max(1, functions.ends[at] - at)), variables.get(at))
                for name, at in start_of.items()
            }
        )
    used = set(program_of.values())
    return _with_unit_facts(summary, units, programs, [unit for at, unit in owners.items() if at in used])


def _sections(image_format: Format, image: elf.Elf, context: Context) -> ElfSections:
    if image_format is Format.ZEBIN:
        from ..zebin import ZebinSections

        return ZebinSections(image, context.limits)
    return ElfSections(image, context.limits)


def _owners(units: list[Description], programs: list[LineProgram]) -> dict[int, Description]:
    """By the offset of a line program, the fullest unit that names it."""
    offsets = {program.offset for program in programs}
    owners: dict[int, Description] = {}
    for unit in units:
        offset = unit.skeleton.number(DW_AT_stmt_list)
        if offset is None:
            continue
        if offsets and offset not in offsets:
            raise ReadError(f"expected a line program at {offset:#x}", unit.skeleton.offset, ".debug_info")
        if offset not in owners or unit.level > owners[offset].level:
            owners[offset] = unit
    return owners


def _origin(program: LineProgram, unit: Description | None) -> tuple[Level, str | None]:
    """The level and the source of the functions that a program describes."""
    is_named = unit is not None and unit.source is not None and not unit.source.startswith("<")
    source = unit.source if unit and is_named else main_source(program.files.by_number.values())
    return unit.level if unit else Level.LINE_DIRECTIVES, source


def _code_map(sections: ElfSections, code: list[Code]) -> CodeMap:
    """Each function ends at the next at the latest: a cubin's kernel includes the helpers in its section."""
    ends: dict[int, int] = {}
    for _, _, symbol in code:
        start = sections.address_of(symbol)
        end = start + symbol.size if symbol.size else sections.code.get(symbol.section, range(start)).stop
        ends[start] = max(end, ends.get(start, start))
    for start, following in pairwise(sorted(ends)):
        ends[start] = min(ends[start], following)
    return CodeMap(ends, sections.code.values())


def _attribute(programs: list[LineProgram], functions: CodeMap, context: Context) -> Iterable[Covered]:
    if context.detail.may_shortcut and not context.detail.every_line:
        from ..shortcuts.sequence_starts import first_rows

        if (covered := first_rows(programs, functions)) is not None:
            return covered
    return (part for program in programs for part in attribute_runs(program, program.runs(), functions))


def _variables(owners: dict[int, Description], program_of: dict[int, int]) -> dict[int, Variables]:
    from .variables import count_variables

    return {
        address: counts
        for offset, unit in owners.items()
        if unit.level is Level.FULL
        for address, counts in count_variables(unit.entries, unit.skeleton)
        if program_of.get(address) == offset
    }


def _with_unit_facts(
    image: Image, units: list[Description], programs: list[LineProgram], with_code: list[Description]
) -> Image:
    paths = (path for program in programs for path in program.files.by_number.values())
    return image._replace(
        producers=distinct(unit.producer for unit in units),
        recorded=tuple(dict.fromkeys(unit.recorded for unit in with_code if unit.recorded)),
        optimized=True if with_code and all(unit.optimized for unit in with_code) else None,
        absolute_paths=absolute_folders(paths, distinct(unit.folder for unit in units)),
        embedded_text=(Embedded.SOURCE_TEXT,) if any(program.files.has_source_text for program in programs) else (),
        missing_dwo=distinct(unit.missing_dwo for unit in with_code),
    )
