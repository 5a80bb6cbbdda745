"""The host side: what kind of file it is, what its units asked for, and which image belongs to which unit."""

from collections.abc import Sequence
from importlib import import_module

from ..context import ReadContext
from ..model import Host
from ..unpack.kinds import Kind
from .unit_mapping import HostedImage, HostUnits


def read_host(
    kind: Kind, data: memoryview, images: Sequence[HostedImage], context: ReadContext
) -> tuple[Host, list[HostUnits]]:
    """The host, and for each of its images the units that it certainly came from."""
    found: tuple[Host, list[HostUnits]] = import_module(f"{__name__}.{kind.row.host}").read(data, images, context)
    return found
