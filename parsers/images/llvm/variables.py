"""Finds which of a function's variables still have a value. Each inlined copy counts toward the caller."""

from ...formats import llvm_ir as ir
from ..variables import Variable
from .metadata import node_as


def variables_of(body: ir.IrBody) -> list[Variable]:
    """Return the variables that the function retains or that its debug records name."""
    subprogram = node_as(ir.DISubprogram, body, body.subprogram)
    retained = subprogram and node_as(ir.MDTuple, body, subprogram.retained_nodes)
    copies: dict[tuple[ir.NodeReference, ir.NodeReference | None], bool] = {
        (variable, None): False for variable in (retained.items if retained else ())
    }
    for variable, location, has_value in body.bindings():
        copy = variable, (location and location.inlined_at) or None
        copies[copy] = has_value or copies.get(copy, False)
    return [
        Variable(found.name, is_parameter=bool(found.argument), is_located=has_value, is_inlined=call is not None)
        for (variable, call), has_value in copies.items()
        if (found := node_as(ir.DILocalVariable, body, variable))
    ]
