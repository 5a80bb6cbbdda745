"""Reads a host `-flto` object, which is one compile unit whose metadata gives the requested debug level."""

from collections.abc import Sequence

from ..context import ReadContext
from ..formats.bitcode.module import BitcodeModule
from ..images.llvm.metadata import command_lines, compile_units, named_strings
from ..model import Host, HostUnit, Level
from ..provenance import KnownProducer
from .nvcc_names import nvcc_stem, source_for
from .unit_mapping import HostedImage, HostUnits

_GENERATED = ".module"  # The generated offload.wrapper.module registers the images of a link.


def read(data: memoryview, images: Sequence[HostedImage], context: ReadContext) -> tuple[Host, list[HostUnits]]:
    """Describe the module, and map each image that it registers to its only compile unit."""
    module = BitcodeModule(data)
    description = f"LLVM bitcode {module.triple.partition('-')[0].replace('_', '-')} object"
    if not images:
        return Host(description), []
    producers = tuple(dict.fromkeys(named_strings(module, "llvm.ident")))
    compiled = list(compile_units(module).values())
    units: HostUnits = ()
    if len(compiled) <= 1 and module.source_name and not module.source_name.endswith(_GENERATED):
        unit = compiled[0] if compiled else None
        stem = nvcc_stem(module.source_name)
        recorded = (unit and unit.recorded) or next(command_lines(module), None)
        source = source_for(stem) if stem else module.source_name
        units = (
            HostUnit(
                source=source,
                level=unit.level if unit else Level.NONE,
                producer=unit and unit.producer,
                recorded=recorded,
                generated_by=KnownProducer.NVCC if stem else None,
            ),
        )
    host = Host(description, has_debug_info=bool(compiled), producers=producers)
    return host, [units if image.placement.registered else () for image in images]
