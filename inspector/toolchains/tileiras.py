"""NVIDIA's back end for Tile IR, which nvcc and cuTile share."""

from ...parsers.model import Level
from ...parsers.provenance import Recorded
from ..model.image import Asked
from .options import highest_request


def request(item: Recorded, arch: str | None) -> Asked | None:
    """Tile IR has no way to describe a variable, so nothing asks for more than line tables."""
    return highest_request(item, {"--lineinfo": Level.LINE_DIRECTIVES, "--device-debug": Level.LINE_TABLES})
