"""What the ways of tying an image to a unit share."""

import re

from ..model import HostUnit, Image
from ..records import NamedTuple
from ..unpack.payload import Placement

Units = tuple[HostUnit, ...]

# nvcc compiles a generated file: tmpxft_<pid>_00000000-6_NAME[.compute_NN].cudafe1.cpp, or NAME... with --keep.
_NVCC_NAME = r"(?:.*[/\\])?(?:tmpxft_\w+?-\d+_)?(.+?)(?:\.compute_\w+)?\.cudafe1\.cpp"


class Hosted(NamedTuple):
    image: Image
    placement: Placement


def nvcc_stem(name: str) -> str | None:
    """The source's name without its ending, if nvcc generated this file from it."""
    found = re.fullmatch(_NVCC_NAME, name) if name.endswith(".cudafe1.cpp") else None
    return found[1] if found else None
