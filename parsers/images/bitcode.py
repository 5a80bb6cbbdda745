"""Device bitcode. A function has the emission kind of the unit that its `!dbg` attachment leads to."""

from collections import Counter
from collections.abc import Iterator

from ..context import Context
from ..errors import Unsupported
from ..formats.bitcode import metadata as md
from ..formats.bitcode.metadata import operand
from ..formats.bitcode.module import Attributes, Module
from ..formats.bitcode.module import Function as Definition
from ..model import Embedded, Format, FunctionDetail, Image, Level
from ..paths import absolute_folders
from ..provenance import Origin, Recorded, Tool, split_arguments
from .bitcode_debug import CompileUnit, Described, compile_units, describe, describe_quickly
from .summarize import Function, distinct, summarize, with_lines


def read(data: memoryview, context: Context) -> Image:
    detail = context.detail
    module = Module(data, use_index=detail.may_shortcut)
    if module.has_siblings:
        raise Unsupported("the bitcode holds several modules, as llvm-cat and -fsplit-lto-unit write it")
    units = compile_units(module)
    is_quick = detail.may_shortcut and not detail.every_line
    described = {function.name: _describe(module, function, units, is_quick) for function in module.functions}
    annotated = set(_annotated_kernels(module))
    kernels = {f.name: f for f in module.functions if f.is_kernel or f.value in annotated}
    image = summarize(
        Format.BITCODE, (_function(name, name in kernels, found.unit) for name, found in described.items())
    )
    in_use = [unit for unit in units.values() if unit.level is not Level.NONE]
    processors = Counter(module.attributes.get(f.attributes, Attributes()).target_cpu for f in module.functions)
    gpus = [name for name, _ in processors.most_common() if name and name.startswith(("gfx", "sm_"))]
    image = image._replace(
        arch=context.label.arch or (gpus[0] if gpus else None),
        triple=module.triple,
        size=len(data),
        debug_bytes=module.metadata_bytes if in_use else 0,
        optimized=_optimized(module, list(kernels.values()), described),
        producers=distinct([*(unit.producer for unit in units.values()), *named_strings(module, "llvm.ident")])
        or distinct([module.writer]),
        recorded=tuple(dict.fromkeys([*filter(None, (unit.recorded for unit in in_use)), *command_lines(module)])),
        absolute_paths=absolute_folders((unit.source for unit in in_use), (unit.folder for unit in in_use)),
        embedded_text=(Embedded.SOURCE_TEXT,) if any(unit.has_source_text for unit in in_use) else (),
    )
    if detail.deep:
        image = image._replace(
            details={name: FunctionDetail(found.coverage, None) for name, found in described.items()}
        )
    return with_lines(image, {name: found.lines for name, found in described.items()}, detail)


def named_strings(module: Module, name: str) -> Iterator[str]:
    metadata = module.metadata
    return (metadata.string(operand(metadata.node(number + 1), 0)) for number in metadata.named.get(name, ()))


def command_lines(module: Module) -> Iterator[Recorded]:
    return (
        Recorded(Tool.DRIVER, Origin.LLVM_COMMAND_LINE, split_arguments(text))
        for text in named_strings(module, "llvm.commandline")
    )


def _describe(module: Module, function: Definition, units: dict[int, CompileUnit], is_quick: bool) -> Described:
    if not units:
        return Described(None)
    return (is_quick and describe_quickly(module, function, units)) or describe(module, function, units)


def _function(name: str, kernel: bool, unit: CompileUnit | None) -> Function:
    return Function(name, kernel, unit.level, unit.source) if unit else Function(name, kernel, Level.NONE)


def _annotated_kernels(module: Module) -> Iterator[int]:
    """Before LLVM 20 an NVPTX kernel is marked by a node {function, "kernel", 1}, not by a calling convention."""
    metadata = module.metadata
    for number in metadata.named.get("nvvm.annotations", ()):
        node = metadata.node(number + 1)
        function = metadata.node(operand(node, 0))
        if function.code == md.VALUE and any(metadata.string(key) == "kernel" for key in node.operands[1::2]):
            yield operand(function, 1)


def _optimized(module: Module, kernels: list[Definition], described: dict[str, Described]) -> bool | None:
    # optnone comes first: clang sets a unit's optimised flag for any LTO build, even at -O0.
    if any(module.attributes.get(kernel.attributes, Attributes()).optnone for kernel in kernels):
        return False
    flags = {unit.optimized if (unit := described[kernel.name].unit) else None for kernel in kernels}
    return False if False in flags else True if flags == {True} else None
