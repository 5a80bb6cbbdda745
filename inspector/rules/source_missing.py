import posixpath
from collections.abc import Iterator, Sequence

from ...parsers.paths import is_absolute, normalized
from ...parsers.sentences import FilePath, FolderPath, Spelled, sentence
from ..model.image import DeviceImage
from ..model.image_details import SourceCheck, SourceState
from ..model.report import Severity
from ..quoting import for_gdb, for_shell
from ..toolchains import toolchain_sources
from ..toolchains.advice import Advice
from .rule import Hit, Rule, Subject, Topic, Use

_TELL = "give the debugger this command, and debugaudit this option:"


def check(subject: Subject) -> Iterator[Hit]:
    missing = list(sources_that_are(SourceState.MISSING, subject))
    lost = [source for _, source in missing if not (source.substitution or toolchain_sources.placeholder(source.path))]
    folders = _common_folders(lost)
    for image, source in missing:
        given = toolchain_sources.placeholder(source.path) or _to_find(source, folders)
        yield Hit(
            image,
            "{sources} {is} missing",
            sentence("{} is not here", FilePath(source.path)),
            given,
            source=normalized(source.path),
        )


def sources_that_are(state: SourceState, subject: Subject) -> Iterator[tuple[DeviceImage, SourceCheck]]:
    for image in subject.code:
        sources = image.details.sources or ()
        yield from ((image, source) for source in sources if source.state is state and not source.is_toolchain_file)


def needs_sources(image: DeviceImage, subject: Subject) -> str | None:
    return "it needs --sources" if image.details.sources is None else None


def _to_find(source: SourceCheck, folders: Sequence[str]) -> Advice:
    if source.substitution:
        cause = "they are in another folder than the build recorded"
        return Advice(cause, _TELL, paste=_to_paste(*map(FolderPath, source.substitution)))
    cause = "the build ran elsewhere, its paths were rewritten, or the files were removed"
    old = next((folder for folder in folders if _with_slashes(source.path).startswith(folder + "/")), ".")
    return Advice(cause, f"with the sources in FOLDER, {_TELL}", paste=_to_paste(FolderPath(old or "/"), "FOLDER"))


def _to_paste(old: str, new: str) -> tuple[str, str]:
    """A relative path has nothing to substitute, and is looked for in the debugger's list of folders."""
    command = "directory " if old == "." else sentence("set substitute-path {} ", Spelled(old, for_gdb))
    return command + Spelled(new, for_gdb), "--source-map " + Spelled(old + "=" + new, for_shell)


def _common_folders(sources: Sequence[SourceCheck]) -> list[str]:
    """For the absolute paths that start alike, the deepest folder that holds them all."""
    by_start: dict[tuple[str, ...], list[str]] = {}
    for path in (_with_slashes(source.path) for source in sources if is_absolute(source.path)):
        by_start.setdefault(tuple(path.split("/")[:2]), []).append(path)
    # As it is spelt, for a debugger compares text.
    return sorted((posixpath.commonprefix(paths).rpartition("/")[0] for paths in by_start.values()), reverse=True)


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/")


RULE = Rule(
    "source-missing",
    Severity.WARNING,
    Topic.OTHER,
    "A file that has lines is not at its recorded path.",
    """A debugger then stops at the line and shows no text. The rule needs `--sources`. If the file lies under the
    working folder, or in or above the binary's, the finding gives the exact `set substitute-path` line for gdb,
    cuda-gdb and rocgdb. `--source-map OLD=NEW` applies the same rule to the audit.

    A toolchain's own headers are counted, and make no finding. Neither does a shader that holds its source text.""",
    check,
    needs_sources,
    hinders=Use.NOTHING,
)
