"""Memory is used again only when nothing looks at it."""

import sys

import pytest

from debugaudit.parsers.binary.buffers import ReusingAllocator

SIZE = 1 << 20


def test_a_room_of_which_a_part_is_still_in_use_is_left_alone():
    room = ReusingAllocator()
    part = room(SIZE)[8:12]
    part[:] = b"kept"
    room(SIZE)[:] = bytes(SIZE)
    assert part == b"kept"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can resize such memory")
def test_a_room_that_was_let_go_comes_back_at_any_size():
    room = ReusingAllocator()
    room(SIZE)[:4] = b"same"
    for size in (SIZE // 2, 9 * SIZE):
        with room(size) as again:
            assert (len(again), again[:4]) == (size, b"same")
