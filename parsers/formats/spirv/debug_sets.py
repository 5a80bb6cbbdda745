"""The debug instruction sets. They number their instructions alike."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

NON_SEMANTIC = "NonSemantic.Shader.DebugInfo."
FIRST_SET = "DebugInfo"
LITERAL_SETS = (FIRST_SET, "SPIRV.debug", "OpenCL.DebugInfo.100")
DATA_TYPES = frozenset({*range(2, 8), 9, 10, 108})  # not the type of a function, which line tables have too


class DebugOpcode(IntEnum):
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
    set_name: str
    number: int
    operands: Sequence[int]

    def operand(self, index: int) -> int:
        """0, which is no id, for an operand that is absent."""
        return self.operands[index] if index < len(self.operands) else 0
