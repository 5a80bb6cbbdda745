"""Reads a module's named metadata, and follows locations out to their scopes and callers."""

import posixpath
from collections.abc import Iterator
from typing import TypeVar

from ...errors import ReadError
from ...formats import llvm_ir as ir
from ...model import Level
from ...provenance import OptionsOrigin, RecordedOptions, Tool, split_arguments
from ..dwarf.compile_units import split_producer
from ..view import CompileUnit

_LEVELS = {
    ir.EmissionKind.NoDebug: Level.NONE,
    ir.EmissionKind.DebugDirectivesOnly: Level.LINE_DIRECTIVES,
    ir.EmissionKind.LineTablesOnly: Level.LINE_TABLES,
    ir.EmissionKind.FullDebug: Level.FULL,
}
_ENTRY_POINT_LISTS = ("dx.entryPoints", "air.kernel", "air.vertex", "air.fragment")
_DEEPEST = 1024  # This ends a walk through damaged metadata that forms a cycle.

_Kind = TypeVar("_Kind")


def node_as(kind: type[_Kind], nodes: ir.MetadataNodes, reference: ir.NodeReference) -> _Kind | None:
    """Return the referenced node if it is of this kind, or else None."""
    node = nodes.node(reference)
    return node if isinstance(node, kind) else None


def items(nodes: ir.MetadataNodes, reference: ir.NodeReference) -> list[ir.Node]:
    """Return the nodes in a metadata tuple, or an empty list if the node is no tuple."""
    found = node_as(ir.MDTuple, nodes, reference)
    return [nodes.node(item) for item in found.items] if found else []


def named_tuples(module: ir.IrModule, name: str) -> Iterator[list[ir.Node]]:
    """Yield the items of each distinct tuple that the named metadata lists."""
    return (items(module, reference) for reference in dict.fromkeys(module.named.get(name, ())))


def named_strings(module: ir.IrModule, name: str) -> Iterator[str]:
    """Yield the strings in the tuples that the named metadata lists."""
    return (item for listed in named_tuples(module, name) for item in listed if isinstance(item, str))


def command_lines(module: ir.IrModule) -> Iterator[RecordedOptions]:
    """Yield the command lines in `llvm.commandline`."""
    texts = named_strings(module, "llvm.commandline")
    return (RecordedOptions(Tool.DRIVER, OptionsOrigin.LLVM_COMMAND_LINE, split_arguments(text)) for text in texts)


def listed_kernels(module: ir.IrModule) -> set[str]:
    """Return the kernels that metadata marks instead of a calling convention: shaders, and NVPTX before LLVM 20."""
    entries = [listed for name in _ENTRY_POINT_LISTS for listed in named_tuples(module, name)]
    entries += (listed for listed in named_tuples(module, "nvvm.annotations") if "kernel" in listed[1::2])
    return {listed[0].name for listed in entries if listed and isinstance(listed[0], ir.FunctionOperand)}


def compile_units(module: ir.IrModule) -> dict[ir.NodeReference, CompileUnit]:
    """Return the units in `llvm.dbg.cu`, keyed by their nodes."""
    return {reference: compile_unit(module, reference) for reference in module.named.get("llvm.dbg.cu", ())}


def compile_unit(nodes: ir.MetadataNodes, reference: ir.NodeReference) -> CompileUnit:
    """Read a DICompileUnit. Raise `ReadError` if the node is something else."""
    unit = node_as(ir.DICompileUnit, nodes, reference)
    if unit is None:
        raise ReadError("expected a compile unit", part="LLVM metadata")
    file = node_as(ir.DIFile, nodes, unit.file)
    source, folder = (file.name, file.directory) if file else ("", "")
    producer, recorded = split_producer(unit.producer, unit.flags)
    return CompileUnit(
        level=_LEVELS[unit.emission_kind],
        source=source,
        folder=folder,
        producer=producer,
        recorded=recorded,
        optimized=unit.is_optimized,
    )


def path_of(file: ir.DIFile) -> str:
    """Return the file's name joined to its directory."""
    return posixpath.normpath(posixpath.join(file.directory, file.name))


def checksum_of(file: ir.DIFile) -> tuple[str, str] | None:
    """Return the file's checksum algorithm and digest in lower case, if it has a known one."""
    is_known = file.checksum and file.checksum_kind in ("MD5", "SHA1", "SHA256")
    return (file.checksum_kind.lower(), file.checksum.lower()) if is_known else None


def file_of(nodes: ir.MetadataNodes, scope: ir.NodeReference) -> ir.DIFile | None:
    """Return the file of a subprogram or lexical block."""
    node = nodes.node(scope)
    return node_as(ir.DIFile, nodes, node.file) if isinstance(node, ir.DISubprogram | ir.DILexicalBlock) else None


def subprogram_of(nodes: ir.MetadataNodes, scope: ir.NodeReference) -> ir.NodeReference | None:
    """Return the subprogram that encloses a scope, or None if the chain of scopes is broken."""
    for _ in range(_DEEPEST):
        node = nodes.node(scope)
        if not isinstance(node, ir.DILexicalBlock):
            return scope if isinstance(node, ir.DISubprogram) else None
        scope = node.scope
    return None


def outermost(nodes: ir.MetadataNodes, location: ir.DILocation) -> ir.DILocation | None:
    """Return the location at which the chain of inlined calls starts, or None if the chain is broken."""
    found: ir.DILocation | None = location
    for _ in range(_DEEPEST):
        if found is None or not found.inlined_at:
            return found
        found = node_as(ir.DILocation, nodes, found.inlined_at)
    return None
