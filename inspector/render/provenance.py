"""Collects what the images of a binary record about how they were built."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...parsers.paths import has_suffix, shortest_unique_names
from ...parsers.provenance import RecordedOptions, Tool
from ..model.report import FileReport
from ..wording import listed

_MOST_SOURCES = 5


def compilers_in(files: Sequence[FileReport]) -> list[str]:
    """Return the distinct producer strings of the images and their hosts, in the order found."""
    found: dict[str | None, None] = {}
    for image in (image for file in files for image in file.images):
        found |= dict.fromkeys(image.content.made_by)
        found |= dict.fromkeys(unit.producer for unit in image.host_units)
        found |= dict.fromkeys(image.host.producers if image.host else ())
    return list(filter(None, found))


class RecordedCommand(NamedTuple):
    """A command line that a binary records, and what it built."""

    recorded: RecordedOptions
    subject: str
    """The sources or the linked image that the command built, in words for the report."""

    @property
    def tool(self) -> str:
        """The tool that got the options. The compiler's driver is not called that, since a GPU has one too."""
        return "compile command" if self.recorded.tool is Tool.DRIVER else self.recorded.tool


def commands_in(files: Sequence[FileReport]) -> list[RecordedCommand]:
    """Return the recorded command lines, sorted by subject so that those of one source stand together."""
    certain: dict[RecordedOptions, dict[str, None]] = {}
    # An image linked from several units does not say which of them a command built.
    linked: dict[RecordedOptions, dict[str, None]] = {}
    for path, image in [(file.path, image) for file in files for image in file.images]:
        for unit in image.host_units:
            if unit.recorded:
                certain.setdefault(unit.recorded, {})[unit.source] = None
        for recorded in image.content.recorded:
            sources = _built_by(recorded, image.content.sources) or ["!".join((path, *image.members))]
            (certain if len(sources) == 1 else linked).setdefault(recorded, {}).update(dict.fromkeys(sources))
    short = shortest_unique_names(source for found in (*certain.values(), *linked.values()) for source in found)

    def named(sources: Iterable[str]) -> str:
        return listed((short[source] for source in sources), _MOST_SOURCES)

    subjects = {recorded: f"the image linked from {named(sources)}" for recorded, sources in linked.items()}
    subjects |= {recorded: named(sources) for recorded, sources in certain.items()}
    commands = (RecordedCommand(recorded, subject) for recorded, subject in subjects.items() if recorded.arguments)
    return sorted(commands, key=lambda command: command.subject)


def _built_by(recorded: RecordedOptions, sources: Sequence[str]) -> Sequence[str]:
    """Return the sources that the command line names, as a driver's does, or all of them if it names none."""
    if len(sources) < 2:
        return sources
    arguments = [argument.removeprefix("./") for argument in recorded.arguments]
    return [source for source in sources if any(has_suffix(source, argument) for argument in arguments)] or sources


def files_with_lines(files: Sequence[FileReport]) -> list[str]:
    """Return the source files that have line info.

    The translation units come first, so that a shortened list leaves out the system headers.
    """
    contents = [image.content for file in files for image in file.images]
    units = {source.rpartition("/")[2] for content in contents for source in content.sources}
    paths = {path for file in files for image in file.images for path in image.details.line_files}
    return sorted(paths, key=lambda path: (path.rpartition("/")[2] not in units, path))
