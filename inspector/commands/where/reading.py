"""Scans the inputs for a lookup, reading no more of them than it needs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....parsers.images.view import DebugView
from ....parsers.model import LLVM_IR, Format, Level, ReadOptions
from ....parsers.unpack.payload import EntryLabel
from ...inputs.files import Inputs
from ...model.image import DeviceImage
from ...model.selection import Selector, narrowed
from ...model.unmatched import has_alternatives, unmatched_filters
from ...scan.arch_filter import ArchFilter
from ...scan.scan import ScanOptions, scan_inputs
from .answers import CandidateImage, running_images

_IR = (Format.PTX, *LLVM_IR, Format.SPIRV, Format.TILE_IR)


class LookupScan(NamedTuple):
    """The result of one scan of the inputs."""

    images: list[CandidateImage]
    """The selected images that can run, with the visitor's results."""
    troubles: tuple[str, ...]
    """A message for each read error."""
    all_images: list[DeviceImage]
    """Every image, whether or not it was selected or read."""

    @property
    def has_unread_ir(self) -> bool:
        """Whether there is IR that was not read, so that a scan which skips none could find more."""
        return any(image.format in _IR and image.content.problem for image in self.all_images)


class AddressSearchFilter(ArchFilter):
    """A filter that skips the images for other targets, and also all IR, which has no addresses."""

    def __call__(self, label: EntryLabel) -> bool:
        return label.format in _IR or super().__call__(label)


def read(
    visitor: Callable[[DebugView], object],
    inputs: Inputs,
    scan_options: ScanOptions,
    wanted: Selector,
    skips: ArchFilter,
) -> LookupScan:
    """Scan the inputs with the visitor."""
    # An image's source file may be known only from another image, so --unit needs every image read.
    shortcuts = scan_options.read_options.shortcuts and not wanted.unit
    read_options = ReadOptions(shortcuts=shortcuts, visitor=visitor)
    files = list(scan_inputs(inputs, scan_options._replace(read_options=read_options, skips=skips)))
    return LookupScan(
        images=running_images(files, wanted),
        troubles=tuple(trouble for item in files for trouble in item.troubles),
        all_images=[image for item in files for image in item.images],
    )


def unmatched_in(seen: Sequence[DeviceImage], inputs: Inputs, scan_options: ScanOptions, wanted: Selector) -> Selector:
    """Return the filters that select nothing.

    A lookup skips many images, so the inputs are read again if a filter selects none of those that it has `seen`.
    Where no kind of filter is given twice, nothing is checked, since one that misses then leaves no answer at all.
    """
    if not has_alternatives(wanted):
        return Selector()
    readable = (_with_known_level(image) for image in seen if not image.content.problem)
    if not any(unmatched_filters(wanted, [image for image in readable if narrowed(image, wanted)])):
        return Selector()
    skips = None if wanted.unit else ArchFilter(wanted.arch)
    files = scan_inputs(inputs, scan_options._replace(progress=None, skips=skips))
    return unmatched_filters(wanted, [image for item in files for image in item.images])


def _with_known_level(image: DeviceImage) -> DeviceImage:
    """Return the image in a form on which filters are tried. Its symbols are known even if its level was not read."""
    return image._replace(content=image.content._replace(level=Level.NONE)) if image.level is Level.UNKNOWN else image
