"""The causes and fixes of source files that a debugger will not find, or that have changed."""

import posixpath
from collections.abc import Iterable

from ...parsers.paths import is_absolute
from ...parsers.sentences import FolderPath, Spelled, join, sentence
from ..model.fix import NO_FIX, Fix
from ..model.image import DeviceImage
from ..model.image_details import SourceCheck, Substitution
from ..quoting import for_gdb, for_shell
from ..toolchains import toolchain_of
from ..toolchains.fixes import doing
from ..toolchains.toolchain_sources import placeholder

SOURCE_CHANGED = (
    "it was edited since, or is of another revision, so a debugger may show and stop at the wrong lines",
    doing("build again, or check out the revision that was built"),
)


class MissingSources:
    """Knows every missing file of a report, so that one source tree that was moved gets one fix."""

    def __init__(self, missing: Iterable[SourceCheck]) -> None:
        by_top_folder: dict[str, list[str]] = {}
        # These are the substitutions that lead to files, by the top folder of the recorded paths.
        self._found: dict[str, dict[Substitution, None]] = {}
        for source in missing:
            if source.substitution:
                self._found.setdefault(_top_folder(source.path), {})[source.substitution] = None
            elif is_absolute(source.path) and not (source.found_at or placeholder(source.path)):
                by_top_folder.setdefault(_top_folder(source.path), []).append(_with_slashes(source.path))
        # A debugger compares paths as text, so the folders keep their recorded spelling.
        folders = (posixpath.commonprefix(paths).rpartition("/")[0] for paths in by_top_folder.values())
        self._trees = sorted(folders, reverse=True)
        # A debugger applies the first rule that matches, so a folder comes before those above it.
        self._fixes = {top: _substituting(*sorted(found, reverse=True)) for top, found in self._found.items()}

    def explain(self, source: SourceCheck, image: DeviceImage) -> tuple[str, Fix]:
        """Return why `source` is missing, and how to lead a debugger to it."""
        if source.found_at:
            cause_text = "the files are where the build recorded them, and --source-map leads away from there"
            return cause_text, doing("leave that --source-map rule out")
        if cause := toolchain_of(image).why_source_is_missing(source) or placeholder(source.path):
            return cause.text, cause.remedy or NO_FIX
        path, top = _with_slashes(source.path), _top_folder(source.path)
        # A file that was edited or removed since is not found in the moved tree, and still moved with it.
        if source.substitution or any(path.startswith(old + "/") for old, _ in self._found.get(top, ())):
            return "they are in another folder than the build recorded", self._fixes[top]
        tree = next((folder for folder in self._trees if path.startswith(folder + "/")), ".")
        fix = _substituting((tree or "/", None)).when("with the sources in FOLDER")
        return "the build ran elsewhere, its paths were rewritten, or the files were removed", fix


def _substituting(*rules: tuple[str, str | None]) -> Fix:
    """Return the commands that map each old folder to a new one, which is None if the user must fill it in."""
    commands, options = [], []
    for old, found in rules:
        new = FolderPath(found) if found else "FOLDER"
        # A relative path needs a search folder instead.
        command = "directory " if old == "." else sentence("set substitute-path {} ", Spelled(FolderPath(old), for_gdb))
        commands.append(command + Spelled(new, for_gdb))
        options.append("--source-map " + Spelled(FolderPath(old) + "=" + new, for_shell))
    step = (
        "this command, and debugaudit this option:"
        if len(rules) == 1
        else "these commands, and debugaudit these options:"
    )
    return Fix(steps=("give the debugger " + step,), paste=(*commands, join(" ", options)))


def _top_folder(path: str) -> str:
    return "/".join(_with_slashes(path).split("/")[:2]) if is_absolute(path) else "."


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/")
