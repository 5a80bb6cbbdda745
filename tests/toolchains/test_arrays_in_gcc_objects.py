"""Device code in an array of an object that GCC compiled with -flto."""

import random
import struct

import pytest

from support.command import run
from support.containers import ptx
from support.samples import sample, write

CUBIN = sample("twice.cubin").read_bytes()


@pytest.mark.parametrize(("element", "letter"), [("unsigned char", "B"), ("int", "i"), ("unsigned long long", "Q")])
@pytest.mark.parametrize(
    ("content", "options", "statuses"),
    [
        (CUBIN, [], (1, 3)),
        (CUBIN, ["-ffat-lto-objects"], (1,)),
        (ptx(lines=True), [], (1, 3)),
        (random.Random(0).randbytes(4000) + bytes(999), [], (0,)),
    ],
    ids=["cubin", "fat object", "ptx", "table"],
)
def test_only_an_array_without_device_code_passes(sh, here, element, letter, content, options, statuses):
    numbers = struct.iter_unpack("<" + letter, content + bytes(-len(content) % 8))
    write(here / "k.c", f"const {element} k[] = {{{', '.join(hex(number) for (number,) in numbers)}}};".encode())
    sh("gcc -flto -O2 -c k.c", *options)
    assert run("k.o", "--max", "none", "--allow-empty").status in statuses
