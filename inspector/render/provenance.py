"""What a binary says about how it was built, gathered over its images."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...parsers.paths import has_suffix, shortest_unique_names
from ...parsers.provenance import RecordedOptions
from ..model.report import FileReport
from ..wording import listed

_MOST_SOURCES = 5


def compilers_in(files: Sequence[FileReport]) -> list[str]:
    found: dict[str | None, None] = {}
    for image in (image for file in files for image in file.images):
        found |= dict.fromkeys(image.content.made_by)
        found |= dict.fromkeys(unit.producer for unit in image.host_units)
        found |= dict.fromkeys(image.host.producers if image.host else ())
    return list(filter(None, found))


class RecordedCommand(NamedTuple):
    recorded: RecordedOptions
    subject: str  # what it built


def commands_in(files: Sequence[FileReport]) -> list[RecordedCommand]:
    """In the order of their subjects, so that the commands of one source stand together."""
    certain: dict[RecordedOptions, dict[str, None]] = {}
    linked: dict[RecordedOptions, dict[str, None]] = {}  # an image of several units does not say whose command this is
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
    """A driver's command line names its source."""
    if len(sources) < 2:
        return sources
    arguments = [argument.removeprefix("./") for argument in recorded.arguments]
    return [source for source in sources if any(has_suffix(source, argument) for argument in arguments)] or sources


def files_with_lines(files: Sequence[FileReport]) -> list[str]:
    """The translation units come first, so that system headers are what a shortened list leaves out."""
    contents = [image.content for file in files for image in file.images]
    units = {source.rpartition("/")[2] for content in contents for source in content.sources}
    paths = {path for file in files for image in file.images for path in image.details.line_files}
    return sorted(paths, key=lambda path: (path.rpartition("/")[2] not in units, path))
