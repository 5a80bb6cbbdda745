"""Reads host files: their kind, the debug level of their compile units, and the unit that each image came from."""

from collections.abc import Sequence
from importlib import import_module

from ..context import ReadContext
from ..model import Host
from ..unpack.kinds import Kind
from .unit_mapping import HostedImage, HostUnits


def read_host(
    kind: Kind, data: memoryview, images: Sequence[HostedImage], context: ReadContext
) -> tuple[Host, list[HostUnits]]:
    """Return the host's description and, for each image, the compile units that it certainly came from."""
    found: tuple[Host, list[HostUnits]] = import_module(f"{__name__}.{kind.row.host}").read(data, images, context)
    return found
