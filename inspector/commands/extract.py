"""Writes each image to a file of its own."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...parsers.binary.changes import Watch
from ...parsers.binary.files import shown_path
from ...parsers.errors import ReadError
from ...parsers.images.ptx import without_padding
from ...parsers.limits import Limits
from ...parsers.model import Format
from ...parsers.paths import base_name
from ...parsers.unpack.kinds import ending_for
from ...parsers.unpack.loader import Loader
from ...parsers.unpack.payload import Payload
from ..atomic_write import write_atomically
from ..errors import UsageError
from ..model.image import DeviceImage
from ..model.selection import Selector, narrowed
from ..scan.scan import ScannedFile

_LONGEST_PART = 60


class PlannedFile(NamedTuple):
    """An image to extract, with the payload that holds its bytes and the path to write them to."""

    image: DeviceImage
    payload: Payload
    path: str


def plan(files: Sequence[ScannedFile], wanted: Selector, folder: str) -> Iterator[PlannedFile]:
    """Yield a file in `folder` for each selected image.

    GIMPLE is left out, as it is not one contiguous run of bytes. So are damaged images, which the caller reports.
    """
    for surveyed in files:
        for image, payload in zip(surveyed.images, surveyed.payloads, strict=True):
            ending = ending_for(image.format, payload.kind)
            if not image.damage and ending and narrowed(image, wanted):
                origin = base_name(image.members[-1] if image.members else surveyed.file.shown)
                # The id makes the name unique, whatever the container calls its members.
                parts = (_safe(origin), image.id, _safe(image.content.target_id or image.arch or ""))
                yield PlannedFile(image, payload, os.path.join(folder, ".".join(filter(None, parts)) + ending))


def write(
    items: Sequence[PlannedFile], folder: str, force: bool, limits: Limits, watch: Watch
) -> Iterator[tuple[PlannedFile, str | None]]:
    """Write the files, and yield each with None, or with the reason why its image could not be read.

    Unless `force` is set, raise UsageError before anything is written if one of the paths exists.
    """
    if not force and (taken := [item.path for item in items if os.path.lexists(item.path)]):
        raise UsageError(f"{shown_path(taken[0])} exists, so nothing was written; use --force, or another folder")
    try:
        if items:
            os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder {shown_path(folder)}: {error.strerror}") from None
    loader = Loader(limits)
    for item in items:
        try:
            watch.check(item.payload.source.path)
            data = memoryview(bytes(loader.load(item.payload.source)))  # The copy is safe from later changes.
            watch.check(item.payload.source.path)
        except ReadError as error:
            yield item, str(error)
            continue
        write_atomically(item.path, [without_padding(data) if item.image.format is Format.PTX else data])
        loader.release()
        yield item, None


def _safe(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_+.-]+|\.{2,}", "_", name)[:_LONGEST_PART].strip("._+-")
