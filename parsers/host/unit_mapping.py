"""What the ways of tying an image to a unit share."""

from typing import NamedTuple

from ..model import HostUnit, Image
from ..unpack.payload import Placement

HostUnits = tuple[HostUnit, ...]


class HostedImage(NamedTuple):
    image: Image
    placement: Placement
