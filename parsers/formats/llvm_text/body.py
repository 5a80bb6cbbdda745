"""Reads the locations and debug records of a function in LLVM IR text."""

import re
from collections.abc import Iterator
from functools import cached_property

from .. import llvm_ir as ir
from .code import NAME, operands
from .nodes import NODE_START

# An instruction can take several lines. One starts where a line names a result, or has an opcode that gives none.
_INSTRUCTION = re.compile(
    rb"(?<=[\r\n{])[ \t]*+(?:%s:[ \t]*+)?(?=%%%s\s*+=|#dbg_|(?:(?:must|no)?tail|call|callbr|invoke|ret|br|switch"
    rb"|indirectbr|resume|unreachable|store|fence|atomicrmw|cmpxchg|cleanupret|catchret)\b)" % (NAME, NAME)
)
_DBG = re.compile(rb"!dbg\s*+")
_NUMBERED = re.compile(rb"!\d++")
_DEBUG_ONLY = re.compile(rb"(?:#dbg_|(?:\w++\s++){1,4}@llvm\.dbg\.)(\w++)\s*+\(")
_NO_VALUE = re.compile(rb"\b(?:undef|poison)\s*+(?:[,)]|$)|^!\{\s*+\}$")


def attachment(text: bytes) -> bytes:
    """Return the metadata reference after `!dbg`, or empty bytes if there is none."""
    found = _DBG.search(text)
    if not found:
        return b""
    if numbered := _NUMBERED.match(text, found.end()):
        return numbered[0]
    return text[found.end() :] if NODE_START.match(text, found.end()) else b""


class TextBody:
    """An `IrBody` that is read from text."""

    def __init__(self, nodes: ir.MetadataNodes, subprogram: bytes, text: bytes) -> None:
        self.node = nodes.node
        self.subprogram = subprogram
        self._text = text

    def locations(self) -> Iterator[ir.DILocation | None]:
        return (self._location(attachment(text)) for text in self._instructions if not _DEBUG_ONLY.match(text))

    def bindings(self) -> Iterator[ir.DebugRecord]:
        for text in self._instructions:
            found = _DEBUG_ONLY.match(text)
            if not found:
                continue
            items = [item.removeprefix(b"metadata").strip() for item in operands(text, found.end() - 1)]
            if len(items) < 3:  # This is a label, which binds no variable.
                continue
            is_record = text.startswith(b"#")
            variable = items[2 if len(items) == 4 and not is_record else 1]  # Before LLVM 6, an offset came first.
            values = [items[0], *items[4:5]]  # An assignment has an address too.
            location = self._location(items[-1] if is_record else attachment(text))
            yield ir.DebugRecord(variable, location, not all(map(_NO_VALUE.search, values)))

    @cached_property
    def _instructions(self) -> list[bytes]:
        return _INSTRUCTION.split(self._text)[1:]

    def _location(self, reference: bytes) -> ir.DILocation | None:
        node = self.node(reference)
        return node if isinstance(node, ir.DILocation) else None
