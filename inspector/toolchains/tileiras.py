"""NVIDIA's back end for Tile IR, which nvcc and cuTile share."""

from ...parsers.images.cubin import ptxas_runs
from ...parsers.model import EmbeddedText, Format, Level
from ...parsers.provenance import RecordedOptions
from ..model.image import DeviceImage, RequestedLevel
from .fixes import no_flag_helps
from .options import highest_request

NO_VARIABLES = no_flag_helps("Tile IR cannot describe a variable; require line-tables, or exempt these kernels")

NOTES = {"below-required": "Tile IR cannot describe a variable, so tile kernels never reach `full`."}


def request(item: RecordedOptions, arch: str | None) -> RequestedLevel | None:
    return highest_request(item, {"--lineinfo": Level.LINE_DIRECTIVES, "--device-debug": Level.LINE_TABLES})


def has_made(image: DeviceImage) -> bool:
    """Or will make something of it."""
    content = image.content
    is_marked = EmbeddedText.TILE_IR_TEXT in content.embedded_text or "TileIR Compiler" in content.producers
    return is_marked or image.format is Format.TILE_IR


def may_have_made(image: DeviceImage) -> bool:
    """It gives ptxas an optimisation level and a target, and nothing else."""
    runs = ptxas_runs(image.content.recorded)
    return bool(runs) and all(run.arguments[::2] == ("-O", "-arch") for run in runs)
