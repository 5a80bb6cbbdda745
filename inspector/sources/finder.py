"""Looks for each recorded source file where a debugger would, and searches nearby for one that is not there."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path

from ...parsers.images.view import SourceFile
from ...parsers.paths import is_absolute, is_header, may_be_same_file, normalized
from ...parsers.sentences import FilePath, FolderPath, sentence
from ..errors import UsageError
from ..model.image import DeviceImage, Role
from ..model.image_details import FileToCheck, SourceCheck, SourceState, Substitution
from ..model.report import SourceCounts, SourcesReport
from ..scan.scan import ScannedFile
from ..toolchains import toolchain_sources
from .contents import difference, is_regular, line_past_the_end

_MOST_CUTS = 32  # The path comes from the binary, and may be of any depth.
_WORST_FIRST = (SourceState.CHANGED, SourceState.MISSING, SourceState.FOUND)


def parse_map(texts: Sequence[str]) -> tuple[Substitution, ...]:
    """Parse the OLD=NEW values of `--source-map`. Raise `UsageError` if one is malformed or NEW does not exist."""
    rules = []
    for text in texts:
        old, equals, new = _split_rule(text)
        if not (old and equals and new):
            raise UsageError(
                sentence("--source-map takes OLD=NEW, such as /build/src=., and not {!r}", FolderPath(text))
            )
        if not os.path.exists(new := os.path.expanduser(new)):
            raise UsageError(sentence("--source-map {}: {} does not exist", FolderPath(text), FolderPath(new)))
        rules.append(Substitution(normalized(old), new))
    return tuple(rules)


def _split_rule(text: str) -> tuple[str, str, str]:
    """Divide OLD=NEW at the first equals sign that an existing path follows, since a folder's name may have one too."""
    ways = ((text[:at], "=", text[at + 1 :]) for at, character in enumerate(text) if character == "=")
    return next((way for way in ways if os.path.exists(os.path.expanduser(way[2]))), text.partition("="))


class SourceFinder:
    """A search for source files that applies the rules of `--source-map`, and remembers its results."""

    def __init__(self, source_map: Sequence[Substitution]) -> None:
        self._map = source_map
        self._source = cache(self._look_up)
        self.needs_last_line = partial(_is_own_file_here, source_map)  # This one can be sent to a worker.

    def looked_up(self, scanned: ScannedFile) -> ScannedFile:
        """Return the scanned file with `details.sources` filled in for each of its images."""
        near = os.path.dirname(os.path.abspath(scanned.file.path))
        records = _sole_records(scanned.images)
        return scanned._replace(images=[self._with_sources(image, records, near) for image in scanned.images])

    def checked(self, images: Iterable[DeviceImage]) -> SourcesReport:
        """Return the totals for the report. A file that several images name counts once, with its worst state."""
        worst: dict[str, SourceCheck] = {}
        sources = (source for image in images for source in image.details.sources or ())
        for source in sorted(sources, key=lambda source: _WORST_FIRST.index(source.state)):
            worst.setdefault(normalized(source.path), source)
        counts = Counter((source.is_toolchain_file, source.state) for source in worst.values())
        own, headers = (SourceCounts(*(counts[side, state] for state in SourceState)) for side in (False, True))
        return SourcesReport(own, headers, tuple(worst.values()))

    def _with_sources(self, image: DeviceImage, records: dict[str, SourceFile], near: str) -> DeviceImage:
        to_check = image.details.files_to_check if image.role is Role.CODE else ()
        files = (FileToCheck(records.get(file.path, file), last_line) for file, last_line in to_check)
        sources = tuple(
            self._source(file, _is_toolchains(file.file.path, image.content.sources), near) for file in files
        )
        return image._replace(details=image.details._replace(files_to_check=(), sources=sources))

    def _look_up(self, to_check: FileToCheck, is_toolchain_file: bool, near: str) -> SourceCheck:
        file, last_line = to_check
        missing = SourceCheck(file.path, SourceState.MISSING, is_toolchain_file)
        for path in (place for recorded in _spellings(file) for place in _places(self._map, recorded)):
            try:
                changed = difference(file, last_line, path)
                wrong_line = None if changed or is_toolchain_file else line_past_the_end(last_line, path)
            except OSError:
                continue
            state = SourceState.CHANGED if changed else SourceState.FOUND
            return missing._replace(state=state, found_at=path, difference=changed, wrong_line=wrong_line)
        if mapped := _mapped(self._map, normalized(file.path)):
            missing = missing._replace(difference=sentence("--source-map leads to {}", FilePath(mapped[0])))
            if any(_places((), file.path)):
                return missing._replace(found_at=file.path)
        is_worth_a_search = not is_toolchain_file and not toolchain_sources.placeholder(file.path)
        return missing._replace(substitution=_search(file, last_line, near)) if is_worth_a_search else missing


def _is_own_file_here(source_map: Sequence[Substitution], file: SourceFile) -> bool:
    """Return whether the file is on this machine and may be the user's. Only then are its lines counted."""
    is_here = any(any(_places(source_map, recorded)) for recorded in _spellings(file))
    return is_here and not toolchain_sources.is_toolchain_file(normalized(file.path), not is_header(file.path))


def _places(source_map: Sequence[Substitution], recorded: str) -> Iterator[str]:
    """Yield the existing files that a recorded path can mean.

    A path that matches a rule is looked for only where the rule leads. `a/../b` is tried both as written and
    normalised, since `a` may be a link.
    """
    path = normalized(recorded)
    mapped = _mapped(source_map, path)
    is_remote = os.name == "nt" and path.startswith("//")  # Even a `stat` of it would go over the network.
    return filter(is_regular, mapped or (() if is_remote else (recorded, path)))


def _mapped(source_map: Sequence[Substitution], path: str) -> list[str]:
    """Return the paths to which the rules that match `path` lead."""
    rests = ((new, rest) for old, new in source_map if (rest := _below(old, path)) is not None)
    return [os.path.join(new, rest) if rest else new for new, rest in rests]


def _spellings(file: SourceFile) -> list[str]:
    """Return the paths under which gdb looks for the file.

    A prefix map can leave the compile unit a relative folder, and gdb then tries a name with and without that folder.
    """
    if not file.folder or is_absolute(file.folder) or is_absolute(file.path):
        return [file.path]
    name = _below(normalized(file.folder), normalized(file.path))
    return [file.path, name or f"{file.folder}/{file.path}"]


def _sole_records(images: Iterable[DeviceImage]) -> dict[str, SourceFile]:
    """Return the recorded size and checksum of each path on which the images agree.

    PTX records no size, and borrows it from the cubin beside it.
    """
    files = {file for image in images for file, _ in image.details.files_to_check if file.size or file.checksum}
    counts = Counter(path for path, _, _ in {(file.path, file.size, file.checksum) for file in files})
    return {file.path: file for file in files if counts[file.path] == 1}


@lru_cache(maxsize=1 << 12)  # The images of one source name the same files.
def _is_toolchains(path: str, units: tuple[str, ...]) -> bool:
    is_a_unit = any(may_be_same_file(path, source) for source in units)
    return toolchain_sources.is_toolchain_file(normalized(path), is_a_unit)


def _search(file: SourceFile, last_line: int, near: str) -> Substitution | None:
    """Return a substitution that leads to an unchanged copy of the file, or None if none is found.

    Ever shorter endings of the path are tried under the working folder, the binary's folder and those above that.
    """
    path = normalized(file.path)
    roots = list(dict.fromkeys([Path.cwd(), Path(near), *Path(near).parents]))
    cuts = [(path[:at], path[at + 1 :]) for at, character in enumerate(path) if character == "/" and at]
    for old, rest in cuts[-_MOST_CUTS:] if is_absolute(path) else [(".", name) for name in _spellings(file)]:
        for root in roots:
            if _is_unchanged(file, last_line, os.path.join(root, rest.lstrip("/"))):
                return Substitution(old, str(root))
    return None


def _is_unchanged(file: SourceFile, last_line: int, path: str) -> bool:
    try:
        return is_regular(path) and not difference(file, last_line, path)
    except OSError:
        return False


def _below(folder: str, path: str) -> str | None:
    """Return the part of `path` below `folder`, or None if it is not inside that folder."""
    if folder == "." and not is_absolute(path):
        return path
    prefix = folder.rstrip("/") + "/"
    return "" if path == folder else path.removeprefix(prefix) if path.startswith(prefix) else None
