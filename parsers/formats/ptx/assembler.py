"""Turns the `.b8`, `.b16`, `.b32` and `.b64` lists of a section without comments into bytes."""

import re
from collections.abc import Callable

from ...errors import ReadError
from .module import number

_WIDE_OR_LABEL = re.compile(rb"\.b(16|32|64)\s++([^\s,]++(?:\s*+[,+-]\s*+[^\s,]++)*+)|:")
_TERM = re.compile(rb"([+-]?)\s*+([\w$.%]++)")
_DECIMAL_BYTES = {b"%d" % value: value & 0xFF for value in range(-128, 256)}


def assemble(block: bytes, labels: dict[bytes, int], elsewhere: Callable[[bytes], int], what: str) -> bytearray:
    """Return a section's bytes, and add its labels to `labels`. `elsewhere` gives the value of any other symbol."""
    data = bytearray()
    position = 0
    pending = []  # A length can be the difference of labels that come later.
    for found in _WIDE_OR_LABEL.finditer(block):
        words = _words(block[position : found.start()])
        position = found.end()
        if found[1] is None:
            if not words:
                raise ReadError("expected a label before the colon", found.start(), f"PTX {what}")
            data += _bytes_of(words[:-1])
            labels[words[-1]] = len(data)
            continue
        data += _bytes_of(words)
        size = int(found[1]) // 8
        for expression in found[2].split(b","):
            if expression.isdigit():
                data += _stored(number(expression), size)
            else:
                pending.append((len(data), size, expression))
                data += bytes(size)
    data += _bytes_of(_words(block[position:]))
    for offset, size, expression in pending:
        data[offset : offset + size] = _stored(_evaluate(expression, labels, elsewhere), size)
    return data


def symbols_in(block: bytes) -> list[bytes]:
    """Return the symbols that the section's values refer to."""
    expressions = b" ".join(dict.fromkeys(expression for _, expression in _WIDE_OR_LABEL.findall(block)))
    return [term for _, term in _TERM.findall(expressions) if not term[:1].isdigit()]


def _words(text: bytes) -> list[bytes]:
    return text.replace(b",", b" ").replace(b".b8", b" ").split()


def _stored(value: int, size: int) -> bytes:
    return (value % (1 << 8 * size)).to_bytes(size, "little")


def _bytes_of(words: list[bytes]) -> bytes:
    try:
        return bytes(map(_DECIMAL_BYTES.__getitem__, words))
    except KeyError:
        return bytes(number(word) & 0xFF for word in words)


def _evaluate(expression: bytes, labels: dict[bytes, int], elsewhere: Callable[[bytes], int]) -> int:
    total = 0
    for sign, term in _TERM.findall(expression):
        value = number(term) if term[:1].isdigit() else labels[term] if term in labels else elsewhere(term)
        total += -value if sign == b"-" else value
    return total
