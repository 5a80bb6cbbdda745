"""Visits every text in a tree of records, together with what its field is declared to hold."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cache
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

from ...parsers.binary.cursor import bytes_of
from ...parsers.privacy import TextKind
from ...parsers.sentences import Marked

Tree = TypeVar("Tree")
# A mapper gets the texts of one field together, as a command line makes sense only as a whole.
StringMapper = Callable[[TextKind, Sequence[str]], Sequence[str]]


def map_strings(tree: Tree, change: StringMapper, holds: TextKind = TextKind.PRIVATE) -> Tree:
    """Return a copy of `tree` in which `change` has been applied to every string.

    A value of an unknown type raises `TypeError`, since it might hold text.
    """
    copies: dict[int, Any] = {}  # Thousands of images can share one host.
    originals = []  # A mapping may make records on demand. Keeping them alive stops their ids from being reused.

    def copy(value: Any, holds: TextKind) -> Any:
        if value is None or isinstance(value, Enum | int | float | range) or callable(value):
            return value
        if isinstance(value, str):
            return " ".join(change(holds, [value]))
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            if id(value) not in copies:
                originals.append(value)
                copies[id(value)] = type(value)(*map(copy, value, _fields_hold(type(value))))
            return copies[id(value)]
        if isinstance(value, tuple | list | set | frozenset):
            if all(type(item) is str or isinstance(item, Marked) for item in value):
                return type(value)(change(holds, list(value))) if value else value
            return type(value)(copy(item, holds) for item in value)
        if isinstance(value, Mapping):
            return {copy(key, holds): copy(item, holds) for key, item in value.items()}
        raise TypeError(f"cannot look for text in a {type(value).__name__}; a result is made of named tuples")

    changed: Tree = copy(tree, holds)
    return changed


def escape_invalid_bytes(tree: Tree) -> Tree:
    r"""Return `tree` with each byte that is not UTF-8 spelled like `\xff`, so that API callers can print it."""
    return map_strings(tree, lambda _, texts: [bytes_of(text).decode(errors="backslashreplace") for text in texts])


@cache
def _fields_hold(record: type) -> list[TextKind]:
    """Return the kind of text in each field of a record. A field whose type names several kinds is private."""
    kinds = [set(_declared(hint)) for hint in get_type_hints(record, include_extras=True).values()]
    return [found.pop() if len(found) == 1 else TextKind.PRIVATE for found in kinds]


def _declared(hint: object) -> Iterator[TextKind]:
    if hint is str:
        yield TextKind.PRIVATE
    elif get_origin(hint) is Annotated:
        yield get_args(hint)[1]
    else:
        for part in get_args(hint):
            yield from _declared(part)
