"""Parses metadata nodes in LLVM IR text. A reference is the operand as written, either `!12` or a whole inline node."""

import re

from ...errors import Unsupported
from .. import llvm_ir as ir
from .code import NAME, StrippedText, operands

NODE_START = re.compile(rb"(?:distinct\s*+)?!(DI\w++|GenericDINode)?\s*+([({])")
_SYMBOL = re.compile(rb"@(%s)" % NAME)
_LONGEST_NUMBER = 20


def read_node(code: StrippedText, text: bytes) -> ir.Node:
    """Parse one metadata node or operand. Return None for a kind that is not needed."""
    if text.startswith(b'!"'):
        return code.string(text[1:])
    start = NODE_START.match(text)
    if not start:
        symbol = _SYMBOL.search(text)
        return ir.FunctionOperand(function_name(code, symbol[1])) if symbol else None
    items = operands(text, start.start(2))
    if start[1] is None:
        return ir.MDTuple([b"" if item == b"null" else item for item in items])
    pairs = (item.partition(b":") for item in items)
    return _specialized(start[1], _Fields(code, {key.strip().decode("latin-1"): v.strip() for key, _, v in pairs}))


def function_name(code: StrippedText, token: bytes) -> str:
    """Return the name that a token after `@` stands for. An unnamed function keeps the form `@3`."""
    return f"@{token.decode()}" if token.isdigit() else ir.symbol_name(code.string(token))


class _Fields:
    def __init__(self, code: StrippedText, fields: dict[str, bytes]) -> None:
        self._code = code
        self._fields = fields

    def text(self, key: str) -> str:
        return self._code.string(self._fields.get(key, b""))

    def number(self, key: str) -> int:
        digits = self._fields.get(key, b"")
        return int(digits) if digits.isdigit() and len(digits) <= _LONGEST_NUMBER else 0

    def node(self, key: str) -> bytes:
        return b"" if self._fields.get(key) == b"null" else self._fields.get(key, b"")


def _specialized(kind: bytes, fields: _Fields) -> ir.Node:
    text, number, node = fields.text, fields.number, fields.node
    match kind:
        case b"DILocation":
            return ir.DILocation(number("line"), number("column"), node("scope"), node("inlinedAt"))
        case b"DILexicalBlock" | b"DILexicalBlockFile":
            return ir.DILexicalBlock(node("scope"), node("file"))
        case b"DILocalVariable":
            return ir.DILocalVariable(text("name"), node("scope"), number("arg"))
        case b"DISubprogram":
            retained = node("retainedNodes") or node("variables")
            return ir.DISubprogram(
                name=text("name"),
                linkage_name=text("linkageName"),
                file=node("file"),
                line=number("line"),
                unit=node("unit"),
                retained_nodes=retained,
            )
        case b"DIFile":
            checksum_kind = text("checksumkind").removeprefix("CSK_")
            return ir.DIFile(
                name=text("filename"),
                directory=text("directory"),
                checksum_kind=checksum_kind,
                checksum=text("checksum"),
                source=text("source"),
            )
        case b"DICompileUnit":
            if node("subprograms"):
                raise Unsupported("the text has debug metadata from before LLVM 3.9; its bitcode can be read")
            return ir.DICompileUnit(
                file=node("file"),
                producer=text("producer"),
                is_optimized=text("isOptimized") == "true",
                flags=text("flags"),
                emission_kind=_kind(fields),
                data_lists=(node("enums"), node("retainedTypes"), node("globals")),
            )
    return None


def _kind(fields: _Fields) -> ir.EmissionKind:
    spelled = fields.text("emissionKind") or "NoDebug"
    for kind in ir.EmissionKind:
        if spelled in (kind.name, str(kind.value)):
            return kind
    raise Unsupported(f"the emission kind {spelled} is not a known one")
