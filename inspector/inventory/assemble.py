"""Joins what was read about an image, its container entry and its host into one `DeviceImage`."""

from collections.abc import Sequence
from itertools import groupby

from ...parsers.model import Image, Level
from ...parsers.read import Found
from ...parsers.unpack.payload import NO_LABEL, Label
from ..evidence import asked
from ..model.examination import Examination
from ..model.image import DeviceImage, Role, user_level
from ..toolchains import compiler_of
from .own_sources import with_host_units, with_link_inputs
from .roles import with_roles

_UNEXAMINED = Examination()


def describe(found: Sequence[Found], file_path: str, file_number: int) -> list[DeviceImage]:
    images: list[DeviceImage] = []
    for _, run in groupby(found, key=lambda item: item.payload.members):
        together = list(run)
        numbered = enumerate(together, len(images) + 1)
        described = [_image(item, f"{file_number}.{n}", file_path) for n, item in numbered]
        images += with_link_inputs(with_roles(described, together))
    return images


def location_of(file_path: str, members: Sequence[str], place: str) -> str:
    """`.nv_fatbin[0]`, or inside an archive `pkg.whl!lib/x.so:.nv_fatbin[0]`."""
    if not members:
        return place
    return "!".join((file_path, *members)) + (":" if place[:1] not in "[" else "") + place


def _image(found: Found, image_id: str, file_path: str) -> DeviceImage:
    payload, label = found.payload, found.payload.label or NO_LABEL
    content = _with_label(found, label)
    image = DeviceImage(
        image_id,
        location_of(file_path, payload.members, payload.location),
        payload.members,
        payload.location,
        Role.CODE,
        content,
        label.model,
        None,
        asked.infer(content.recorded, found.units, content.arch, user_level(content)),
        found.host,
        found.units,
        examination=found.answer if isinstance(found.answer, Examination) else _UNEXAMINED,
    )
    return image._replace(compiler=compiler_of(image))


def _with_label(found: Found, label: Label) -> Image:
    image = found.image
    recorded = image.recorded + label.recorded
    optimized = image.optimized
    if optimized is None and image.level is not Level.UNKNOWN:
        by_host = (unit.recorded for unit in found.units if unit.recorded and not unit.generated_by)
        optimized = asked.recorded_optimization((*recorded, *by_host), image.arch)
    elif not (label.recorded or label.triple or label.target_id or label.source or found.units):
        return image
    return with_host_units(image, found.units, label.source)._replace(
        recorded=recorded,
        optimized=optimized,
        triple=label.triple or image.triple,
        target_id=image.target_id or label.target_id,
    )
