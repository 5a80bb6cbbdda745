"""Finds SPIR-V debug instructions that refer to nothing, or are where they may not be.

Real modules break the grammar in ways that no debugger minds, so only what maps code to its source is checked.
"""

from collections.abc import Iterator

from ..formats.spirv import words as op
from ..formats.spirv.debug_sets import DebugInstruction, DebugOpcode
from ..formats.spirv.module import SpirvModule
from ..model import Defect, DefectKind

_OF_CODE = frozenset(
    {
        DebugOpcode.Scope,
        DebugOpcode.NoScope,
        DebugOpcode.Declare,
        DebugOpcode.Value,
        DebugOpcode.Line,
        DebugOpcode.NoLine,
        DebugOpcode.FunctionDefinition,
    }
)
# The operands that name another debug instruction: index, role, and its kind if only one will do.
_REFERENCES: dict[int, tuple[tuple[int, str, DebugOpcode | None], ...]] = {
    DebugOpcode.Line: ((0, "source", DebugOpcode.Source),),
    DebugOpcode.Scope: ((0, "scope", None), (1, "call", DebugOpcode.InlinedAt)),
    DebugOpcode.InlinedAt: ((1, "scope", None), (2, "call", DebugOpcode.InlinedAt)),
    DebugOpcode.Declare: ((0, "variable", DebugOpcode.LocalVariable),),
    DebugOpcode.Value: ((0, "variable", DebugOpcode.LocalVariable),),
    DebugOpcode.FunctionDefinition: ((0, "function", DebugOpcode.Function),),
    DebugOpcode.Function: ((1, "type", None), (2, "source", None), (5, "parent", None)),
    DebugOpcode.LexicalBlock: ((0, "source", None), (3, "parent", None)),
    DebugOpcode.LocalVariable: ((1, "type", None), (2, "source", None), (5, "parent", None)),
    DebugOpcode.GlobalVariable: ((1, "type", None), (2, "source", None), (5, "parent", None)),
}
# The first operand of these instructions is a name.
_NAMED = frozenset({DebugOpcode.Source, DebugOpcode.Function, DebugOpcode.LocalVariable, DebugOpcode.GlobalVariable})


def defects_of(module: SpirvModule) -> Iterator[Defect]:
    """Yield the misplaced debug instructions and the dangling references of a module."""
    function = blocks = 0
    for opcode, operands in op.instructions(module.words):
        if opcode == op.OpFunction:
            function, blocks = operands[1], 0
        elif opcode == op.OpFunctionEnd:
            function = 0
        elif opcode == op.OpLabel:
            blocks += 1
        elif opcode == op.OpLine and operands and operands[0] not in module.strings:
            yield Defect(DefectKind.DANGLING_REFERENCE, f"the file of an OpLine, %{operands[0]}, is no string")
        elif opcode in (op.OpExtInst, op.OpExtInstWithForwardRefs) and len(operands) > 3 and operands[2] in module.sets:
            instruction = DebugInstruction(module.sets[operands[2]], operands[3], operands[4:])
            if fault := _wrong_place(instruction, function, blocks):
                yield Defect(DefectKind.MISPLACED_INSTRUCTION, f"{_name(instruction)} %{operands[1]} {fault}")
            yield from _dangling(module, instruction, operands[1])


def _wrong_place(instruction: DebugInstruction, function: int, blocks: int) -> str | None:
    if instruction.number not in _OF_CODE:
        return "is inside a function" if function else None
    if not function:
        return "is outside any function"
    if instruction.number == DebugOpcode.FunctionDefinition:
        if instruction.operand(1) != function:
            return "is not in the function that it defines"
        if blocks > 1:
            return "is not in its function's entry block"
    return None


def _dangling(module: SpirvModule, instruction: DebugInstruction, result: int) -> Iterator[Defect]:
    name = instruction.operand(0)
    if instruction.number in _NAMED and name not in module.strings and name not in module.debug:
        yield Defect(DefectKind.DANGLING_REFERENCE, f"the name of {_name(instruction)} %{result} is no string")
    has_column = instruction.number == DebugOpcode.InlinedAt and instruction.set_name.endswith(".200")
    for index, role, kind in _REFERENCES.get(instruction.number, ()):
        target = instruction.operand(index + has_column)
        # The first set names a source by its string, and llvm-spirv does so in a DebugLine too.
        if not target or (role == "source" and target in module.strings):
            continue
        found = module.debug.get(target)
        if found is None or (kind and found.number not in (kind, DebugOpcode.InfoNone)):
            wanted = f"Debug{kind.name}" if kind else "debug instruction"
            seen = f"the {role} of {_name(instruction)} %{result} is %{target}, which is no {wanted}"
            yield Defect(DefectKind.INLINE_CONTEXT if role == "call" else DefectKind.DANGLING_REFERENCE, seen)


def _name(instruction: DebugInstruction) -> str:
    return next((f"Debug{known.name}" for known in DebugOpcode if known == instruction.number), "the debug instruction")
