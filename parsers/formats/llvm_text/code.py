"""Removes comments and strings from LLVM IR text, so that the remaining punctuation can be trusted."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator

from ...binary.cursor import Bytes, text_of
from ...errors import ReadError

NAME = rb'(?:[-\w$.\\]++|"\d++")'  # This is the part of a name after @, % or !.
_STRING_OR_COMMENT = re.compile(rb'"([^"]*+)("?)|;[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|\\)")
_PUNCTUATION = re.compile(rb"[(){}\[\],]")
_FOREIGN = re.compile(rb"[^\s!-~]")  # This finds bytes such as the no-break spaces in text copied from a web page.
_PAIRS = {ord("("): re.compile(rb"[()]"), ord("{"): re.compile(rb"[{}]")}


class StrippedText:
    """LLVM IR text without its comments, and with each string replaced by its number."""

    def __init__(self, data: Bytes) -> None:
        self._strings: list[bytes] = []
        self.text = _STRING_OR_COMMENT.sub(self._replace, data).removeprefix(BOM_UTF8).rstrip(b"\0")
        if found := _FOREIGN.search(self.text):
            raise self.error(
                f"expected ASCII outside strings and comments, found the byte {found[0][0]:#x}", found.start()
            )

    def _replace(self, found: re.Match[bytes]) -> bytes:
        line_ends = b"\n" * found[0].count(b"\n")  # Line ends are kept for the line numbers in messages.
        if found[1] is None:
            return b" " + line_ends
        if not found[2]:
            raise ReadError("expected the end of a string", found.start(), "LLVM IR")
        self._strings.append(found[1])
        return b'"%d"' % (len(self._strings) - 1) + line_ends

    def error(self, reason: str, offset: int) -> ReadError:
        """Return a `ReadError` that names the line at this offset."""
        line = self.text.count(b"\n", 0, offset) + 1
        return ReadError(reason, part=f"LLVM IR, line {line:,}")

    def string(self, token: bytes) -> str:
        """Return the text of a numbered string or a bare name, with its escapes decoded."""
        found = re.fullmatch(rb'"(\d+)"', token)
        raw = self._strings[int(found[1])] if found and int(found[1]) < len(self._strings) else token
        return text_of(_ESCAPE.sub(lambda escape: b"\\" if escape[1] == b"\\" else bytes([int(escape[1], 16)]), raw))

    def closing(self, start: int) -> int:
        """Return the offset after the bracket that closes the one at `start`."""
        opening, depth = self.text[start], 0
        for found in _PAIRS[opening].finditer(self.text, start):
            depth += 1 if found[0][0] == opening else -1
            if not depth:
                return found.end()
        raise self.error(f"expected the bracket that closes this {chr(opening)}", start)


def operands(text: bytes, start: int) -> Iterator[bytes]:
    """Yield the comma-separated items of the list whose opening bracket is at `start`."""
    depth, position = 0, start + 1
    for found in _PUNCTUATION.finditer(text, start):
        depth += (found[0] in b"({[") - (found[0] in b")}]")
        if not depth or (depth == 1 and found[0] == b","):
            if operand := text[position : found.start()].strip():
                yield operand
            position = found.end()
        if not depth:
            return
