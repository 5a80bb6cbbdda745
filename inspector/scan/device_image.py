"""Joins what was read about an image, its container entry and its host into one `DeviceImage`."""

from collections.abc import Sequence
from itertools import groupby

from ...parsers.model import Format, Image, Level
from ...parsers.read import ReadImage
from ...parsers.sentences import FilePath, Marked, SectionName, Spelled, join, parts_of, sentence
from ...parsers.unpack.kinds import Kind
from ...parsers.unpack.payload import NO_LABEL, EntryLabel
from ..model.image import DeviceImage, Role, user_level
from ..model.image_details import ImageDetails
from ..quoting import for_shell
from ..toolchains import identified, with_shared_compiler
from . import requested_level
from .cache_entries import is_cache_entry
from .lto_inputs import with_proxies
from .roles import with_roles
from .source_attribution import with_host_units, with_link_inputs

_UNEXAMINED = ImageDetails()


def make_device_image(found: Sequence[ReadImage], file_path: str, file_number: int) -> list[DeviceImage]:
    """Return a `DeviceImage` for each image that was read from one input file, in the same order."""
    images: list[DeviceImage] = []
    for _, run in groupby(found, key=lambda item: item.payload.members):
        together = list(run)
        numbered = enumerate(together, len(images) + 1)
        formats = tuple(sorted({item.image.format for item in together}))
        has_own = any(item.payload.placement and item.payload.placement.registered for item in together)
        described = [_image(item, f"{file_number}.{n}", file_path, formats, has_own) for n, item in numbered]
        with_all_known = with_link_inputs(with_roles(with_shared_compiler(described), together))
        images += with_proxies(with_all_known, [item.payload.placement for item in together])
    return images


def location_of(file_path: str, members: Sequence[str], place: str) -> str:
    """Return a location such as `.nv_fatbin[0]` or, inside an archive, `pkg.whl!lib/x.so:.nv_fatbin[0]`."""
    if not members:
        return place
    return join("!", map(FilePath, (file_path, *members))) + (":" if place[:1] not in "[" else "") + place


def _with_sections_marked(place: str) -> str:
    """Mark a place for redaction. Apart from members, which are marked already, it has section names and numbers."""
    if not isinstance(place, Marked):
        return SectionName(place)
    return join("", (part if isinstance(part, Marked) else SectionName(part) for part in parts_of(place)))


def _image(
    found: ReadImage, image_id: str, file_path: str, beside: tuple[Format, ...], host_has_own: bool
) -> DeviceImage:
    payload, label = found.payload, found.payload.label or NO_LABEL
    content = _with_label(found, label)
    if payload.package and payload.package.kind is Kind.CUDA_CORE and payload.label:
        pointer = sentence(
            "for the fault and its stack, run: debugaudit where {}", Spelled(FilePath(file_path), for_shell)
        )
        content = content._replace(remarks=(*content.remarks, pointer))
    place = _with_sections_marked(payload.location)
    image = DeviceImage(
        id=image_id,
        location=location_of(file_path, payload.members, place),
        members=payload.members,
        location_in_member=place,
        role=Role.CODE,
        content=content,
        packaged=payload.packaged,
        model=label.model,
        asked=requested_level.infer_request(content.recorded, found.units, content.arch, user_level(content)),
        host=found.host,
        host_units=found.units,
        compression_ratio=found.compression_ratio,
        debug_cost=found.debug_cost,
        cached=not found.host and is_cache_entry(payload.members[-1] if payload.members else file_path),
        details=found.answer if isinstance(found.answer, ImageDetails) else _UNEXAMINED,
        sibling_formats=beside,
        is_prebuilt=_is_prebuilt(found, label, host_has_own),
    )
    return identified(image)


def _is_prebuilt(found: ReadImage, label: EntryLabel, host_has_own: bool) -> bool:
    """Return whether the host holds the image as plain data.

    A container that was found only by searching for its magic number may still be the host's own, in a section that was
    merged or renamed.
    """
    placement = found.payload.placement
    if not found.host or not placement or placement.registered or found.units:
        return False
    return host_has_own or label.model is None


def _with_label(found: ReadImage, label: EntryLabel) -> Image:
    """Return the image's facts, completed from its container's label and the host's compile units."""
    image = found.image
    recorded = image.recorded + label.recorded
    optimized = image.optimized
    if optimized is None and image.level is not Level.UNKNOWN:
        by_host = (unit.recorded for unit in found.units if unit.recorded and not unit.generated_by)
        optimized = requested_level.recorded_optimization((*recorded, *by_host), image.arch)
    elif not (label.recorded or label.triple or label.target_id or label.source or label.tool_versions or found.units):
        return image
    return with_host_units(image, found.units, label.source)._replace(
        recorded=recorded,
        optimized=optimized,
        tool_versions=image.tool_versions + label.tool_versions,
        triple=label.triple or image.triple,
        target_id=image.target_id or label.target_id,
    )
