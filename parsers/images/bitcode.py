"""Device bitcode. A function has the emission kind of the unit that its `!dbg` attachment leads to."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property

from ..context import Context
from ..errors import Unsupported
from ..formats.bitcode import metadata as md
from ..formats.bitcode.metadata import operand
from ..formats.bitcode.module import Attributes, Module
from ..model import Embedded, Format, Image, Level
from ..paths import absolute_folders
from ..provenance import Origin, Recorded, Tool, split_arguments
from .bitcode_debug import CompileUnit as Unit
from .bitcode_debug import Described, compile_units, describe, describe_quickly
from .summarize import distinct
from .view import CompileUnit, DebugView, Function, Row, SourceFile


def view(data: memoryview, context: Context) -> DebugView:
    module = Module(data, use_index=context.detail.may_shortcut)
    if module.has_siblings:
        raise Unsupported("the bitcode holds several modules, as llvm-cat and -fsplit-lto-unit write it")
    return _BitcodeView(module, context)


class _BitcodeView(DebugView):
    def __init__(self, module: Module, context: Context) -> None:
        self._module, self._context = module, context
        self._units = compile_units(module)
        self._in_use = [unit for unit in self._units.values() if unit.level is not Level.NONE]
        self._definitions = {function.name: function for function in module.functions}
        annotated = set(_annotated_kernels(module))
        self._kernels = {f.name: f for f in module.functions if f.is_kernel or f.value in annotated}
        self._decoded = cache(self._decode)

    def facts(self) -> Image:
        module, in_use = self._module, self._in_use
        processors = Counter(module.attributes.get(f.attributes, Attributes()).target_cpu for f in module.functions)
        gpus = [name for name, _ in processors.most_common() if name and name.startswith(("gfx", "sm_"))]
        producers = [*(unit.producer for unit in self._units.values()), *named_strings(module, "llvm.ident")]
        return Image(
            Format.BITCODE,
            arch=self._context.label.arch or (gpus[0] if gpus else None),
            triple=module.triple,
            size=len(module.data),
            debug_bytes=module.metadata_bytes if in_use else 0,
            optimized=self._optimized(),
            producers=distinct(producers) or distinct([module.writer]),
            recorded=tuple(dict.fromkeys([*filter(None, (unit.recorded for unit in in_use)), *command_lines(module)])),
            absolute_paths=absolute_folders((unit.source for unit in in_use), (unit.folder for unit in in_use)),
            embedded_text=(Embedded.SOURCE_TEXT,) if any(unit.has_source_text for unit in in_use) else (),
        )

    def functions(self) -> list[Function]:
        return [
            Function(name, name in self._kernels, *((unit.level, unit.source) if unit else (Level.NONE, None)))
            for name, unit in self._unit_of.items()
        ]

    def units(self) -> list[CompileUnit]:
        return [CompileUnit(u.level, u.source, u.folder, u.producer, u.recorded, u.optimized) for u in self._in_use]

    def files(self) -> list[SourceFile]:
        paths = {path for name in self._definitions for path, _ in self._decoded(name).lines}
        return list(map(SourceFile, sorted(paths)))

    def rows(self, function: Function) -> list[Row]:
        return [Row(0, path, line) for path, line in sorted(self._decoded(function.name).lines)]

    def line_coverage(self, function: Function) -> float:
        return self._decoded(function.name).coverage

    @cached_property
    def _unit_of(self) -> dict[str, Unit | None]:
        return {name: (self._skimmed(name) or self._decoded(name)).unit for name in self._definitions}

    def _skimmed(self, name: str) -> Described | None:
        may_skim = self._units and self._context.detail.may_shortcut
        return describe_quickly(self._module, self._definitions[name], self._units) if may_skim else None

    def _decode(self, name: str) -> Described:
        return describe(self._module, self._definitions[name], self._units) if self._units else Described(None)

    def _optimized(self) -> bool | None:
        # optnone comes first: clang sets a unit's optimised flag for any LTO build, even at -O0.
        attributes = self._module.attributes
        if any(attributes.get(kernel.attributes, Attributes()).optnone for kernel in self._kernels.values()):
            return False
        flags = {unit.optimized if (unit := self._unit_of[name]) else None for name in self._kernels}
        return False if False in flags else True if flags == {True} else None


def named_strings(module: Module, name: str) -> Iterator[str]:
    metadata = module.metadata
    return (metadata.string(operand(metadata.node(number + 1), 0)) for number in metadata.named.get(name, ()))


def command_lines(module: Module) -> Iterator[Recorded]:
    return (
        Recorded(Tool.DRIVER, Origin.LLVM_COMMAND_LINE, split_arguments(text))
        for text in named_strings(module, "llvm.commandline")
    )


def _annotated_kernels(module: Module) -> Iterator[int]:
    """Before LLVM 20 an NVPTX kernel is marked by a node {function, "kernel", 1}, not by a calling convention."""
    metadata = module.metadata
    for number in metadata.named.get("nvvm.annotations", ()):
        node = metadata.node(number + 1)
        function = metadata.node(operand(node, 0))
        if function.code == md.VALUE and any(metadata.string(key) == "kernel" for key in node.operands[1::2]):
            yield operand(function, 1)
