"""Windows executables, DLLs and objects. Their debug data is not read, so no image is tied to a unit."""

from collections.abc import Sequence

from ..context import ReadContext
from ..formats.coff import has_codeview, read_coff
from ..model import Host
from .unit_mapping import HostedImage, HostUnits


def read(data: memoryview, images: Sequence[HostedImage], context: ReadContext) -> tuple[Host, list[HostUnits]]:
    coff = read_coff(data)
    return Host(coff.description, coff.is_linked, has_codeview=has_codeview(data, coff)), [() for _ in images]
