"""Finds the files in which an image's functions have lines, and the highest line in those for which it is needed."""

from collections.abc import Iterable, Mapping, Sequence

from ...formats.dwarf.lines import LineProgram
from ...paths import joined
from ..view import FileTest, SourceFile
from .compile_units import UnitInfo
from .line_attribution import RowIndex, lines_in

# Most files have a row near the start of some function, so ever longer starts are read, of this many bytes.
_REACHES = (1 << 9, 1 << 11, 1 << 13, 1 << 15, 1 << 18)


def last_lines(
    index: RowIndex,
    starts: Sequence[int],
    programs: Iterable[LineProgram],
    owners: Mapping[int, UnitInfo],
    needs_line: FileTest,
) -> dict[SourceFile, int]:
    """Return each file in which the functions at `starts` have lines, with the highest line or else 0.

    The line is found for a file that has neither a size nor a checksum, or that `needs_line` selects. One row settles
    any other file. Each program has its own record of a file, which may have changed between two compiles.
    """
    files = {program: _source_files(program, owners.get(program.offset)) for program in programs}
    distinct = {file for by_number in files.values() for file in by_number.values()}
    needed = {file for file in distinct if not (file.size or file.checksum) or needs_line(file)}
    unseen = {
        program: {n for n, file in by_number.items() if file not in needed} for program, by_number in files.items()
    }
    last: dict[SourceFile, int] = {}
    for reach in _REACHES:
        if not any(unseen.values()):
            break
        for part in (part for start in starts for part in index.first_rows(start, unseen, reach)):
            seen = unseen[part.program].intersection(number for number, _ in lines_in(part))
            unseen[part.program] -= seen
            last |= {files[part.program][number]: 0 for number in seen}

    pending = {
        program: unseen[program] | {number for number, file in by_number.items() if file in needed}
        for program, by_number in files.items()
    }
    if not any(pending.values()):
        return last
    for part in (part for start in starts if index.may_have_files(start, pending) for part in index.covered(start)):
        for number, line in dict(sorted(lines_in(part))).items():
            if number not in pending[part.program]:
                continue
            file = files[part.program][number]
            if file in needed:
                last[file] = max(line, last.get(file, 0))
            else:
                last[file] = 0
                pending[part.program].remove(number)
    return last


def _source_files(program: LineProgram, unit: UnitInfo | None) -> dict[int, SourceFile]:
    """Return the program's files by their numbers, with each path joined to the folder of the compile unit."""
    folder, paths = (unit and unit.folder) or "", program.files.by_number
    return {
        number: SourceFile(
            joined(folder, paths[number]), entry.size, ("md5", program.checksum(entry)) if entry.md5 else None, folder
        )
        for number, entry in program.files.entries.items()
    }
