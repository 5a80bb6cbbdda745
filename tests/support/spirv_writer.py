"""Builds SPIR-V modules. Numbers are those of the core grammar and the debug sets' grammars."""

import struct

OpName, OpString, OpLine, OpExtInstImport, OpExtInst, OpMemoryModel, OpEntryPoint = 5, 7, 8, 11, 12, 14, 15
OpCapability, OpTypeVoid, OpConstant, OpFunction, OpFunctionParameter, OpFunctionEnd = 17, 19, 43, 54, 55, 56
OpFunctionCall, OpVariable, OpStore, OpDecorate, OpLabel, OpReturn, OpNoLine = 57, 59, 62, 71, 248, 253, 317
DebugCompilationUnit, DebugTypeComposite, DebugTypeTemplate, DebugGlobalVariable, DebugFunction = 1, 10, 14, 18, 20
DebugLexicalBlock, DebugScope, DebugLocalVariable, DebugSource = 21, 23, 26, 35
DebugFunctionDefinition, DebugLine, DebugNoLine = 101, 103, 104
OpUndef, OpSourceContinued, OpSource, OpModuleProcessed, OpPoisonKHR = 1, 2, 3, 330, 5158
DebugTypeBasic, DebugTypeFunction, DebugInlinedAt, DebugValue = 2, 8, 25, 29
DebugBuildIdentifier, DebugStoragePath = 105, 106
LINKAGE_ATTRIBUTES = 41
# The ids that `module` defines.
VOID, SET, FILE, SEVEN = 1, 2, 3, 4


def op(opcode, *operands):
    words = []
    for operand in operands:
        if isinstance(operand, str):
            text = operand.encode() + bytes(4 - len(operand.encode()) % 4)
            words += struct.unpack(f"<{len(text) // 4}I", text)
        else:
            words.append(operand)
    return [(len(words) + 1) << 16 | opcode, *words]


def debug(result, number, *operands):
    return op(OpExtInst, VOID, result, SET, number, *operands)


def function(result, *body, last=OpReturn):
    start = op(OpFunction, VOID, result, 0, 0) + op(OpLabel, result + 500)
    return [*start, *(word for instruction in body for word in instruction), *op(last), *op(OpFunctionEnd)]


def module(*parts, exports=(), entry_points=(), debug_set="OpenCL.DebugInfo.100", version=(1, 4)):
    """`exports` and `entry_points` lead from ids to names."""
    words = [0x07230203, version[0] << 16 | version[1] << 8, 0, 1000, 0]
    words += op(OpCapability, 5) + op(OpExtInstImport, SET, debug_set) + op(OpMemoryModel, 2, 2)
    for result, name in dict(entry_points).items():
        words += op(OpEntryPoint, 6, result, name)
    words += op(OpString, FILE, "/src/a.cl")
    for result, name in dict(exports).items():
        words += op(OpDecorate, result, LINKAGE_ATTRIBUTES, name, 0)
    words += op(OpTypeVoid, VOID) + op(OpConstant, VOID, SEVEN, 7)
    words += (word for part in parts for word in part)
    return struct.pack(f"<{len(words)}I", *words)
