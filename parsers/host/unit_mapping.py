"""Defines the types that all host readers use to map images to compile units."""

from typing import NamedTuple

from ..model import HostUnit, Image
from ..unpack.payload import Placement

HostUnits = tuple[HostUnit, ...]


class HostedImage(NamedTuple):
    """A device image and its position in the host file."""

    image: Image
    placement: Placement
