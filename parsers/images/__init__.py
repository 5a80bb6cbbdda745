"""One module per image format. Each has `read(data, context)`, which returns an `Image`."""

from ..context import Context
from ..model import Image
from ..unpack.kinds import Kind


def read_image(kind: Kind, data: memoryview, context: Context) -> Image:
    image: Image = kind.module.read(data, context)
    return image
