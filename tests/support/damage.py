"""Seeded damage. Each function yields (what was done, the damaged bytes), the same on every run."""

import random


def truncations(data, count=None, seed=0):
    """Every proper prefix, or `count` of them: half near the two ends, where headers and tables are."""
    sizes = range(len(data))
    if count is not None and count < len(data):
        rng = random.Random(seed)
        sizes = sorted({_position(rng, len(data)) for _ in range(count)})
    for size in sizes:
        yield f"cut to {size} bytes", data[:size]


def flips(data, count, seed=0):
    """One to four bytes changed."""
    rng = random.Random(seed)
    for _ in range(count):
        damaged = bytearray(data)
        changes = {_position(rng, len(data)): rng.randrange(1, 256) for _ in range(rng.randint(1, 4))}
        for offset, mask in changes.items():
            damaged[offset] ^= mask
        yield f"bytes flipped (offset: mask) {changes}", bytes(damaged)


def extreme_fields(data, count, seed=0):
    """An aligned field set to what breaks a size, a count or an offset: nothing, too much, or its own position."""
    rng = random.Random(seed)
    for _ in range(count):
        width = rng.choice((2, 4, 8))
        offset = _position(rng, len(data)) // width * width
        yield _with_field(data, offset, width, rng.choice(_extremes(data, offset, width)))


def every_extreme_field(data, start=0, end=None, widths=(4, 8)):
    """As `extreme_fields`, for every field of a header."""
    for width in widths:
        for offset in range(start, (len(data) if end is None else end) - width + 1, min(width, 4)):
            for value in _extremes(data, offset, width):
                yield _with_field(data, offset, width, value)


def splices(data, count, seed=0):
    """A stretch copied over another, which makes entries repeat and overlap."""
    rng = random.Random(seed)
    for _ in range(count):
        source, target = (_position(rng, len(data)) // 4 * 4 for _ in range(2))
        piece = data[source : source + rng.choice((8, 16, 24, 40, 64, 256))]
        yield f"{len(piece)} bytes copied from {source} to {target}", patched(data, target, piece)


def mutations(data, count, seed=0):
    """Up to `count` of each kind of damage."""
    for damage in (truncations, flips, extreme_fields, splices):
        yield from damage(data, count, seed)


def patched(data, offset, replacement):
    """`data` with some bytes overwritten, and of the same length."""
    return (data[:offset] + replacement + data[offset + len(replacement) :])[: len(data)]


def _position(rng, size):
    near = rng.randrange(min(size, rng.choice((64, 1024))))
    return rng.choice((near, size - 1 - near, rng.randrange(size), rng.randrange(size)))


def _extremes(data, offset, width):
    top = 1 << 8 * width
    return [value % top for value in (0, 1, offset, len(data), top // 2 - 1, top // 2, top - 16, top - 1)]


def _with_field(data, offset, width, value):
    return f"{width} bytes at {offset} set to {value:#x}", patched(data, offset, value.to_bytes(width, "little"))
