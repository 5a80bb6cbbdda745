"""Our named tuple against the standard one."""

import copy
import pickle
import typing

import pytest

from debugaudit.parsers import records


class Ours(records.NamedTuple):
    name: str
    size: int = 0
    parts: tuple[str, ...] = ()

    @property
    def is_empty(self):
        return not self.size


class Standard(typing.NamedTuple):
    name: str
    size: int = 0
    parts: tuple[str, ...] = ()

    @property
    def is_empty(self):
        return not self.size


def outcome(use, record):
    try:
        return repr(use(record)).replace(record.__name__, "Record")
    except (TypeError, ValueError, AttributeError) as error:
        # From Python 3.13 on, the standard `_replace` raises a TypeError in place of a ValueError.
        return "refused" if isinstance(error, TypeError | ValueError) else "no such attribute"


USES = {
    "defaults": lambda record: record("a"),
    "keywords": lambda record: record(parts=("b",), name="a"),
    "too few": lambda record: record(),
    "too many": lambda record: record("a", 1, (), 2),
    "fields": lambda record: (record("a", 2).size, record("a").is_empty, record("a")[2], record("a") == ("a", 0, ())),
    "replace": lambda record: record("a")._replace(size=3),
    "replace no field": lambda record: record("a")._replace(width=3),
    "as a dict": lambda record: record("a")._asdict(),
    "make": lambda record: record._make(["a", 1, ()]),
    "class": lambda record: (record._fields, record._field_defaults, record.__match_args__),
    "hints": typing.get_type_hints,
    "pickle": lambda record: pickle.loads(pickle.dumps(record("a", 1))),
    "copy": lambda record: copy.deepcopy(record("a", 1)),
    "set a field": lambda record: setattr(record("a"), "size", 1),
    "set another": lambda record: setattr(record("a"), "width", 1),
    "subclass": lambda record: type("Child", (record,), {})("a").size,
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_acts_like_the_standard_one(use):
    assert outcome(use, Ours) == outcome(use, Standard)
