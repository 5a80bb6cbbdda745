"""One side of a comparison: the kernels of a build, from its binaries or from a saved JSON report."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from ...parsers.binary.files import open_regular, text_encoding
from ...parsers.errors import ReadError
from ...parsers.model import Format, FunctionGroup, Image, Level
from ..errors import UsageError
from ..inputs.files import InputFile, Inputs
from ..inventory.take import Reading, survey
from ..model.image import DeviceImage, Role
from ..model.report import Status

_SCHEMAS = (1,)


def read_side(inputs: Inputs, reading: Reading) -> tuple[list[DeviceImage], list[str]]:
    """The images, and a line for each thing that could not be read."""
    if len(inputs.files) == 1 and (file := inputs.files[0]).named and (saved := _saved_report(file)):
        return saved
    images, troubles = [], []
    for surveyed in survey(inputs, reading):
        images += surveyed.images
        troubles += surveyed.troubles
    return images, troubles


def _saved_report(file: InputFile) -> tuple[list[DeviceImage], list[str]] | None:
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
        images = [_image(image) for saved in report["files"] for image in saved["images"]]
        return images, [f"{file.shown}: {trouble}" for trouble in _troubles(report["files"])]
    except UsageError as error:
        raise UsageError(f"{file.shown} {error}") from None
    except KeyError as error:
        raise UsageError(f"{file.shown} is not a debugaudit report: it lacks the key {error}") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(f"{file.shown} is not a debugaudit report: {error}") from None


def _image(saved: dict[str, Any]) -> DeviceImage:
    if "functions" not in saved:
        raise UsageError("lists no functions; save it with --functions --format json")
    groups = tuple(
        FunctionGroup(bool(item["kernel"]), bool(item["runtime"]), Level(item["level"]), None, (str(item["name"]),))
        for item in saved["functions"]
    )
    arch = None if saved["arch"] is None else str(saved["arch"])
    content = Image(Format(saved["format"]), Level(saved["level"]), groups, arch)
    content = content._replace(debug_bytes=int(saved.get("debug_bytes", 0)))
    return DeviceImage(str(saved["id"]), str(saved["location"]), (), "", Role(saved["role"]), content)


def _troubles(files: Iterable[dict[str, Any]]) -> Iterator[str]:
    for file in files:
        if Status(file["status"]) not in (Status.OK, Status.NO_DEVICE_CODE):
            yield f"{file['path']} was {file['status']} when the report was saved"
