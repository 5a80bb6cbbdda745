"""Single images: those inside the samples, and a way to read one from memory."""

from functools import cache
from typing import NamedTuple

from debugaudit.inspector.scan.details import DetailOptions
from debugaudit.parsers.context import ReadContext
from debugaudit.parsers.errors import ReadError
from debugaudit.parsers.images import open_view, read_image
from debugaudit.parsers.limits import Limits
from debugaudit.parsers.model import Format, Image, Level, ReadOptions
from debugaudit.parsers.unpack.kinds import IMAGES, Kind
from debugaudit.parsers.unpack.loader import Loader
from debugaudit.parsers.unpack.payload import ByteSource, EntryLabel, Payload
from debugaudit.parsers.unpack.walk import ContainerWalk
from support.samples import ANSWERS, SAMPLES


class SampleImage(NamedTuple):
    name: str
    kind: Kind
    data: bytes


@cache
def _all_images():
    images = {}
    for name in ANSWERS:
        path, loader = SAMPLES / name, Loader(Limits())
        for payload in ContainerWalk(loader, path.stat().st_size)(Payload(ByteSource(str(path)))):
            if payload.kind in IMAGES and not payload.problem:
                data = bytes(loader.load(payload.source))
                images.setdefault(data, SampleImage(f"{path.name}:{payload.location}", payload.kind, data))
    return list(images.values())


def sample_images(*kinds):
    """Each distinct image of these kinds."""
    return [image for image in _all_images() if image.kind in kinds]


def images_for_a_debugger(*kinds):
    """Those with DWARF that we can load into a debugger ourselves. The cubins in a dump are loaded already."""
    images = (image for image in sample_images(*kinds) if ".nvcudmp:" not in image.name)
    return [image for image in images if view_of(image.kind, image.data).dwarf]


def view_of(kind, data, folder="/nonexistent", **read_options):
    context = ReadContext(ReadOptions(**read_options), Limits(unpacked=8 << 20), EntryLabel(), f"{folder}/input")
    return open_view(kind, memoryview(data), context)


def examined(kind, data, folder="/nonexistent"):
    """What `--deep --kernel '*' --format markdown` learns of an image."""
    return DetailOptions(deep=True, line_files=True, kernels=("*",))(view_of(kind, data, folder, deep=True))


def read_bytes(kind, data, folder="/nonexistent", **read_options):
    """A reader's own error gives an `unknown` image, as in the product. Any other exception fails the test."""
    context = ReadContext(ReadOptions(**read_options), Limits(unpacked=8 << 20), EntryLabel(), f"{folder}/input")
    try:
        image = read_image(kind, memoryview(data), context)
        if context.read_options.deep and not image.problem:
            examined(kind, data, folder)
        return image
    except ReadError as error:
        return Image(Format.UNKNOWN, Level.UNKNOWN, problem=error.problem)


def levels(image):
    return {name: group.level for group in image.groups for name in group.names}


def kernels(image):
    return {name: group.level for group in image.groups if group.kernel for name in group.names}


def refusal(image):
    """Why the image is unknown, as `trouble: reason`."""
    assert image.level is Level.UNKNOWN
    return f"{image.problem.kind}: {image.problem.reason}"
