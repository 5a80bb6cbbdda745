"""Walks every DIE of an image once, to count each function's variables and to find dangling references."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from ...formats.dwarf.die_layouts import read_die_values
from ...formats.dwarf.references import DieReferences
from ...formats.dwarf.units import DW_AT_name, DW_AT_stmt_list, Unit
from ...model import Defect, DefectKind, Level
from ...sentences import SymbolName, sentence
from .compile_units import UnitInfo
from .dangling_references import ReferenceCheck
from .pc_ranges import PcRangeReader
from .variable_names import NamedVariable, named_variables
from .variables import FunctionStatistics, function_statistics, is_counted_attribute

# For a unit of fewer bytes than this, setting up the NumPy arrays costs more than they save.
SMALLEST_FOR_BULK = 16 << 10


class DieStatistics:
    """The results of one walk over all DIEs of an image. Functions are identified by their start address."""

    def __init__(
        self, units: Sequence[UnitInfo], program_of: Mapping[int, int], shortcuts: bool, has_addresses: bool = True
    ) -> None:
        """Walk the units. `program_of` maps a function's start to the offset of its line program.

        A function's DIE counts only in a unit that names that program, since another may describe a discarded copy.
        """
        self._units = units
        self._found: dict[int, tuple[FunctionStatistics, Unit, PcRangeReader]] = {}
        self._range_readers: list[PcRangeReader] = []
        self._checks: dict[int, ReferenceCheck] = {}  # The image's own section has one, and so has each .dwo.
        for unit in units:
            die_unit, program = unit.die_unit, unit.skeleton.number(DW_AT_stmt_list)
            ranges = PcRangeReader(die_unit, unit.skeleton, has_addresses)
            self._range_readers.append(ranges)
            if id(die_unit.data) not in self._checks:
                self._checks[id(die_unit.data)] = ReferenceCheck(die_unit.data)
            check = self._checks[id(die_unit.data)]
            quick = _bulk_statistics(unit, check) if shortcuts else None
            plain = function_statistics(check.watch(die_unit, read_die_values(die_unit, is_counted_attribute)), ranges)
            for function in plain if quick is None else quick:
                if unit.level is Level.FULL and program_of.get(function.start) == program:
                    self._found[function.start] = function, die_unit, ranges

    def function_at(self, start: int) -> FunctionStatistics | None:
        """Return the statistics of the function at `start`, or None if no full unit describes it."""
        return self._found[start][0] if start in self._found else None

    def named_variables(self, start: int) -> list[NamedVariable]:
        """Return the variables of the function at `start`."""
        if start not in self._found:
            return []
        function, unit, ranges = self._found[start]
        return named_variables(unit, function.die_offset, ranges, self._references[id(unit.data)])

    def defects(self) -> Iterator[Defect]:
        """Yield the dangling references, the address lists that cannot be read, and the functions that gdb drops."""
        for check in self._checks.values():
            yield from (Defect(DefectKind.DANGLING_REFERENCE, message) for message in check.dangling())
        for ranges in self._range_readers:
            if ranges.broken:
                message = f"a DIE names a list of addresses that cannot be read: {ranges.broken}"
                yield Defect(DefectKind.DANGLING_REFERENCE, message)
        for function, unit, _ in self._found.values():
            parent = function.parent_without_code
            # gdb reaches the children of an abstract instance through any concrete instance that refers to it.
            if parent is not None and parent not in self._checks[id(unit.data)].targets:
                names = (self._name_at(unit, offset) for offset in (function.die_offset, parent))
                seen = sentence("the DIE of {} is a child of that of {}, which has no addresses", *names)
                yield Defect(DefectKind.PARENT_WITHOUT_CODE, seen)

    def _name_at(self, unit: Unit, die_offset: int) -> str:
        _, offset, layout, _ = next(read_die_values(unit, is_counted_attribute, die_offset))
        name = self._references[id(unit.data)].text(unit, unit.attributes(layout.abbreviation, offset), DW_AT_name)
        return SymbolName(name) if name else "an unnamed function"

    @cached_property
    def _references(self) -> dict[int, DieReferences]:
        by_section: dict[int, list[Unit]] = {}
        for unit in self._units:
            by_section.setdefault(id(unit.die_unit.data), []).append(unit.die_unit)
        return {section: DieReferences(units) for section, units in by_section.items()}


def _bulk_statistics(unit: UnitInfo, check: ReferenceCheck) -> list[FunctionStatistics] | None:
    """Return the statistics of a large DWARF 5 unit from the fast path, or None if that does not apply."""
    if unit.die_unit.end - unit.die_unit.offset < SMALLEST_FOR_BULK or unit.die_unit.encoding.version < 5:
        return None
    from ..fast_paths import bulk_statistics

    return bulk_statistics.unit_statistics(unit.die_unit, unit.skeleton, check)
