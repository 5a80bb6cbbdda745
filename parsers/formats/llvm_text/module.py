"""Reads the functions, attribute groups and metadata of a module in LLVM IR text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...binary.cursor import Bytes
from .. import llvm_ir as ir
from .body import TextBody, attachment
from .code import NAME, StrippedText, operands
from .nodes import NODE_START, function_name, read_node

KERNEL_CONVENTION = rb"\b(?:(?:ptx|spir|amdgpu)_kernel|cc\s*+(?:71|76|91))\b"
_TOP_LEVEL = re.compile(
    rb"(?P<node>![-\w$.\\]++)\s*+=\s*+|(?<![-\w$.@%!])(?:(?P<define>define)\b"
    rb'|attributes\s*+(?P<group>#\d++)\s*+=\s*+(?=\{)|target\s++triple\s*+=\s*+(?P<triple>"\d++"))'
)
_NAME_AND_PARAMETERS = re.compile(rb"[^@]{0,4096}+@(%s)\s*+(?=\()" % NAME)
_BODY = re.compile(rb"(?<!!)\{")
_STRING_CONSTANT = re.compile(rb'\bc("\d++")')
_STRING_ATTRIBUTE = re.compile(rb'("\d++")\s*+=\s*+("\d++")')


class _Definition(NamedTuple):
    name: str
    before_name: bytes
    after_parameters: bytes
    body: slice


class TextModule:
    """An `IrModule` that is read from text."""

    def __init__(self, data: Bytes) -> None:
        self.data, self._code = data, StrippedText(data)
        self._definitions: list[_Definition] = []
        self._groups: dict[bytes, bytes] = {}
        self._numbered: dict[bytes, bytes] = {}
        self._nodes: dict[bytes, ir.Node] = {}
        self.triple = ""
        self.producer: str | None = None
        self.named: dict[str, list[bytes]] = {}
        self.metadata_bytes = 0
        self._read()
        self._check_complete()
        self.functions = [self._function(definition) for definition in self._definitions]

    def node(self, reference: ir.NodeReference) -> ir.Node:
        assert isinstance(reference, bytes)
        if reference not in self._nodes:
            self._nodes[reference] = read_node(self._code, self._numbered.get(reference, reference))
        return self._nodes[reference]

    def body(self, index: int) -> ir.IrBody:
        definition = self._definitions[index]
        return TextBody(self, attachment(definition.after_parameters), self._code.text[definition.body])

    def strings(self) -> Iterator[str]:
        return (self._code.string(token).rstrip("\0") for token in _STRING_CONSTANT.findall(self._code.text))

    def _read(self) -> None:
        code, position = self._code, 0
        while found := _TOP_LEVEL.search(code.text, position):
            position = found.end()
            if found["node"]:
                position = self._read_node(found["node"], position)
            elif found["define"]:
                position = self._read_definition(position)
            elif found["group"]:
                position = code.closing(position)
                self._groups[found["group"]] = code.text[found.end() : position]
            else:
                self.triple = code.string(found["triple"])

    def _read_node(self, name: bytes, start: int) -> int:
        code = self._code
        found = NODE_START.match(code.text, start)
        if not found:
            raise code.error(f"expected a node after {name.decode()} =", start)
        end = code.closing(found.start(2))
        text = code.text[start:end]
        if name[1:].isdigit():
            self._numbered[name] = text
        else:
            self.named.setdefault(code.string(name[1:]), []).extend(operands(text, found.start(2) - start))
        self.metadata_bytes += len(text)
        return end

    def _read_definition(self, start: int) -> int:
        code = self._code
        header = _NAME_AND_PARAMETERS.match(code.text, start)
        parameters_end = code.closing(header.end()) if header else start
        opening = _BODY.search(code.text, parameters_end)
        if not header or not opening:
            raise code.error("expected a name and a body after define", start)
        end = code.closing(opening.start())
        name, attributes = function_name(code, header[1]), code.text[parameters_end : opening.start()]
        self._definitions.append(_Definition(name, header[0], attributes, slice(opening.start(), end)))
        return end

    def _check_complete(self) -> None:
        """Raise a `ReadError` if a referenced node is undefined. Metadata comes last, so this detects truncation."""
        text = self._code.text
        if missing := set(re.findall(rb"!\d++", text)) - self._numbered.keys():
            first = next(found for found in re.finditer(rb"!\d++", text) if found[0] in missing)
            raise self._code.error(f"expected a definition of {first[0].decode()}", first.start())

    def _function(self, definition: _Definition) -> ir.IrFunction:
        own = definition.after_parameters
        attributes = b" ".join([own, *(self._groups.get(group, b"") for group in set(re.findall(rb"#\d++", own)))])
        values = {self._code.string(key): value for key, value in _STRING_ATTRIBUTE.findall(attributes)}
        return ir.IrFunction(
            definition.name,
            is_kernel=re.search(KERNEL_CONVENTION, definition.before_name) is not None,
            target_cpu=self._code.string(values.get("target-cpu", b"")) or None,
            optnone=re.search(rb"\boptnone\b", attributes) is not None,
        )
