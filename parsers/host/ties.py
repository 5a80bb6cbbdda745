"""What the ways of tying an image to a unit share."""

from ..model import HostUnit, Image
from ..records import NamedTuple
from ..unpack.payload import Placement

Units = tuple[HostUnit, ...]


class Hosted(NamedTuple):
    image: Image
    placement: Placement
