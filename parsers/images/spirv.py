"""SPIR-V. It stores no emission kind, so each function's level comes from what describes it."""

import posixpath
from collections.abc import Iterator
from functools import cache

from ..binary.cursor import text_of
from ..context import Context
from ..errors import ReadError
from ..formats.spirv import module as debug
from ..formats.spirv.module import Body, DebugInstruction, Module
from ..formats.spirv.words import read_words
from ..model import Embedded, Format, Image, Level, Variables
from ..paths import absolute_folders, main_source
from ..provenance import Origin, Recorded, Stamp, Tool, Writer, split_arguments
from .summarize import distinct
from .view import CompileUnit, DebugView, Function, Row, SourceFile

_GENERATORS = {
    6: Writer.LLVM_SPIRV,
    7: Writer.SPIRV_AS,
    8: Writer.GLSLANG,
    13: Writer.GLSLC,
    14: Writer.DXC,
    17: Writer.SPIRV_LINK,
    40: Writer.SLANG,
}
_LLVM_BACKEND, _AMD_FLAVOUR, _GLSLANG = 43, 0xFFFF, (8, 13)
_PARENT_OPERANDS = {
    debug.DebugLexicalBlock: 3,
    debug.DebugDiscriminator: 2,
    debug.DebugTypeComposite: 5,
    debug.DebugTypeTemplate: 0,  # llvm-spirv refers to a template's function or class through this
    debug.DebugFunction: 5,
    debug.DebugLocalVariable: 5,
    debug.DebugGlobalVariable: 5,
}
_DEEPEST_SCOPE = 256
_UNUSED_IDS = 4  # of a module with nothing in it; clang 22 leaves 2
_FUNCTION_FLAGS, _FLAG_IS_OPTIMIZED = 7, 1 << 13
_OPT_NONE = 0x10000  # function control, SPV_EXT_optnone
_PRODUCER_PREFIX = "Debug info producer: "


def view(data: memoryview, context: Context) -> DebugView:
    module = Module(read_words(data))
    _check_complete(module, len(data))
    return _SpirvView(module, len(data))


class _SpirvView(DebugView):
    def __init__(self, module: Module, size: int) -> None:
        self._module, self._size = module, size
        self._info = _DebugInfo(module)
        self._named = list(_named_bodies(module))
        self._bodies = {name: body for name, _, body in self._named}

    def facts(self) -> Image:
        module, info = self._module, self._info
        entry_points = info.of_kind(debug.DebugEntryPoint)
        return Image(
            Format.SPIRV,
            size=self._size,
            debug_bytes=4 * module.debug_words,
            optimized=_optimized(info, [body for _, kernel, body in self._named if kernel]),
            producers=distinct([*(module.string(e.operand(2)) for e in entry_points), *_producers(module)]),
            stamps=_stamps(module.generator),
            recorded=tuple(dict.fromkeys(_recorded(module, entry_points))),
            absolute_paths=absolute_folders(file.path for file in self.files()),
            embedded_text=(Embedded.SOURCE_TEXT,) if module.has_source_text or info.has_source_text() else (),
            debug_sets=tuple(module.sets_in_use),
            has_debug_unit=bool(info.of_kind(debug.DebugCompilationUnit)),
        )

    def functions(self) -> list[Function]:
        info = self._info
        return [Function(name, kernel, info.level(body), info.source(body)) for name, kernel, body in self._named]

    def units(self) -> list[CompileUnit]:
        return self._info.units()

    def files(self) -> list[SourceFile]:
        sources = {source for body in self._module.bodies.values() for source, _ in body.lines}
        return list(map(SourceFile, sorted(set(map(self._info.file, sources)))))

    def rows(self, function: Function) -> list[Row]:
        return sorted(Row(0, self._info.file(source), line) for source, line in self._bodies[function.name].lines)

    def line_coverage(self, function: Function) -> float:
        body = self._bodies[function.name]
        return body.lined / max(1, body.instructions)

    def variables(self, function: Function) -> Variables | None:
        return self._info.variables(self._bodies[function.name])


def _check_complete(module: Module, size: int) -> None:
    """A module has no length field, so references to what is missing are the only sign of a cut."""
    if not module.has_memory_model:
        raise ReadError("expected OpMemoryModel", size, "SPIR-V")
    wanted = {function for function, _ in module.entry_points}
    wanted.update(callee for body in module.bodies.values() for callee in body.callees)
    wanted.update(module.linkage_names.keys() - module.initializers.keys())
    if missing := wanted - module.bodies.keys():
        raise ReadError(f"expected the function %{min(missing)}, which is referred to", size, "SPIR-V")
    if not module.has_types and module.id_bound - 1 - len(module.strings) - len(module.sets) > _UNUSED_IDS:
        raise ReadError(f"expected definitions for the ids below {module.id_bound:,}", size, "SPIR-V")


def _named_bodies(module: Module) -> Iterator[tuple[str, bool, Body]]:
    """Name, whether it is a kernel, and body. An entry wrapper gives way to the function that it calls."""
    taken = set()
    for function, name in module.entry_points:
        body = module.bodies[function]
        taken.add(function)
        if body.instructions == 2 and len(body.callees) == 1 and not body.lined:
            callee = module.bodies[body.callees[0]]
            if callee.is_defined and _name(module, callee) in (name, None):
                body = callee
                taken.add(body.id)
        yield name, True, body
    for body in module.bodies.values():
        if body.is_defined and body.id not in taken:
            yield _name(module, body) or f"%{body.id}", False, body


def _name(module: Module, body: Body) -> str | None:
    return module.linkage_names.get(body.id) or module.names.get(body.id)


class _DebugInfo:
    def __init__(self, module: Module) -> None:
        self._module = module
        self.file = cache(self._file)
        self.source = cache(self._source)  # any number of entry points can share a body
        self._function_of = {
            body.id: self._enclosing(body.debug_function, debug.DebugFunction)
            for body in module.bodies.values()
            if body.debug_function
        }
        self._locals: dict[int, list[int]] = {}
        self._units_with_variables: set[int] = set()
        for result, instruction in module.debug.items():
            if instruction.number == debug.DebugFunction and not instruction.set_name.startswith(debug.NON_SEMANTIC):
                self._function_of[instruction.operand(9)] = result
            elif instruction.number == debug.DebugFunctionDefinition:
                self._function_of[instruction.operand(1)] = self._enclosing(instruction.operand(0), debug.DebugFunction)
            elif instruction.number in (debug.DebugLocalVariable, debug.DebugGlobalVariable):
                self._units_with_variables.add(self._enclosing(result, debug.DebugCompilationUnit))
                if instruction.number == debug.DebugLocalVariable:
                    self._locals.setdefault(self._enclosing(result, debug.DebugFunction), []).append(result)
        self._units_with_variables.discard(0)
        self._locals.pop(0, None)

    def of_kind(self, number: int) -> list[DebugInstruction]:
        return [instruction for instruction in self._module.debug.values() if instruction.number == number]

    def function(self, body: Body) -> DebugInstruction | None:
        return self._module.debug.get(self._function_of.get(body.id, 0))

    def level(self, body: Body) -> Level:
        if not body.lined:
            return Level.NONE
        if self.function(body) is None and not body.has_scope:
            return Level.LINE_DIRECTIVES
        if body.variables or self._function_of.get(body.id) in self._locals:
            return Level.FULL
        # With nothing of its own to describe it is as full as its unit. One with parameters must describe them,
        # because llvm-spirv 15 puts the functions of all units into the first.
        is_full = not body.parameters and self._unit(body) in self._units_with_variables
        return Level.FULL if is_full else Level.LINE_TABLES

    def _source(self, body: Body) -> str | None:
        if not body.lined:
            return None
        own = main_source(sorted({self.file(source) for source, _ in body.lines}))
        unit = self._module.debug.get(self._unit(body))
        of_unit = unit and self._source_of_unit(unit)
        return main_source([own or "", of_unit or ""])

    def units(self) -> list[CompileUnit]:
        return [
            CompileUnit(
                Level.FULL if result in self._units_with_variables else Level.LINE_TABLES, self._source_of_unit(unit)
            )
            for result, unit in self._module.debug.items()
            if unit.number == debug.DebugCompilationUnit
        ]

    def _source_of_unit(self, unit: DebugInstruction) -> str:
        return self.file(unit.operand(0 if unit.set_name == debug.FIRST_SET else 2))

    def variables(self, body: Body) -> Variables | None:
        if self.level(body) is not Level.FULL:
            return None
        module = self._module
        # A value that is OpUndef or DebugInfoNone says that the variable is gone.
        located = {
            name for name, value in body.variables if value not in module.undefined and value not in module.debug
        }
        counts = [0, 0, 0, 0]
        for variable in {*self._locals.get(self._function_of.get(body.id, 0), ()), *(v for v, _ in body.variables)}:
            if instruction := module.debug.get(variable):
                column = 0 if instruction.operand(6 if instruction.set_name == debug.FIRST_SET else 7) else 2
                counts[column] += 1
                counts[column + 1] += variable in located
        return Variables(*counts)

    def is_optimized(self, body: Body) -> bool:
        function = self.function(body)
        return function is not None and bool(self._module.number(function, _FUNCTION_FLAGS) & _FLAG_IS_OPTIMIZED)

    def has_source_text(self) -> bool:
        texts = (
            source.operand(3 if source.set_name.endswith(".200") else 1) for source in self.of_kind(debug.DebugSource)
        )
        return any(debug.is_source_text(self._module.string(text)) for text in set(texts))

    def _unit(self, body: Body) -> int:
        return self._enclosing(self._function_of.get(body.id, 0), debug.DebugCompilationUnit)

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


def _optimized(info: _DebugInfo, kernels: list[Body]) -> bool | None:
    if any(body.control & _OPT_NONE for body in kernels):
        return False
    return True if kernels and all(map(info.is_optimized, kernels)) else None


def _producers(module: Module) -> Iterator[str]:
    return (text.removeprefix(_PRODUCER_PREFIX) for text in module.processed if text.startswith(_PRODUCER_PREFIX))


def _stamps(generator: int) -> tuple[Stamp, ...]:
    tool, version = divmod(generator, 1 << 16)
    if tool == _LLVM_BACKEND:
        return (Stamp(Writer.LLVM_SPIRV_BACKEND, str(version)),)
    if generator == _AMD_FLAVOUR:
        return (Stamp(Writer.LLVM_SPIRV_BACKEND),)
    return (Stamp(_GENERATORS[tool]),) if tool in _GENERATORS else ()


def _recorded(module: Module, entry_points: list[DebugInstruction]) -> Iterator[Recorded]:
    tool = Tool.GLSLANG if module.generator >> 16 in _GLSLANG else Tool.DRIVER
    for entry_point in entry_points:
        if options := module.string(entry_point.operand(3)).strip():
            yield Recorded(tool, Origin.SPIRV_ENTRY_POINT, split_arguments(options))
    for variable, name in (*module.names.items(), *module.linkage_names.items()):
        if name == Origin.LLVM_CMDLINE:
            characters = module.composites.get(module.initializers.get(variable, 0), ())
            raw = bytes(module.constants.get(character, 0) & 0xFF for character in characters)
            yield Recorded(Tool.CC1, Origin.LLVM_CMDLINE, tuple(text_of(raw).strip("\0").split("\0")))
