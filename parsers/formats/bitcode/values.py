"""Numbers values as bitcode does: globals, constants, a function's arguments and constants, and then each result.

Debug records and calls refer to a value by its distance from the next number, so the count must be kept exactly.
"""

from collections.abc import Iterable
from typing import NamedTuple

from .stream import Record, operand

CALL = 34
_INVOKE, _CALLBR = 13, 57
# These are ret, br, switch, unreachable, indirectbr, fence, resume, cleanupret, catchret and four kinds of store.
_WITHOUT_RESULT = frozenset({10, 11, 12, 15, 31, 36, 39, 48, 49, 24, 42, 44, 45})
_HAS_FAST_MATH_FLAGS = 1 << 17
_NUMENTRY, _VOID, _STRUCT_NAME, _FUNCTION = 1, 2, 19, 21
_SETTYPE, _UNDEF, _POISON = 1, 3, 26


class FunctionType(NamedTuple):
    """A function type's number of parameters, and whether it returns a value."""

    parameters: int = 0
    has_result: bool = False


class ValueTable(NamedTuple):
    """The number of module-level values, the ids of those that are undef or poison, and the function types."""

    total: int
    undefined: frozenset[int]
    signatures: dict[int, FunctionType]  # The keys are type ids.


def read_values(globals_count: int, type_records: Iterable[Record], constant_records: Iterable[Record]) -> ValueTable:
    """Build the value table from the records of the module's type and constants blocks."""
    types = [record for record in type_records if record.code not in (_NUMENTRY, _STRUCT_NAME)]
    void = {number for number, record in enumerate(types) if record.code == _VOID}
    signatures = {
        number: FunctionType(len(record.operands[2:]), operand(record, 1) not in void)
        for number, record in enumerate(types)
        if record.code == _FUNCTION
    }
    codes = constant_codes(constant_records)
    undefined = frozenset(number for number, code in enumerate(codes, globals_count) if code in (_UNDEF, _POISON))
    return ValueTable(globals_count + len(codes), undefined, signatures)


def constant_codes(records: Iterable[Record]) -> list[int]:
    """Return the code of each record in a constants block that defines a value."""
    return [record.code for record in records if record.code != _SETTYPE]


def callee_type_at(record: Record) -> int | None:
    """Return the index of the operand with a call's function type, or None if the record is not a call.

    The callee and the arguments follow that operand.
    """
    if record.code == CALL:
        return 3 if operand(record, 1) & _HAS_FAST_MATH_FLAGS else 2
    if record.code == _CALLBR:
        return 4 + operand(record, 3)
    return 4 if record.code == _INVOKE else None


def has_result(instruction: Record, values: ValueTable) -> bool:
    """Return whether the instruction defines a value."""
    if (index := callee_type_at(instruction)) is not None:
        return values.signatures.get(operand(instruction, index), FunctionType()).has_result
    return instruction.code not in _WITHOUT_RESULT


def absolute_value_id(distance: int, next_value: int) -> int:
    """Return the id of the value that lies `distance` before `next_value`."""
    return (next_value - distance) & 0xFFFFFFFF
