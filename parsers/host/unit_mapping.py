"""What the ways of tying an image to a unit share."""

from typing import NamedTuple

from ..model import HostUnit, Image
from ..unpack.payload import Placement

Units = tuple[HostUnit, ...]


class Hosted(NamedTuple):
    image: Image
    placement: Placement
