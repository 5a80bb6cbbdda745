"""Microsoft's DXC: HLSL, for DXIL and SPIR-V."""

from ...parsers.model import Level
from ...parsers.provenance import Recorded
from ..model.image import Asked
from .options import highest_request


def request(item: Recorded, arch: str | None) -> Asked | None:
    return highest_request(item, dict.fromkeys(("-Zi", "/Zi"), Level.FULL))
