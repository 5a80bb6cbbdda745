"""`typing.NamedTuple`, at a fifth of its cost for each class. That is a tenth of the time of a small audit.

The standard one checks every annotation and compiles a constructor as the class is declared. An audit declares over a
hundred records and makes half of them, so here the constructor is compiled when it is first called.
"""

from collections import namedtuple
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:
    # A field's descriptor knows only its index, so those of one wide tuple serve every record of up to 48 fields.
    _Wide = namedtuple("_Wide", ["_"] * 48, rename=True)

    class _RecordType(type):
        def __new__(cls, name, bases, namespace):
            record = super().__new__(cls, name, bases, namespace | {"__slots__": ()})
            if bases != (tuple,) and not hasattr(record, "_fields"):
                record._fields = record.__match_args__ = tuple(record.__annotations__)
                record._field_defaults = {field: namespace[field] for field in record._fields if field in namespace}
                for index, field in enumerate(record._fields):
                    setattr(record, field, getattr(_Wide, f"_{index}"))
            return record

    class NamedTuple(tuple, metaclass=_RecordType):
        def __new__(cls, /, *values, **named):
            standard = namedtuple(cls.__name__, cls._fields, defaults=cls._field_defaults.values())
            cls.__new__ = standard.__new__
            return cls(*values, **named)

        _make = classmethod(tuple.__new__)
        __getnewargs__ = _Wide.__getnewargs__

        def _replace(self, /, **changes):
            changed = tuple.__new__(type(self), map(changes.pop, self._fields, self))
            if changes:
                raise ValueError(f"{type(self).__name__} has no field {', '.join(changes)}")
            return changed

        __replace__ = _replace

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def __repr__(self):
            fields = ", ".join(f"{field}={value!r}" for field, value in self._asdict().items())
            return f"{type(self).__name__}({fields})"
