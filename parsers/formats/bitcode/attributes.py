"""Reads the two function attributes that affect debug info."""

from collections.abc import Iterable
from typing import NamedTuple

from ...binary.cursor import text_of
from .stream import Record, operand

_ENTRY, _GROUP_ENTRY, _FUNCTION_INDEX = 2, 3, 0xFFFFFFFF
_OPTIMIZE_NONE = 37


class FunctionAttributes(NamedTuple):
    """A function's `target-cpu` and `optnone` attributes."""

    target_cpu: str | None = None
    optnone: bool = False


def read_attributes(group_records: Iterable[Record], list_records: Iterable[Record]) -> dict[int, FunctionAttributes]:
    """Return the function attributes of each attribute list, by the number with which function records refer to it."""
    groups = {
        record.operands[0]: _function_attributes(record.operands[2:])
        for record in group_records
        if record.code == _GROUP_ENTRY and operand(record, 1) == _FUNCTION_INDEX
    }
    lists = (record.operands for record in list_records if record.code == _ENTRY)
    return {number: groups[group] for number, listed in enumerate(lists, 1) for group in listed if group in groups}


def _function_attributes(values: list[int]) -> FunctionAttributes:
    """Decode one attribute group.

    Each attribute is a kind and then a key, or a key and a value; kinds 3 and 4 have NUL-terminated text.
    """
    found = FunctionAttributes()
    rest = iter(values)
    for kind in rest:
        if kind in (3, 4):
            key, *value = (bytes(c & 0xFF for c in iter(lambda: next(rest, 0), 0)) for _ in range(kind - 2))
            if key == b"target-cpu" and value:
                found = found._replace(target_cpu=text_of(value[0]))
        elif kind in (0, 5):
            found = found._replace(optnone=True) if next(rest, 0) == _OPTIMIZE_NONE else found
        elif kind in (1, 6):
            next(rest, 0), next(rest, 0)
        else:
            break  # The other kinds are ranges, which only parameters have.
    return found
