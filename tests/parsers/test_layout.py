from typing import Annotated, NamedTuple

import pytest

from debugaudit.parsers.binary.cursor import Cursor
from debugaudit.parsers.binary.layout import U8, U16, Layout
from debugaudit.parsers.errors import ReadError


class Record(NamedTuple):
    kind: U8
    size: U16
    name: Annotated[bytes, "x 2s"]


LITTLE, BIG = Layout(Record, "<"), Layout(Record, ">")
DATA = b"\x07\x01\x02-ab"


def test_fields_follow_the_byte_order_without_alignment():
    assert LITTLE.size == 6
    assert LITTLE.read(b"??" + DATA, 2, "record") == Record(kind=7, size=0x201, name=b"ab")
    assert BIG.read(DATA, 0, "record").size == 0x102


@pytest.mark.parametrize("offset", [-6, 1, 1 << 64])
def test_a_record_outside_the_data_is_an_error(offset):
    with pytest.raises(ReadError, match="expected 6 bytes"):
        LITTLE.read(DATA, offset, "record")


def test_take_advances_the_cursor_and_stops_at_its_end():
    cursor = Cursor(DATA * 2, "records", end=11)
    assert (LITTLE.take(cursor).name, cursor.offset) == (b"ab", 6)
    with pytest.raises(ReadError, match="expected 6 bytes, found 5"):
        LITTLE.take(cursor)


def test_a_table_ignores_an_incomplete_last_record():
    assert [record.kind for record in LITTLE.table(memoryview(DATA * 2 + b"\1"))] == [7, 7]
