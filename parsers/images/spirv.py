"""Reads SPIR-V. It stores no emission kind, so a function's level is inferred from its debug instructions."""

from collections.abc import Iterable, Iterator

from ..binary.cursor import text_of
from ..context import ReadContext
from ..errors import ReadError
from ..formats.spirv.debug_sets import DebugInstruction, DebugOpcode
from ..formats.spirv.module import SpirvFunction, SpirvModule
from ..formats.spirv.words import read_words
from ..model import Defect, EmbeddedText, Format, Image, Level, ParameterCounts, SeparateDebugFile, VariableCounts
from ..paths import absolute_folders
from ..provenance import KnownProducer, OptionsOrigin, RecordedOptions, Tool, ToolVersion, split_arguments
from . import openmp_locations
from .source_text import lines_past_the_end
from .spirv_debug_info import DebugInfo
from .spirv_strings import folders_in_strings, has_source_text, source_texts
from .summarize import distinct
from .variables import counts_of, names_of_gone, own_parameters_of
from .view import CompileUnit, DebugView, DefinedFunction, FileTest, LineTableRow, SourceFile

_GENERATORS = {
    6: KnownProducer.LLVM_SPIRV,
    7: KnownProducer.SPIRV_AS,
    8: KnownProducer.GLSLANG,
    13: KnownProducer.GLSLC,
    14: KnownProducer.DXC,
    17: KnownProducer.SPIRV_LINK,
    40: KnownProducer.SLANG,
}
_TOOLS = {
    KnownProducer.GLSLANG: Tool.GLSLANG,
    KnownProducer.GLSLC: Tool.GLSLANG,
    KnownProducer.DXC: Tool.DXC,
    KnownProducer.SLANG: Tool.SLANG,
}
_LLVM_BACKEND, _AMD_FLAVOUR = 43, 0xFFFF
_UNUSED_IDS = 4  # An empty module may reserve this many ids. clang 22 leaves 2.
_OPT_NONE = 0x10000  # This is the function control bit of SPV_EXT_optnone.
_PRODUCER_PREFIX = "Debug info producer: "


def view(data: memoryview, context: ReadContext) -> DebugView:
    """Return a view of a SPIR-V module."""
    module = SpirvModule(read_words(data))
    _check_complete(module, len(data))
    return _SpirvView(module, len(data))


class _SpirvView(DebugView):
    def __init__(self, module: SpirvModule, size: int) -> None:
        self._module, self._size = module, size
        self._info = DebugInfo(module)
        self._named = list(_named_bodies(module))
        self._bodies = {name: body for name, _, body in self._named}

    def facts(self) -> Image:
        module, info = self._module, self._info
        entry_points = info.of_kind(DebugOpcode.EntryPoint)
        facts = Image(
            Format.SPIRV,
            size=self._size,
            debug_bytes=4 * module.debug_words,
            optimized=_optimized(info, [body for _, kernel, body in self._named if kernel]),
            producers=distinct([*(module.string(e.operand(2)) for e in entry_points), *_producers(module)]),
            tool_versions=_tool_versions(module.generator),
            recorded=tuple(dict.fromkeys(_recorded(module, entry_points))),
            absolute_paths=absolute_folders((file.path for file in self.files()), folders_in_strings(module)),
            embedded_text=(EmbeddedText.SOURCE_TEXT,) if has_source_text(module) else (),
            companion=self._companion(),
            debug_sets=tuple(module.sets_in_use),
            has_debug_unit=bool(info.of_kind(DebugOpcode.CompilationUnit)),
        )
        strings = openmp_locations.strings_in_spirv(module.composites.values(), module.constants)
        return openmp_locations.with_folders(facts, strings)

    def functions(self) -> list[DefinedFunction]:
        info = self._info
        return [
            DefinedFunction(name, kernel, info.level(body), info.source(body)) for name, kernel, body in self._named
        ]

    def units(self) -> list[CompileUnit]:
        return self._info.units()

    def files(self) -> list[SourceFile]:
        sources = {source for body in self._module.bodies.values() for source, _ in body.lines}
        return list(map(SourceFile, sorted(set(map(self._info.file, sources)))))

    def rows(self, function: DefinedFunction) -> list[LineTableRow]:
        return sorted(
            LineTableRow(0, self._info.file(source), line) for source, line in self._bodies[function.name].lines
        )

    def last_lines(self, functions: Iterable[DefinedFunction], needs_line: FileTest) -> dict[SourceFile, int]:
        """Leave out the files whose text is embedded, since a shader debugger shows that text."""
        embedded = set(map(self._info.file, source_texts(self._module)))
        last_lines = super().last_lines(functions, needs_line)
        return {file: line for file, line in last_lines.items() if file.path not in embedded}

    def line_coverage(self, function: DefinedFunction) -> float:
        body = self._bodies[function.name]
        return body.instructions_with_line / max(1, body.instructions)

    def variables(self, function: DefinedFunction) -> VariableCounts | None:
        is_described = function.level is Level.FULL
        return counts_of(self._info.variables(self._bodies[function.name])) if is_described else None

    def own_parameters(self, function: DefinedFunction) -> ParameterCounts | None:
        is_described = function.level is Level.FULL
        return own_parameters_of(self._info.variables(self._bodies[function.name])) if is_described else None

    def gone_variables(self, function: DefinedFunction) -> tuple[str, ...]:
        return names_of_gone(self._info.variables(self._bodies[function.name]))

    def defects(self) -> Iterator[Defect]:
        from .spirv_defects import defects_of

        yield from defects_of(self._module)
        texts = {self._info.file(file): text for file, text in source_texts(self._module).items()}
        yield from lines_past_the_end((row for function in self.functions() for row in self.rows(function)), texts)

    def _companion(self) -> SeparateDebugFile | None:
        """Return the separate debug file, if the module has a build identifier in place of its debug info.

        llvm-spirv writes an identifier too, but beside the debug info.
        """
        info = self._info
        if not info.of_kind(DebugOpcode.BuildIdentifier) or info.of_kind(DebugOpcode.CompilationUnit):
            return None
        return SeparateDebugFile(
            next((self._module.string(path.operand(0)) for path in info.of_kind(DebugOpcode.StoragePath)), None)
        )


def _check_complete(module: SpirvModule, size: int) -> None:
    """Raise `ReadError` if the module is truncated. It has no length field, so only missing definitions show that."""
    if not module.has_memory_model:
        raise ReadError("expected OpMemoryModel", size, "SPIR-V")
    wanted = {function for function, _ in module.entry_points}
    wanted.update(callee for body in module.bodies.values() for callee in body.callees)
    wanted.update(module.linkage_names.keys() - module.initializers.keys())
    if missing := wanted - module.bodies.keys():
        raise ReadError(f"expected the function %{min(missing)}, which is referred to", size, "SPIR-V")
    if not module.has_types and module.id_bound - 1 - len(module.strings) - len(module.sets) > _UNUSED_IDS:
        raise ReadError(f"expected definitions for the ids below {module.id_bound:,}", size, "SPIR-V")


def _named_bodies(module: SpirvModule) -> Iterator[tuple[str, bool, SpirvFunction]]:
    """Yield each function's name, whether it is a kernel, and its body. A wrapper is replaced by its callee."""
    taken = set()
    for function, name in module.entry_points:
        body = module.bodies[function]
        taken.add(function)
        if body.instructions == 2 and len(body.callees) == 1 and not body.instructions_with_line:
            callee = module.bodies[body.callees[0]]
            if callee.is_defined and _name(module, callee) in (name, None):
                body = callee
                taken.add(body.id)
        yield name, True, body
    for body in module.bodies.values():
        if body.is_defined and body.id not in taken:
            yield _name(module, body) or f"%{body.id}", False, body


def _name(module: SpirvModule, body: SpirvFunction) -> str | None:
    return module.linkage_names.get(body.id) or module.names.get(body.id)


def _optimized(info: DebugInfo, kernels: list[SpirvFunction]) -> bool | None:
    if any(body.control & _OPT_NONE for body in kernels):
        return False
    return True if kernels and all(map(info.is_optimized, kernels)) else None


def _producers(module: SpirvModule) -> Iterator[str]:
    return (text.removeprefix(_PRODUCER_PREFIX) for text in module.processed if text.startswith(_PRODUCER_PREFIX))


def _tool_versions(generator: int) -> tuple[ToolVersion, ...]:
    tool, version = divmod(generator, 1 << 16)
    if tool == _LLVM_BACKEND:
        return (ToolVersion(KnownProducer.LLVM_SPIRV_BACKEND, str(version)),)
    if generator == _AMD_FLAVOUR:
        return (ToolVersion(KnownProducer.LLVM_SPIRV_BACKEND),)
    return (ToolVersion(_GENERATORS[tool]),) if tool in _GENERATORS else ()


def _recorded(module: SpirvModule, entry_points: list[DebugInstruction]) -> Iterator[RecordedOptions]:
    tool = next(
        (
            _TOOLS[tool_version.producer]
            for tool_version in _tool_versions(module.generator)
            if tool_version.producer in _TOOLS
        ),
        Tool.DRIVER,
    )
    for entry_point in entry_points:
        if options := module.string(entry_point.operand(3)).strip():
            yield RecordedOptions(tool, OptionsOrigin.SPIRV_ENTRY_POINT, split_arguments(options))
    for variable, name in (*module.names.items(), *module.linkage_names.items()):
        if name == OptionsOrigin.LLVM_CMDLINE:
            characters = module.composites.get(module.initializers.get(variable, 0), ())
            raw = bytes(module.constants.get(character, 0) & 0xFF for character in characters)
            yield RecordedOptions(Tool.CC1, OptionsOrigin.LLVM_CMDLINE, tuple(text_of(raw).strip("\0").split("\0")))
