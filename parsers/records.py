"""`typing.NamedTuple`, at a quarter of its cost for each class, which saves a sixth of the time of a small audit.

The standard one checks every annotation and compiles a constructor for each class, and an audit declares over a
hundred. Here the records of one length share the compiled parts of one standard named tuple.
"""

from collections import namedtuple
from functools import cache
from types import FunctionType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:

    @cache
    def _standard(length):
        return namedtuple("_Standard", ["_"] * length, rename=True)

    def _give_fields(record, namespace):
        fields = record._fields = record.__match_args__ = tuple(record.__annotations__)
        record._positions = {field: position for position, field in enumerate(fields)}
        record._field_defaults = {field: namespace[field] for field in fields if field in namespace}
        standard = _standard(len(fields))
        for field, numbered in zip(fields, standard._fields, strict=True):
            setattr(record, field, getattr(standard, numbered))
        code = standard.__new__.__code__.replace(co_varnames=("_cls", *fields), co_qualname=record.__name__)
        defaults = tuple(record._field_defaults.values())
        record.__new__ = FunctionType(code, standard.__new__.__globals__, "__new__", defaults)

    class _RecordType(type):
        def __new__(cls, name, bases, namespace):
            record = super().__new__(cls, name, bases, namespace | {"__slots__": ()})
            if bases != (tuple,) and not hasattr(record, "_fields"):
                _give_fields(record, namespace)
            return record

    class NamedTuple(tuple, metaclass=_RecordType):
        _make = classmethod(tuple.__new__)

        def __reduce_ex__(self, _):
            return tuple.__new__, (type(self), tuple(self))  # which is unpickled without running any Python

        def _replace(self, /, **changes):
            values, positions = list(self), self._positions
            for field, value in changes.items():
                if field not in positions:
                    raise ValueError(f"{type(self).__name__} has no field {field}")
                values[positions[field]] = value
            return tuple.__new__(type(self), values)

        __replace__ = _replace

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __repr__(self):
            fields = ", ".join(f"{field}={value!r}" for field, value in self._asdict().items())
            return f"{type(self).__name__}({fields})"
