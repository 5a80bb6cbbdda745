"""Reads the images of a build, from its binaries or from a saved JSON report."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from ....parsers.binary.files import shown_path
from ....parsers.limits import Limits
from ....parsers.model import Level
from ....parsers.sentences import FilePath, sentence
from ...inputs.files import InputFile, Inputs, marked_path
from ...model.basis import Omission
from ...model.image import DeviceImage
from ...model.report import Status
from ...model.selection import Selector, narrowed
from ...model.unmatched import unmatched_filters
from ...saved.document import is_json_object, refusal, refuse_fenced_report
from ...scan.scan import ScanOptions, scan_inputs


class BuildImage(NamedTuple):
    """An image, with its position in the build."""

    file: InputFile
    member: str
    """The path to the image through the folder and any archives. It is empty in a plain file that the user named."""
    image: DeviceImage
    answer: object = None
    """What the scan's visitor returned for the image, if there was one."""


class Build(NamedTuple):
    """The images of one file, folder or saved report that is being compared."""

    path: str
    images: list[BuildImage]
    troubles: list[str]
    """A message for each thing that could not be read."""
    unmatched_filters: Selector = Selector()
    is_saved_report: bool = False


def read_build(path: str, inputs: Inputs, scan_options: ScanOptions, wanted: Selector) -> Build:
    """Return the build at `path`, reduced to what the filters select."""
    shown = shown_path(path)
    files = inputs.files
    if len(files) == 1 and files[0].named:
        refuse_fenced_report(files[0])
    is_saved = len(files) == 1 and files[0].named and is_json_object(files[0])
    if is_saved:
        images, troubles = _saved_build(files[0], scan_options.limits)
    else:
        images, troubles = [], []
        for surveyed in scan_inputs(inputs, scan_options.for_verdict()):
            inside = "" if surveyed.file.named else surveyed.file.shown.removeprefix(os.path.join(shown, ""))
            images += [
                BuildImage(surveyed.file, _member(inside, image.members), image, answer)
                for image, answer in zip(surveyed.images, surveyed.answers, strict=True)
            ]
            troubles += surveyed.troubles
    kept = [placed._replace(image=image) for placed in images if (image := narrowed(placed.image, wanted))]
    return Build(
        path=marked_path(path),
        images=kept,
        troubles=troubles,
        unmatched_filters=unmatched_filters(wanted, [placed.image for placed in images]),
        is_saved_report=is_saved,
    )


def _member(file: str, members: Iterable[str]) -> str:
    return "!".join(filter(None, (file, *members)))


def _saved_build(file: InputFile, limits: Limits) -> tuple[list[BuildImage], list[str]]:
    """Return the images and read errors of a saved JSON report."""
    from ...saved.report import load

    saved = load(file, limits)
    if Omission.FUNCTIONS in saved.omissions:
        raise refusal(file, "lists no functions; save it with --functions --format json")
    images, troubles = [], []
    for scanned in saved.files:
        path = scanned.file.shown
        for image in scanned.images:
            if Omission.EARLIER_RELEASE in saved.omissions and image.content.debug_bytes and not image.content.groups:
                # Such a report does not say whether the image's debug data describes variables alone.
                image = image._replace(content=image.content._replace(unused_level=Level.UNKNOWN))
            images.append(BuildImage(file, _member(path if len(saved.files) > 1 else "", image.members), image))
        if scanned.status not in (Status.OK, Status.NO_DEVICE_CODE):
            told = sentence("{} was {} when the report was saved", FilePath(path), scanned.status)
            troubles.append(sentence("{}: {}", FilePath(file.shown), told))
    return images, troubles
