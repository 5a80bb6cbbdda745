"""Tells device bitcode from host bitcode."""

from .. import triples
from .layout import triple_of


def is_for_a_device(data: memoryview) -> bool:
    """Return whether the module's triple names a GPU, or without a triple, whether it has kernels."""
    if triple := triple_of(data):
        return triples.is_device(triple)
    from .module import BitcodeModule

    module = BitcodeModule(data)  # A test case often leaves its triple to the command line.
    return any(function.is_kernel for function in module.functions) or "nvvm.annotations" in module.named
