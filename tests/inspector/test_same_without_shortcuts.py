"""Whatever the images, their packing and the command, the fast paths change nothing that the user sees."""

import random

import pytest

from debugaudit.parsers.images.fast_paths import cubin_prefix
from debugaudit.parsers.read import SMALLEST_FOR_PREFIX
from debugaudit.parsers.unpack.kinds import Kind
from support import containers
from support.command import run
from support.images import levels, read_bytes, sample_images
from support.samples import write

FATBIN_KINDS = {Kind.PTX: 1, Kind.CUBIN: 2}
AUDITS = [
    ("--verbose", "--functions"),
    ("--require", "lines"),
    ("--max", "none", "--format", "sarif"),
    ("--format", "markdown"),
    ("--format", "json", "--deep"),
]


@pytest.fixture(scope="module")
def pools():
    """Images with a target and functions: the cubins without debug data, and all of them."""
    read = [(kind, item.data, read_bytes(kind, item.data)) for kind in FATBIN_KINDS for item in sample_images(kind)]
    usable = [(kind, data, image) for kind, data, image in read if image.groups and image.arch[3:].isdigit()]
    return [item for item in usable if item[0] is Kind.CUBIN and not item[2].debug_bytes], usable


def library(rng, images):
    entries = [
        containers.fatbin_entry(
            data + bytes(rng.choice((0, SMALLEST_FOR_PREFIX, SMALLEST_FOR_PREFIX))),
            FATBIN_KINDS[kind],
            int(image.arch[3:]),
            rng.choice((None, "lz4", "zstd", "zstd")),
        )
        for kind, data, image in images
    ]
    packed = containers.fatbin(*entries)
    return rng.choice((packed, containers.zip_file({"lib/k.fatbin": packed})))


@pytest.mark.parametrize("first_seed", [0, 40])
def test_random_libraries(first_seed, pools, tmp_path, monkeypatch):
    answers, read = [], cubin_prefix.read
    monkeypatch.setattr(cubin_prefix, "read", lambda *given: answers.append(read(*given)) or answers[-1])
    for seed in range(first_seed, first_seed + 40):
        rng = random.Random(seed)
        images = [rng.choice(rng.choice(pools)) for _ in range(rng.randint(1, 4))]
        path = write(tmp_path / f"{seed}.bin", library(rng, images))
        _, _, chosen = rng.choice(images)
        name = rng.choice(sorted(levels(chosen)))
        narrowing = rng.choice(((), ("--arch", chosen.arch), ("--kernel", name)))
        place = rng.choice((name, f"{name}+0x10", f"{name}+0x100000"))
        for command in ((path, *rng.choice(AUDITS), *narrowing), ("where", path, place, *narrowing)):
            assert run(*command) == run(*command, "--no-shortcuts"), (seed, command)
    assert any(answers)
