"""Finds the faults that front ends most often make, and for which LLVM drops a module's debug info on loading."""

from collections.abc import Iterator, Mapping

from ...formats import llvm_ir as ir
from ...model import Defect, DefectKind
from ...sentences import SymbolName, sentence
from .metadata import named_tuples, node_as, outermost, subprogram_of


def module_defects(module: ir.IrModule, subprograms: Mapping[str, ir.NodeReference]) -> Iterator[Defect]:
    """Yield the defects of the module as a whole. `subprograms` maps function names to their `!dbg` nodes."""
    owners: dict[ir.NodeReference, str] = {}
    for name, subprogram in subprograms.items():
        # A number stands for the same node in every function only if the module itself holds that node.
        if module.node(subprogram) and owners.setdefault(subprogram, name) != name:
            yield _misplaced(
                sentence("{} and {} share one subprogram", SymbolName(owners[subprogram]), SymbolName(name))
            )
    is_described = subprograms or module.named.get("llvm.dbg.cu")
    if is_described and not any("Debug Info Version" in flag for flag in named_tuples(module, "llvm.module.flags")):
        yield _dangling('the module flag "Debug Info Version" is missing, so LLVM drops the debug info on loading')


def first_defect(module: ir.IrModule, body: ir.IrBody, name: str) -> Defect | None:
    """Return the first defect in the debug info of one function, if any."""
    if not body.subprogram:
        return None
    subprogram = node_as(ir.DISubprogram, body, body.subprogram)
    if subprogram is None or subprogram.unit not in module.named.get("llvm.dbg.cu", ()):
        return _dangling(sentence("the !dbg of {} leads to no unit that llvm.dbg.cu lists", SymbolName(name)))
    return next(_in_body(body, name), None)


def _in_body(body: ir.IrBody, name: str) -> Iterator[Defect]:
    for location in filter(None, dict.fromkeys(body.locations())):
        first = outermost(body, location)
        if first is None:
            yield Defect(
                DefectKind.INLINE_CONTEXT,
                sentence("line {} of {} is inlined at no location", location.line, SymbolName(name)),
            )
        elif not subprogram_of(body, location.scope):
            yield _dangling(
                sentence("line {} of {} has a scope that leads to no subprogram", location.line, SymbolName(name))
            )
        elif subprogram_of(body, first.scope) != body.subprogram:
            yield _misplaced(
                sentence("line {} of {} has the scope of another function", location.line, SymbolName(name))
            )
    for reference, at, _ in body.bindings():
        variable = node_as(ir.DILocalVariable, body, reference)
        if variable is None or at is None:
            yield _dangling(
                sentence("a debug record of {} lacks its {}", SymbolName(name), "location" if variable else "variable")
            )
        elif subprogram_of(body, variable.scope) != subprogram_of(body, at.scope):
            yield _misplaced(
                sentence(
                    "a variable of {} at line {} belongs to another function than its location",
                    SymbolName(name),
                    at.line,
                )
            )


def _dangling(seen: str) -> Defect:
    return Defect(DefectKind.DANGLING_REFERENCE, seen)


def _misplaced(seen: str) -> Defect:
    return Defect(DefectKind.MISPLACED_INSTRUCTION, seen)
