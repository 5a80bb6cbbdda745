"""The causes and fixes of source files that a debugger will not find, or that have changed."""

import posixpath
from collections.abc import Iterable

from ...parsers.paths import is_absolute
from ...parsers.sentences import FolderPath, Spelled, sentence
from ..model.fix import NO_FIX, Fix
from ..model.image_details import SourceCheck
from ..quoting import for_gdb, for_shell
from ..toolchains.fixes import doing
from ..toolchains.toolchain_sources import placeholder

SOURCE_CHANGED = (
    "it was edited since, or is of another revision, so a debugger may show and stop at the wrong lines",
    doing("build again, or check out the revision that was built"),
)


class MissingSources:
    """Knows every missing file of a report, so that one source tree that was moved gets one fix."""

    def __init__(self, missing: Iterable[SourceCheck]) -> None:
        by_top_folder: dict[tuple[str, ...], list[str]] = {}
        for source in missing:
            if is_absolute(source.path) and not (source.substitution or placeholder(source.path)):
                path = _with_slashes(source.path)
                by_top_folder.setdefault(tuple(path.split("/")[:2]), []).append(path)
        # A debugger compares paths as text, so the folders keep their recorded spelling.
        folders = (posixpath.commonprefix(paths).rpartition("/")[0] for paths in by_top_folder.values())
        self._trees = sorted(folders, reverse=True)

    def explain(self, source: SourceCheck) -> tuple[str, Fix]:
        """Return why `source` is missing, and how to lead a debugger to it."""
        if cause := placeholder(source.path):
            return cause.text, cause.remedy or NO_FIX
        if source.substitution:
            old, new = map(FolderPath, source.substitution)
            return "they are in another folder than the build recorded", _substituting(old, new)
        tree = next((folder for folder in self._trees if _with_slashes(source.path).startswith(folder + "/")), ".")
        fix = _substituting(FolderPath(tree or "/"), "FOLDER").when("with the sources in FOLDER")
        return "the build ran elsewhere, its paths were rewritten, or the files were removed", fix


def _substituting(old: str, new: str) -> Fix:
    """Return the commands that map one folder to another. A relative path needs a search folder instead."""
    command = "directory " if old == "." else sentence("set substitute-path {} ", Spelled(old, for_gdb))
    return Fix(
        steps=("give the debugger this command, and debugaudit this option:",),
        paste=(command + Spelled(new, for_gdb), "--source-map " + Spelled(old + "=" + new, for_shell)),
    )


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/")
