"""Runs the checks of `--deep` without being asked, on the files whose debug data is small enough to cost little.

The choice needs the sizes of all of a file's images, so it is made after the scan, in the main process and in the
order of the inputs. The result therefore does not depend on `--jobs`.
"""

from collections.abc import Iterable, Iterator

from ...parsers.context import ReadContext
from ...parsers.errors import ReadError
from ...parsers.images import open_view
from ...parsers.limits import Limits
from ...parsers.model import LLVM_IR, Format, Level, ReadOptions
from ...parsers.unpack.loader import Loader
from ...parsers.unpack.payload import NO_LABEL, Payload
from ...parsers.unpack.sibling_members import SiblingMembers
from ..model.image import DeviceImage, Role, user_level
from .details import with_checks
from .scan import ScannedFile

# These bounds are stated in docs/levels.md.
MOST_BYTES_PER_FILE, MOST_BYTES_PER_RUN = 250_000, 1_000_000
_LEAST_BYTES_PER_IMAGE = 2_000  # Opening an image again costs as much as checking this many bytes.
_LARGEST_STREAM = 4_000_000  # An image inside a compressed stream is reached by unpacking that stream again.
# The fast paths load NumPy, which takes longer than reading this little data without them.
_WITHOUT_FAST_PATHS = ReadOptions(deep=True, shortcuts=False)


def with_default_checks(files: Iterable[ScannedFile], limits: Limits) -> Iterator[ScannedFile]:
    """Yield the files, with statistics and defects for the images of those that fit within the bounds."""
    left = MOST_BYTES_PER_RUN
    for file in files:
        chosen = [index for index, image in enumerate(file.images) if _has_something_to_check(image)]
        cost = sum(_bytes_to_check(file.images[index]) for index in chosen)
        fits = 0 < cost <= min(MOST_BYTES_PER_FILE, left)
        if fits and not any(_is_in_large_stream(file.payloads[index]) for index in chosen):
            left -= cost
            loader, images = Loader(limits), list(file.images)
            for index in chosen:
                images[index] = _checked(images[index], file.payloads[index], loader)
            file = file._replace(images=images)
        yield file


def _has_something_to_check(image: DeviceImage) -> bool:
    return image.role is Role.CODE and user_level(image.content) > Level.NONE


def _bytes_to_check(image: DeviceImage) -> int:
    """Return how many bytes the checks decode. Binary IR has its locations among its instructions."""
    is_read_whole = image.format in (*LLVM_IR, Format.DXIL, Format.SPIRV, Format.TILE_IR)
    return max(_LEAST_BYTES_PER_IMAGE, image.content.size if is_read_whole else image.content.debug_bytes)


def _is_in_large_stream(payload: Payload) -> bool:
    return any(span.codec and span.size > _LARGEST_STREAM for span in payload.source.spans)


def _checked(image: DeviceImage, payload: Payload, loader: Loader) -> DeviceImage:
    """Return the image with the results of the checks, or as it is if its debug info cannot be decoded in full."""
    assert payload.kind
    try:
        data = loader.load(payload.source)
        context = ReadContext(
            read_options=_WITHOUT_FAST_PATHS,
            limits=loader.limits_for(len(data)),
            label=payload.label or NO_LABEL,
            input_path=payload.source.path,
            payload=payload,
            neighbours=SiblingMembers(loader),
        )
        return image._replace(details=with_checks(image.details, open_view(payload.kind, data, context)))
    except ReadError:
        return image  # The report then promises nothing that the checks would have shown, and --deep names the damage.
    finally:
        loader.release()
