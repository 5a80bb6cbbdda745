"""Reads the images of a build, from its binaries or from a saved JSON report."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ....parsers.binary.files import open_regular, shown_path, text_encoding
from ....parsers.errors import ReadError
from ....parsers.model import Format, FunctionGroup, Image, Level
from ....parsers.provenance import OptionsOrigin, RecordedOptions, Tool, split_arguments
from ....parsers.sentences import FilePath, ForeignText, sentence
from ...errors import UsageError
from ...inputs.files import InputFile, Inputs, marked_path
from ...model.image import DeviceImage, Role
from ...model.report import Status
from ...model.selection import Selector, narrowed
from ...model.unmatched import unmatched_filters
from ...scan.lto_inputs import OPTIONS_OF_PRIVATE_IR
from ...scan.scan import ScanOptions, scan_inputs

_SCHEMAS = (1,)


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
    saved = _saved_report(file) if len(inputs.files) == 1 and (file := inputs.files[0]).named else None
    if saved:
        images, troubles = saved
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
        is_saved_report=bool(saved),
    )


def _member(file: str, members: Iterable[str]) -> str:
    return "!".join(filter(None, (file, *members)))


def _saved_report(file: InputFile) -> tuple[list[BuildImage], list[str]] | None:
    """Return the images and read errors of a saved JSON report, or None if the file does not look like JSON."""
    try:
        data = open_regular(file.path)
    except ReadError:
        return None
    encoding = text_encoding(bytes(data[:2]))
    if not bytes(data[:256]).decode(encoding, "ignore").lstrip().startswith("{"):
        return None
    try:
        report = json.loads(bytes(data).decode(encoding))
        if report["schema"] not in _SCHEMAS:
            raise UsageError(f"is a report of schema {report['schema']!r}, which needs a newer debugaudit")
        files = report["files"]
        images = [
            BuildImage(
                file, _member(saved["path"] if len(files) > 1 else "", _members(image, saved["path"])), _image(image)
            )
            for saved in files
            for image in saved["images"]
        ]
        return images, [sentence("{}: {}", FilePath(file.shown), trouble) for trouble in _troubles(files)]
    except UsageError as error:
        raise UsageError(sentence("{} {}", FilePath(file.shown), error.message)) from None
    except KeyError as error:
        raise UsageError(
            sentence("{} is not a debugaudit report: it lacks the key {}", FilePath(file.shown), error)
        ) from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(
            sentence("{} is not a debugaudit report: {}", FilePath(file.shown), ForeignText(error))
        ) from None


def _image(saved: dict[str, Any]) -> DeviceImage:
    if "functions" not in saved:
        raise UsageError("lists no functions; save it with --functions --format json")
    groups = tuple(
        FunctionGroup(
            kernel=bool(item["kernel"]),
            runtime=bool(item["runtime"]),
            level=Level(item["level"]),
            source=None,
            names=(str(item["name"]),),
        )
        for item in saved["functions"]
    )
    arch = None if saved["arch"] is None else str(saved["arch"])
    content = Image(Format(saved["format"]), Level(saved["level"]), groups, arch)
    debug_bytes = int(saved.get("debug_bytes", 0))
    # A report of the first releases does not say whether an image's debug data describes variables alone.
    unsaid = Level.UNKNOWN if debug_bytes and not groups else Level.NONE
    content = content._replace(
        debug_bytes=debug_bytes,
        unused_level=Level(saved.get("unused_level", unsaid)),
        digest=saved.get("digest"),
        recorded=tuple(
            RecordedOptions(Tool(item["tool"]), OptionsOrigin(item["origin"]), split_arguments(item["options"]))
            for item in saved.get("recorded", ())
            if item["origin"] in OPTIONS_OF_PRIVATE_IR
        ),
    )
    return DeviceImage(
        id=str(saved["id"]),
        location=ForeignText(saved["location"]),
        members=(),
        location_in_member="",
        role=Role(saved["role"]),
        content=content,
    )


def _members(image: dict[str, Any], path: str) -> list[str]:
    """Return the archive members that lead to a saved image.

    Reports of the first releases name them only in the location, as in `pkg.whl!lib/x.so:.nv_fatbin[0]`.
    """
    found = re.fullmatch(re.escape(path) + r"!(.*?)(?:[:\[][^!/]*)?", image["location"], re.DOTALL)
    return found[1].split("!") if found else []


def _troubles(files: Iterable[dict[str, Any]]) -> Iterator[str]:
    for file in files:
        if Status(file["status"]) not in (Status.OK, Status.NO_DEVICE_CODE):
            yield sentence("{} was {} when the report was saved", FilePath(file["path"]), file["status"])
