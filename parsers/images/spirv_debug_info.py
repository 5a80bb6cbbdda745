"""Works out what the debug instructions of a SPIR-V module say about each function."""

import posixpath
from functools import cache

from ..formats.spirv.debug_sets import DATA_TYPES, FIRST_SET, NON_SEMANTIC, DebugInstruction, DebugOpcode
from ..formats.spirv.module import SpirvFunction, SpirvModule
from ..model import Level
from ..paths import main_source
from .variables import Variable
from .view import CompileUnit

_PARENT_OPERANDS: dict[int, int] = {
    DebugOpcode.LexicalBlock: 3,
    DebugOpcode.LexicalBlockDiscriminator: 2,
    DebugOpcode.TypeComposite: 5,
    DebugOpcode.TypeTemplate: 0,  # llvm-spirv refers to a template's function or class through this.
    DebugOpcode.Function: 5,
    DebugOpcode.LocalVariable: 5,
    DebugOpcode.GlobalVariable: 5,
}
_DEEPEST_SCOPE = 256
_FUNCTION_TYPE, _FUNCTION_FLAGS, _FLAG_IS_OPTIMIZED = 1, 7, 1 << 13


class DebugInfo:
    """An index of a module's debug instructions by function."""

    def __init__(self, module: SpirvModule) -> None:
        self._module = module
        self.file = cache(self._file)
        self.source = cache(self._source)  # Any number of entry points can share a body.
        self._function_of = {
            body.id: self._enclosing(body.debug_function, DebugOpcode.Function)
            for body in module.bodies.values()
            if body.debug_function
        }
        self._locals: dict[int, list[int]] = {}
        self._full_units: set[int] = set()
        for result, instruction in module.debug.items():
            if instruction.number == DebugOpcode.Function and not instruction.set_name.startswith(NON_SEMANTIC):
                self._function_of[instruction.operand(9)] = result
            elif instruction.number == DebugOpcode.FunctionDefinition:
                self._function_of[instruction.operand(1)] = self._enclosing(
                    instruction.operand(0), DebugOpcode.Function
                )
            elif instruction.number in (DebugOpcode.LocalVariable, DebugOpcode.GlobalVariable):
                self._full_units.add(self._enclosing(result, DebugOpcode.CompilationUnit))
                if instruction.number == DebugOpcode.LocalVariable:
                    self._locals.setdefault(self._enclosing(result, DebugOpcode.Function), []).append(result)
        self._full_units.discard(0)
        self._locals.pop(0, None)
        # A type names no unit, so it can count only for a module's only one.
        units = [result for result, unit in module.debug.items() if unit.number == DebugOpcode.CompilationUnit]
        if len(units) == 1 and any(instruction.number in DATA_TYPES for instruction in module.debug.values()):
            self._full_units.update(units)

    def of_kind(self, number: int) -> list[DebugInstruction]:
        """Return the debug instructions with this opcode."""
        return [instruction for instruction in self._module.debug.values() if instruction.number == number]

    def function(self, body: SpirvFunction) -> DebugInstruction | None:
        """Return the DebugFunction that describes this body, if any."""
        return self._module.debug.get(self._function_of.get(body.id, 0))

    def level(self, body: SpirvFunction) -> Level:
        """Return the function's debug level."""
        if not body.instructions_with_line:
            return Level.NONE
        if self.function(body) is None and not body.has_scope:
            return Level.LINE_DIRECTIVES
        if body.bindings or self._function_of.get(body.id) in self._locals or self._has_typed_signature(body):
            return Level.FULL
        # A function with nothing to describe has its unit's level. One with parameters must describe them,
        # because llvm-spirv 15 puts the functions of all units into the first.
        is_full = not body.parameters and self._unit(body) in self._full_units
        return Level.FULL if is_full else Level.LINE_TABLES

    def _source(self, body: SpirvFunction) -> str | None:
        if not body.instructions_with_line:
            return None
        own = main_source(sorted({self.file(source) for source, _ in body.lines}))
        unit = self._module.debug.get(self._unit(body))
        of_unit = unit and self._source_of_unit(unit)
        return main_source([own or "", of_unit or ""])

    def units(self) -> list[CompileUnit]:
        """Return the compile units. One is `full` if it has a variable, or is the only unit and there are types."""
        return [
            CompileUnit(Level.FULL if result in self._full_units else Level.LINE_TABLES, self._source_of_unit(unit))
            for result, unit in self._module.debug.items()
            if unit.number == DebugOpcode.CompilationUnit
        ]

    def _source_of_unit(self, unit: DebugInstruction) -> str:
        return self.file(unit.operand(0 if unit.set_name == FIRST_SET else 2))

    def variables(self, body: SpirvFunction) -> list[Variable]:
        """Return the function's parameters and locals, with whether each has a value anywhere."""
        module = self._module
        # For each variable and each of its members, whether it has a value anywhere.
        own = self._locals.get(self._function_of.get(body.id, 0), ())
        members: dict[int, dict[tuple[int, ...], bool]] = {variable: {} for variable in own}
        for variable, value, member in body.bindings:
            has_value = value not in module.undefined and value not in module.debug  # A debug id is DebugInfoNone.
            known = members.setdefault(variable, {})
            known[member] = has_value or known.get(member, False)
        return [
            Variable(
                module.string(described.operand(0)),
                is_parameter=bool(described.operand(6 if described.set_name == FIRST_SET else 7)),
                is_located=_is_located(known),
                is_inlined=variable not in own,
            )
            for variable, known in members.items()
            if (described := module.debug.get(variable)) and described.number == DebugOpcode.LocalVariable
        ]

    def is_optimized(self, body: SpirvFunction) -> bool:
        """Return whether the function's DebugFunction has FlagIsOptimized."""
        function = self.function(body)
        return function is not None and bool(self._module.number(function, _FUNCTION_FLAGS) & _FLAG_IS_OPTIMIZED)

    def _has_typed_signature(self, body: SpirvFunction) -> bool:
        debug, function = self._module.debug, self.function(body)
        signature = function and debug.get(function.operand(_FUNCTION_TYPE))
        if not signature or signature.number != DebugOpcode.TypeFunction:
            return False
        types = signature.operands if signature.set_name == FIRST_SET else signature.operands[1:]  # Skip the flags.
        return any(result in debug and debug[result].number in DATA_TYPES for result in types)

    def _unit(self, body: SpirvFunction) -> int:
        return self._enclosing(self._function_of.get(body.id, 0), DebugOpcode.CompilationUnit)

    def _enclosing(self, result: int, number: int) -> int:
        for _ in range(_DEEPEST_SCOPE):
            instruction = self._module.debug.get(result)
            if instruction and instruction.number == number:
                return result
            if not instruction or instruction.number not in _PARENT_OPERANDS:
                break
            result = instruction.operand(_PARENT_OPERANDS[instruction.number])
        return 0

    def _file(self, source: int) -> str:
        instruction = self._module.debug.get(source)
        if instruction and instruction.operand(0) not in self._module.debug:
            return self.file(instruction.operand(0))
        path = self._module.string(source)
        return posixpath.normpath(path) if path else ""


def _is_located(members: dict[tuple[int, ...], bool]) -> bool:
    """Return whether a variable has a value as a whole, or in every member that is named."""
    parts = [has_value for member, has_value in members.items() if member]
    return members.get((), False) or (bool(parts) and all(parts))
