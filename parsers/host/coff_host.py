"""Describes Windows executables, DLLs and objects. Their debug data is not read, so no image is mapped to a unit."""

from collections.abc import Sequence

from ..context import ReadContext
from ..formats.coff import has_codeview, read_coff
from ..model import Host
from .unit_mapping import HostedImage, HostUnits


def read(data: memoryview, images: Sequence[HostedImage], context: ReadContext) -> tuple[Host, list[HostUnits]]:
    """Describe the COFF file, and return no compile unit for any of its images."""
    coff = read_coff(data)
    return Host(coff.description, coff.is_linked, has_codeview=has_codeview(data, coff)), [() for _ in images]
