"""Defines SPIR-V's debug instruction sets, which all number their instructions alike."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

NON_SEMANTIC = "NonSemantic.Shader.DebugInfo."
FIRST_SET = "DebugInfo"
LITERAL_SETS = (FIRST_SET, "SPIRV.debug", "OpenCL.DebugInfo.100")
DATA_TYPES = frozenset({*range(2, 8), 9, 10, 108})  # This leaves out function types, which line tables have too.


class DebugOpcode(IntEnum):
    """The number of a debug instruction, named as in the specification without the `Debug` prefix."""

    InfoNone = 0
    CompilationUnit = 1
    TypeFunction = 8
    TypeComposite = 10
    TypeTemplate = 14
    GlobalVariable = 18
    Function = 20
    LexicalBlock = 21
    LexicalBlockDiscriminator = 22
    Scope = 23
    NoScope = 24
    InlinedAt = 25
    LocalVariable = 26
    Declare = 28
    Value = 29
    Source = 35
    FunctionDefinition = 101
    SourceContinued = 102
    Line = 103
    NoLine = 104
    BuildIdentifier = 105
    StoragePath = 106
    EntryPoint = 107


class DebugInstruction(NamedTuple):
    """An OpExtInst of one of the debug instruction sets."""

    set_name: str
    number: int
    operands: Sequence[int]

    def operand(self, index: int) -> int:
        """Return the operand at `index`, or 0 if it is absent. No id is 0."""
        return self.operands[index] if index < len(self.operands) else 0
