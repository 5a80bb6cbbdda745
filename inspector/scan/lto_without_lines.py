"""Finds functions that owe their only line to link-time optimisation: their source was compiled without lines.

Lines are counted only where a link input gives cause, so that no other image is decoded whole for it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from ...parsers.context import ReadContext
from ...parsers.errors import ReadError
from ...parsers.images import open_view
from ...parsers.images.view import DebugView
from ...parsers.limits import Limits
from ...parsers.model import Format, Level, ReadOptions
from ...parsers.paths import may_be_same_file
from ...parsers.unpack.loader import Loader
from ...parsers.unpack.payload import NO_LABEL, Payload
from ..model.image import DeviceImage, Role
from ..model.image_details import LtoOnlyLine


def with_lto_only_lines(
    images: Sequence[DeviceImage], payloads: Sequence[Payload], limits: Limits, read_options: ReadOptions
) -> list[DeviceImage]:
    """Return the images, with `details.lto_only_lines` set on the linked cubins that have such functions."""
    loader, result = Loader(limits), []
    for _, run in groupby(zip(images, payloads, strict=True), key=lambda pair: pair[0].members):
        linked_file = list(run)
        inputs = _LinkInputs([image for image, _ in linked_file if image.role is Role.PRELINK])
        for image, payload in linked_file:
            lines: tuple[LtoOnlyLine, ...] = ()
            if payload.kind and (candidates := inputs.candidates_in(image)):
                with suppress(ReadError):  # The level is still right, and --deep reports such damage.
                    context = ReadContext(read_options, limits, payload.label or NO_LABEL, payload.source.path)
                    view = open_view(payload.kind, loader.load(payload.source), context)
                    lines = tuple(inputs.lto_only_lines(candidates, view))
            result.append(image._replace(details=image.details._replace(lto_only_lines=lines)) if lines else image)
    return result


class _LinkInputs:
    """The inputs of the device link that were left in one linked file."""

    def __init__(self, inputs: Sequence[DeviceImage]) -> None:
        opaque = [image for image in inputs if image.format is Format.NVVM_LTO and image.content.recorded]
        self._sources_with_lines = {
            source for image in opaque if _asks_for_lines(image) for source in image.content.sources
        }
        self._sources_without_lines = {
            s for image in opaque if not _asks_for_lines(image) for s in image.content.sources
        }
        self._has_lines: dict[str, bool] = {}  # This tells whether any readable copy of a function has lines.
        for group in (group for image in inputs for group in image.user_groups):
            for name in group.names:
                self._has_lines[name] = group.level > Level.NONE or self._has_lines.get(name, False)

    def candidates_in(self, image: DeviceImage) -> set[str]:
        """Return the functions that have lines in this cubin and may have had none before the link."""
        groups = image.user_groups if image.role is Role.CODE and image.format is Format.CUBIN else ()
        names = (name for group in groups if group.level > Level.NONE for name in group.names)
        return {name for name in names if not self._has_lines.get(name, not self._sources_without_lines)}

    def lto_only_lines(self, candidates: set[str], view: DebugView) -> Iterator[LtoOnlyLine]:
        """Yield the candidates that have a single line, in a source that was compiled without lines."""
        for function in view.functions():
            if function.name in candidates and view.distinct_lines(function) == 1:
                file = next(row.file for row in view.rows(function) if row.line)
                if function.name in self._has_lines or self._was_compiled_without_lines(file):
                    yield LtoOnlyLine(function.name, file)

    def _was_compiled_without_lines(self, file: str) -> bool:
        def is_among(sources: set[str]) -> bool:
            return any(may_be_same_file(file, source) for source in sources)

        return is_among(self._sources_without_lines) and not is_among(self._sources_with_lines)


def _asks_for_lines(image: DeviceImage) -> bool:
    return bool(image.asked and image.asked.level > Level.NONE)
