"""Pairs LTO IR, which cannot be read, with the PTX or cubin of the same compile.

LTO IR is only ever a link input, so a readable image from the same compile shows its level.
"""

from collections.abc import Sequence

from ...parsers.model import Format, Level
from ...parsers.provenance import OptionsOrigin
from ...parsers.unpack.payload import Placement
from ..model.image import DeviceImage, ProxyImage, user_level
from ..toolchains import request_of

OPTIONS_OF_PRIVATE_IR = (OptionsOrigin.FATBIN_LTO_OPTIONS, OptionsOrigin.OPTIX_HEADER)


def recorded_request(image: DeviceImage) -> Level | None:
    """Return the level that LTO IR or OptiX IR was compiled for, or None if it does not record that."""
    own = [item for item in image.content.recorded if item.origin in OPTIONS_OF_PRIVATE_IR]
    if not own and image.format is not Format.OPTIX_IR:  # OptiX IR records nothing if no flag was given.
        return None
    return max((asked.level for item in own if (asked := request_of(item, image.arch))), default=Level.NONE)


def with_proxies(images: Sequence[DeviceImage], placements: Sequence[Placement | None]) -> Sequence[DeviceImage]:
    """Return the images of one host, with `proxy` set on LTO IR whose fatbin also has readable images.

    One compile writes one fatbin, so its images have the same placement.
    """
    if not any(map(_is_lto_input, images)):
        return images
    placed = list(zip(images, placements, strict=True))
    by_fatbin: dict[Placement | None, list[DeviceImage]] = {}
    for image, placement in placed:
        if placement and image.format in (Format.PTX, Format.CUBIN):
            by_fatbin.setdefault(placement, []).append(image)
    return [_with_proxy(image, by_fatbin[at]) if at in by_fatbin else image for image, at in placed]


def _is_lto_input(image: DeviceImage) -> bool:
    return image.format is Format.NVVM_LTO and not image.damage


def _with_proxy(image: DeviceImage, beside: Sequence[DeviceImage]) -> DeviceImage:
    """Set `proxy` if all the images beside the LTO IR were compiled for its level, and have that level."""
    if not (
        _is_lto_input(image) and any(item.origin is OptionsOrigin.FATBIN_LTO_OPTIONS for item in image.content.recorded)
    ):
        return image
    level = _recorded_level(image)
    agree = all(_recorded_level(other) is level and _has_level(other, level) for other in beside)
    return image._replace(proxy=ProxyImage(beside[0].id, level)) if agree else image


def _has_level(image: DeviceImage, level: Level) -> bool:
    """Return whether the user's functions reach exactly `level`.

    With `-Xptxas -suppress-debug-info` a cubin has less than was asked, and less than the IR.
    """
    return image.level is not Level.UNKNOWN and user_level(image.content) is level


def _recorded_level(image: DeviceImage) -> Level:
    """Return the level that the image's recorded options request.

    The fatbin's own flag says only that some debug info was wanted.
    """
    requests = {item.origin: asked for item in image.content.recorded if (asked := request_of(item, image.arch))}
    flagged = requests.pop(OptionsOrigin.FATBIN_FLAG, None)
    return max((asked.level for asked in requests.values()), default=flagged.level if flagged else Level.NONE)
