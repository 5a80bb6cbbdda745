"""Rows of a line program that a debugger would drop or misread."""

from collections.abc import Iterable, Iterator
from operator import itemgetter

from ...formats.dwarf.lines import LineProgram, Run
from ...model import Defect, DefectKind
from ..source_text import lines_past_the_end
from ..view import Row
from .attribution import Covered, lines_in


def row_defects(parts: Iterable[Covered]) -> Iterator[Defect]:
    by_program: dict[LineProgram, list[Covered]] = {}
    runs: dict[int, Covered] = {}
    for part in parts:
        by_program.setdefault(part.program, []).append(part)
        runs[id(part.run)] = part
    for program, own in by_program.items():
        yield from _lines_that_are_nowhere(program, own)
    for part in runs.values():
        if part.program.files.name_base is not None:
            yield from _wrong_contexts(part.program, part.run)


def _lines_that_are_nowhere(program: LineProgram, parts: list[Covered]) -> Iterator[Defect]:
    paths = program.files.by_number
    if not program.files.has_source_text and all(set(map(itemgetter(1), part.rows)) <= paths.keys() for part in parts):
        return
    last_lines = dict(sorted(place for part in parts for place in lines_in(part)))
    for file, line in last_lines.items():
        if file not in paths:
            seen = f"a row of the line program at {program.offset:#x} names file {file}, which its table lacks"
            yield Defect(DefectKind.DANGLING_REFERENCE, seen)
        elif (text := program.source_text(file)).strip():
            yield from lines_past_the_end([Row(0, paths[file], line)], {paths[file]: text})


def _wrong_contexts(program: LineProgram, run: Run) -> Iterator[Defect]:
    where = f"a sequence of the line program at {program.offset:#x}"
    if run.has_wrong_contexts:
        yield Defect(DefectKind.LOST_CALLS, f"{where} lacks the rows of the inlined calls with which it begins")
    elif any(call is None for _, _, call in program.inlined_calls(run)):
        yield Defect(DefectKind.INLINE_CONTEXT, f"{where} has an inlined call whose context is no earlier row")
