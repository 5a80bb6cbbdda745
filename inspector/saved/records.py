"""Converts between records and JSON values. Every value that is read is checked against its field's type."""

import re
from collections.abc import Callable
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from ...parsers.privacy import TextKind
from ...parsers.sentences import SavedText

Value = TypeVar("Value")
_Reader = Callable[[Any], Any]
_LARGEST_NUMBER = 1 << 64
_PLAIN_OPTIONS = r"|-[\w=+-]+(?: -[\w=+-]+)*"  # A sentence like `-g -O2` holds nothing private.


class Malformed(Exception):
    """A value does not fit the schema. The message quotes nothing from the document."""


def to_json(value: Any) -> Any:
    """Return a record as an object without the fields that have their default, and any other value as it is."""
    if not isinstance(value, tuple):
        return value
    if not hasattr(value, "_fields"):
        return list(map(to_json, value))
    record: Any = value
    defaults = record._field_defaults
    return {k: to_json(v) for k, v in zip(record._fields, record, strict=True) if k not in defaults or v != defaults[k]}


class RecordReader:
    """Reads records from JSON values, and notes whether any had a field that this release does not know."""

    def __init__(self) -> None:
        self.saw_unknown_field = False
        self._reader = cache(self._new_reader)

    def read(self, kind: type[Value], value: object) -> Value:
        """Return `value` as an instance of `kind`, or raise `Malformed`."""
        return cast(Value, self._reader(cast(Any, kind))(value))

    def key(self, kind: Any, values: Any, key: str, *default: object) -> Any:
        """Return the value under `key` as an instance of `kind`. Without a default, the key must be there."""
        if key not in _checked(values, dict, "an object"):
            if default:
                return default[0]
            raise Malformed(f"it lacks the key '{key}'")
        try:
            return self._reader(kind)(values[key])
        except Malformed as error:
            raise Malformed(f"in '{key}', {error}") from None

    def fields(self, record: type, values: object) -> dict[str, Any]:
        """Return those fields of a record that `values` has."""
        hints, known = _hints(record), _checked(values, dict, "an object")
        self.saw_unknown_field |= not known.keys() <= hints.keys()
        return {name: self.key(hints[name], known, name) for name in known if name in hints}

    def _new_reader(self, hint: Any) -> _Reader:
        origin, arguments = get_origin(hint), get_args(hint)
        if origin is Annotated:
            return _sentence if arguments[1] is TextKind.SENTENCE else _text
        if origin in (Union, UnionType):
            (inner,) = (self._reader(argument) for argument in arguments if argument is not NoneType)
            return lambda value: None if value is None else inner(value)
        if origin is tuple and arguments[-1] is Ellipsis:
            item = self._reader(arguments[0])
            return lambda value: tuple(map(item, _checked(value, list, "a list")))
        if origin is tuple:
            return lambda value: self._fixed(arguments, _checked(value, list, "a list"))
        if (plain := origin or hint) in _SCALARS:
            return _SCALARS[plain]
        if isinstance(hint, type) and issubclass(hint, Enum):
            return lambda value: _member(hint, value)
        return lambda value: self._record(hint, value)

    def _fixed(self, hints: tuple[Any, ...], values: list[Any]) -> tuple[Any, ...]:
        if len(values) != len(hints):
            raise Malformed(f"expected a list of {len(hints)} values")
        return tuple(self._reader(hint)(value) for hint, value in zip(hints, values, strict=True))

    def _record(self, record: Any, value: object) -> object:
        if not hasattr(record, "_fields"):
            raise Malformed("found a value that no release writes")
        fields = self.fields(record, value)
        if lacking := [name for name in record._fields if name not in fields and name not in record._field_defaults]:
            raise Malformed(f"it lacks the key '{lacking[0]}'")
        return record(**fields)


@cache
def _hints(record: type) -> dict[str, Any]:
    return get_type_hints(record, include_extras=True)


def _checked(value: object, kind: type[Value], name: str) -> Value:
    if type(value) is not kind:
        raise Malformed(f"expected {name}")
    return value


def _text(value: object) -> str:
    """Return a string, with an escape for half a surrogate pair, which JSON allows and no output can encode."""
    text = _checked(value, str, "a string")
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _sentence(value: object) -> str:
    text = _text(value)
    return text if re.fullmatch(_PLAIN_OPTIONS, text) else SavedText(text)


def _count(value: object) -> int:
    if type(value) is not int or not 0 <= value < _LARGEST_NUMBER:
        raise Malformed("expected a whole number that is not negative")
    return value


def _share(value: object) -> float:
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise Malformed("expected a number from 0 to 1")
    return value


def _member(kind: type[Enum], value: object) -> Enum:
    try:
        return kind(_text(value))
    except ValueError:
        raise Malformed("found a word that this release does not know; a newer debugaudit may") from None


_SCALARS: dict[type, _Reader] = {
    str: _text,
    int: _count,
    float: _share,
    bool: lambda value: _checked(value, bool, "true or false"),
    dict: lambda value: _checked(value, dict, "an object"),
    list: lambda value: _checked(value, list, "a list"),
}
