"""The faults for which LLVM drops a whole module's debug info when it loads it, as front ends most often make them."""

from collections.abc import Iterator

from ...formats import llvm_ir as ir
from ...model import Defect, DefectKind
from .metadata import named_tuples, node_as, outermost, subprogram_of


def defects_of(module: ir.Module) -> Iterator[Defect]:
    units = set(module.named.get("llvm.dbg.cu", ()))
    owners: dict[ir.Reference, str] = {}
    is_described = bool(units)
    for index, function in enumerate(module.functions):
        body = module.body(index)
        subprogram = node_as(ir.Subprogram, body, body.subprogram)
        if subprogram is None:
            continue
        is_described = True
        if subprogram.unit not in units:
            yield _dangling(f"the subprogram of {function.name} has no unit that llvm.dbg.cu lists")
        # A number stands for the same node in every function only if the module itself holds that node.
        if module.node(body.subprogram) and owners.setdefault(body.subprogram, function.name) != function.name:
            yield _misplaced(f"{owners[body.subprogram]} and {function.name} share one subprogram")
        if defect := next(_in_body(body, function.name), None):
            yield defect
    if is_described and not any("Debug Info Version" in flag for flag in named_tuples(module, "llvm.module.flags")):
        yield _dangling(
            'the module flag "Debug Info Version" is missing, so LLVM drops the debug info when it loads it'
        )


def _in_body(body: ir.Body, name: str) -> Iterator[Defect]:
    for location in filter(None, dict.fromkeys(body.locations())):
        first = outermost(body, location)
        if first is None:
            yield Defect(DefectKind.INLINE_CONTEXT, f"line {location.line} of {name} is inlined at no location")
        elif not subprogram_of(body, location.scope):
            yield _dangling(f"line {location.line} of {name} has a scope that leads to no subprogram")
        elif subprogram_of(body, first.scope) != body.subprogram:
            yield _misplaced(f"line {location.line} of {name} has the scope of another function")
    for reference, at, _ in body.bindings():
        variable = node_as(ir.LocalVariable, body, reference)
        if variable is None or at is None:
            yield _dangling(f"a debug record of {name} lacks its {'location' if variable else 'variable'}")
        elif subprogram_of(body, variable.scope) != subprogram_of(body, at.scope):
            yield _misplaced(f"a variable of {name} at line {at.line} belongs to another function than its location")


def _dangling(seen: str) -> Defect:
    return Defect(DefectKind.DANGLING_REFERENCE, seen)


def _misplaced(seen: str) -> Defect:
    return Defect(DefectKind.MISPLACED_INSTRUCTION, seen)
