"""Turns the literals of a source file back into bytes: lists of integers, and runs of string literals."""

import re

_INTEGER = rb"-?+(?:0[xX][0-9A-Fa-f]{1,16}+|\d{1,20}+)"
_COMMENT = rb"/\*[^*]{0,256}+\*/|//[^\n]{0,256}+\n"
_NUMBER = _INTEGER + rb"(?:[uUlL]{1,3}+|_?[ui]\d{1,2}+)?+(?![\w.])"
# nvcc writes a fatbin as lines of `.quad` inside a string.
_NEXT_DIRECTIVE = rb'(?:\\n"\s*+")?+\s*+\.(?:byte|short|word|long|quad)\s++'
_COMMA = rb",(?:\s++|\\\r?\n|\(\w++\)|%s){0,16}+" % _COMMENT
_MANY_NUMBERS = rb"%s(?:(?:\s*+%s|%s)%s){14,}+" % (_NUMBER, _COMMA, _NEXT_DIRECTIVE, _NUMBER)
# A list is searched for by its first comma or directive, since `re` finds a fixed character much faster than a digit.
FROM_FIRST_COMMA = _COMMA + _MANY_NUMBERS
FROM_DIRECTIVE = rb"\.(?:byte|short|word|long|quad)\s++" + _MANY_NUMBERS
FIRST_NUMBER = rb"%s\s*+\Z" % _NUMBER

_STRING = rb""""((?:[^"\\\n]++|\\\r\n|\\[\s\S])*+)"|'((?:[^'\\\n]++|\\\r\n|\\[\s\S])*+)\'"""
_JOINT = rb"(?:[\s+b]++|\\\r?\n|\.(?:ascii|asciz|string)\b)*+"
STRINGS = rb"(?:%s)(?:%s(?:%s))*+" % (_STRING, _JOINT, _STRING)
_ESCAPE = re.compile(rb"\\(?:x([0-9A-Fa-f]{1,2})|u00([0-9A-Fa-f]{2})|([0-3]?[0-7]{1,2})|(\r\n|[\s\S]))")
_LETTERS = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}
_LETTERS |= {b"\n": b"", b"\r\n": b""}
_LLVM_ESCAPES = {b"%02X" % byte: bytes([byte]) for byte in range(256)} | {b"\\": b"\\"}


def bytes_of_numbers(text: memoryview) -> bytes:
    """Return the bytes that a list of integer literals stands for."""
    words = re.findall(rb"%s|(?<!\w)(%s)" % (_COMMENT, _INTEGER), text)
    return packed([int(word, 16 if b"x" in word.lower() else 10) for word in words if word])


def packed(numbers: list[int]) -> bytes:
    """Return the numbers in little-endian order, at the smallest of the usual widths that holds them all."""
    largest = max(max(numbers, default=0), -2 * min(numbers, default=0) - 1)
    width = next((width for width in (1, 2, 4) if largest < 256**width), 8)
    modulus = 256**width
    if width == 1:
        return bytes([number % modulus for number in numbers])
    return b"".join([(number % modulus).to_bytes(width, "little") for number in numbers])


def bytes_of_strings(text: memoryview) -> bytes:
    """Return the content of adjacent literals. The assembler's `.string` and `.asciz` add a zero."""
    literals = re.findall(rb"(\.(?:asciz|string)\s++)?(?:%s)" % _STRING, text)
    return b"".join(_ESCAPE.sub(_escaped, double or single) + bytes(bool(ended)) for ended, double, single in literals)


def bytes_of_llvm_string(text: memoryview) -> bytes:
    """Return the content of a `c"..."` constant of LLVM IR, in which an escape is two hexadecimal digits."""
    return re.sub(rb"\\([0-9A-Fa-f]{2}|\\)", lambda found: _LLVM_ESCAPES[found[1].upper()], text)


def _escaped(escape: re.Match[bytes]) -> bytes:
    hexadecimal, code_point, octal, letter = escape.groups()
    if letter:
        return _LETTERS.get(letter, letter)
    return bytes([int(octal, 8) if octal else int(hexadecimal or code_point, 16)])
