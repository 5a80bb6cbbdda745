"""Answers whether a breakpoint can land on a source line."""

from collections.abc import Sequence
from typing import NamedTuple

from ...parsers.model import Level
from ..errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED, UsageError
from ..model.image import DeviceImage, Role


class Place(NamedTuple):
    """Code for the line, in one image."""

    path: str
    image: DeviceImage
    file: str
    functions: tuple[str, ...]  # a function into which the line was inlined is among them


class Answer(NamedTuple):
    file: str
    line: int
    places: list[Place]
    nearest: list[int]  # the lines with code on either side; empty if the file is not covered
    covered_files: list[str]
    images: int
    images_with_lines: int
    unknown_images: int
    troubles: list[str]

    @property
    def exit_status(self) -> int:
        if self.places:
            return EXIT_UNDECIDED if self.troubles else EXIT_OK
        return EXIT_UNDECIDED if self.troubles or self.unknown_images else EXIT_BROKEN


def parse_position(text: str) -> tuple[str, int]:
    file, _, line = text.rpartition(":")
    if not file or not (line.isascii() and line.isdecimal()) or len(line) > 10 or int(line) < 1:
        raise UsageError(f"expected FILE:LINE, such as kernel.cu:42, and found {text!r}")
    return file, int(line)


def where(file: str, line: int, images: Sequence[tuple[str, DeviceImage]], troubles: list[str]) -> Answer:
    """`images`, each with the path of its input, must have been read for the lines of `file`."""
    # Link inputs and embedded IR never run, so no breakpoint lands in them.
    running = [(path, image) for path, image in images if image.role in (Role.CODE, Role.VENDOR)]
    places, lines = [], set()
    for path, image in running:
        wanted = {name for group in image.content.groups for name in group.names}
        functions: dict[str, list[str]] = {}
        for use in image.content.lines:
            if use.line and use.function in wanted:
                lines.add(use.line)
                if use.line == line:
                    functions.setdefault(use.file, []).append(use.function)
        places += [Place(path, image, source, tuple(names)) for source, names in functions.items()]
    before, after = sorted(n for n in lines if n < line), sorted(n for n in lines if n > line)
    return Answer(
        file,
        line,
        places,
        [] if places else before[-1:] + after[:1],
        sorted({source for _, image in running for source in image.content.line_files}),
        len(running),
        sum(image.level > Level.NONE for _, image in running),
        sum(image.level is Level.UNKNOWN for _, image in running),
        troubles,
    )
