"""Collects the debug info of a SPIR-V module in one pass.

It does not validate, because real modules have forward references and operands that differ from the grammar.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...errors import ReadError, Unsupported
from . import words as op
from .debug_sets import FIRST_SET, LITERAL_SETS, NON_SEMANTIC, DebugInstruction, DebugOpcode
from .words import read_string

_LINKAGE_ATTRIBUTES = 41
_NOT_CODE = frozenset({op.OpLabel, op.OpFunctionParameter, op.OpVariable, op.OpPhi})
_UNDEFINED = frozenset({op.OpUndef, op.OpPoisonKHR})
_DEBUG_TEXT = frozenset({op.OpString, op.OpSourceContinued, op.OpLine, op.OpNoLine})


class VariableBinding(NamedTuple):
    """A DebugDeclare or a DebugValue."""

    variable: int
    value: int
    member: tuple[int, ...]  # These are the ids of the member's indexes. There are none for the whole variable.


class SpirvFunction:
    """The instruction counts, lines, callees and variable bindings of one function."""

    def __init__(self, result: int, control: int) -> None:
        self.id = result
        self.control = control
        self.is_defined = False
        self.parameters = self.instructions = self.instructions_with_line = 0
        self.lines: set[tuple[int, int]] = set()  # Each is the id of an OpString or a DebugSource, and a line.
        self.callees: list[int] = []
        self.has_scope = False
        self.debug_function = 0
        self.bindings: list[VariableBinding] = []


class SpirvModule:
    """The names, constants, functions and debug instructions of a module, mostly keyed by result id."""

    def __init__(self, words: Sequence[int]) -> None:
        self.words = words
        self.generator, self.id_bound = words[2], words[3]
        self.sets: dict[int, str] = {}
        self.strings: dict[int, Sequence[int]] = {}
        self._texts: dict[int, str] = {}
        self.names: dict[int, str] = {}
        self.linkage_names: dict[int, str] = {}
        self.entry_points: list[tuple[int, str]] = []
        self.constants: dict[int, int] = {}
        self.composites: dict[int, Sequence[int]] = {}
        # Every global variable has an entry, which is 0 if it has no initializer.
        self.initializers: dict[int, int] = {}
        self.undefined: set[int] = set()
        self.debug: dict[int, DebugInstruction] = {}
        self.sets_in_use: dict[str, None] = {}
        self.processed: list[str] = []
        self.bodies: dict[int, SpirvFunction] = {}
        self.source_texts: list[tuple[int, str]] = []  # Each is the file id and the text of an OpSource.
        # These are the strings that other instruction sets use, such as the format of a printf.
        self.printed: set[int] = set()
        self.has_memory_model = self.has_types = False
        self.debug_words = 0
        self._read(words)

    def string(self, string_id: int) -> str:
        """Return the text of the OpString with this id, or an empty string."""
        if string_id not in self._texts:
            self._texts[string_id] = read_string(self.strings.get(string_id, ()))
        return self._texts[string_id]

    def number(self, instruction: DebugInstruction, index: int) -> int:
        """Return an integer operand, which is the id of a constant in the non-semantic sets and a literal in the
        others.
        """
        value = instruction.operand(index)
        return self.constants.get(value, 0) if instruction.set_name.startswith(NON_SEMANTIC) else value

    def _read(self, words: Sequence[int]) -> None:
        body: SpirvFunction | None = None
        line: tuple[int, int] | None = None
        at, end = op.HEADER_WORDS, len(words)
        try:
            while at < end:
                opcode, size = words[at] & 0xFFFF, words[at] >> 16
                if not size or at + size > end:
                    raise ReadError(f"expected 1 to {end - at:,} words, found {size:,}", 4 * at, "SPIR-V instruction")
                if opcode in _DEBUG_TEXT:
                    self.debug_words += size
                if opcode == op.OpLine:
                    line = (words[at + 1], words[at + 2]) if words[at + 2] else None
                elif opcode == op.OpNoLine:
                    line = None
                elif opcode in (op.OpExtInst, op.OpExtInstWithForwardRefs) and words[at + 3] in self.sets:
                    self.debug_words += size
                    line = self._debug_instruction(words[at + 2 : at + size], body, line)
                elif opcode in _UNDEFINED:
                    self.undefined.add(words[at + 2])
                elif opcode == op.OpFunction:
                    if body is not None or words[at + 2] in self.bodies:
                        raise ReadError("expected one function at a time, each with its own id", 4 * at, "SPIR-V")
                    body = self.bodies[words[at + 2]] = SpirvFunction(words[at + 2], words[at + 3])
                elif body is None:
                    self._global_instruction(opcode, words[at + 1 : at + size])
                elif opcode == op.OpFunctionEnd:
                    body = line = None
                elif opcode in _NOT_CODE:
                    body.is_defined |= opcode == op.OpLabel
                    body.parameters += opcode == op.OpFunctionParameter
                else:
                    body.instructions += 1
                    if line:
                        body.instructions_with_line += 1
                        body.lines.add(line)
                    if opcode == op.OpFunctionCall:
                        body.callees.append(words[at + 3])
                    elif opcode == op.OpExtInst:
                        self.printed.update(words[at + 5 : at + min(size, 6)])
                    elif opcode in op.TERMINATORS:  # Otherwise the last line would leak into a function that has none.
                        line = None
                at += size
        except IndexError:
            raise ReadError("expected more operands", 4 * at, "SPIR-V instruction") from None
        if body is not None:
            raise ReadError("expected OpFunctionEnd", 4 * end, "SPIR-V")

    def _debug_instruction(
        self, words: Sequence[int], body: SpirvFunction | None, line: tuple[int, int] | None
    ) -> tuple[int, int] | None:
        """Record one debug instruction, and return the line that is in force after it."""
        instruction = DebugInstruction(self.sets[words[1]], words[2], words[3:])
        if instruction.set_name not in self.sets_in_use:
            if instruction.set_name not in LITERAL_SETS and not instruction.set_name.startswith(NON_SEMANTIC):
                raise Unsupported(f"the debug instruction set {instruction.set_name} is not a known one")
            self.sets_in_use[instruction.set_name] = None
        number = instruction.number
        if number == DebugOpcode.Line:
            first = self.number(instruction, 1)
            return (instruction.operand(0), first) if first else None
        if number == DebugOpcode.NoLine:
            return None
        if body and number == DebugOpcode.Scope:
            body.has_scope = True
        elif body and number in (DebugOpcode.Declare, DebugOpcode.Value):
            body.bindings.append(VariableBinding(instruction.operand(0), instruction.operand(1), tuple(words[6:])))
        elif body and number == DebugOpcode.FunctionDefinition:
            body.debug_function = instruction.operand(0)
        else:
            self.debug[words[0]] = instruction
        return line

    def _global_instruction(self, opcode: int, operands: Sequence[int]) -> None:
        if opcode == op.OpString:
            self.strings[operands[0]] = operands[1:]
        elif opcode == op.OpName:
            self.names[operands[0]] = read_string(operands[1:])
        elif opcode == op.OpConstant:
            self.constants[operands[1]] = operands[2]
        elif opcode == op.OpDecorate and operands[1] == _LINKAGE_ATTRIBUTES:
            self.linkage_names[operands[0]] = read_string(operands[2:])
        elif opcode == op.OpConstantComposite:
            self.composites[operands[1]] = operands[2:]
        elif opcode in (op.OpVariable, op.OpUntypedVariableKHR):
            self.initializers[operands[1]] = operands[3] if opcode == op.OpVariable and len(operands) > 3 else 0
        elif opcode == op.OpExtInst:
            self.printed.update(operands[4:])
        elif opcode == op.OpEntryPoint:
            self.entry_points.append((operands[1], read_string(operands[2:])))
        elif opcode == op.OpExtInstImport:
            name = read_string(operands[1:])
            if name in LITERAL_SETS or FIRST_SET in name:
                self.sets[operands[0]] = name
        elif opcode == op.OpModuleProcessed:
            self.processed.append(read_string(operands))
        elif opcode == op.OpSource and len(operands) > 3:
            self.debug_words += len(operands) + 1
            self.source_texts.append((operands[2], read_string(operands[3:])))
        elif opcode == op.OpSourceContinued:
            self.source_texts.append((self.source_texts[-1][0] if self.source_texts else 0, read_string(operands)))
        elif opcode == op.OpMemoryModel:
            self.has_memory_model = True
        elif opcode in op.TYPES:
            self.has_types = True
