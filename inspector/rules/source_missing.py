import posixpath
from collections.abc import Iterator, Sequence

from ...parsers.paths import is_absolute, normalized
from ..model.examination import Source, SourceState, Substitution
from ..model.image import DeviceImage
from ..model.report import Severity
from ..toolchains import source_names
from ..toolchains.advice import Advice
from .rule import Hit, Rule, Subject, Topic, Use


def check(subject: Subject) -> Iterator[Hit]:
    missing = list(sources_that_are(SourceState.MISSING, subject))
    lost = [source for _, source in missing if not (source.substitution or source_names.placeholder(source.path))]
    folders = _common_folders(lost)
    for image, source in missing:
        given = source_names.placeholder(source.path) or _to_find(source, folders)
        yield Hit(image, "{sources} {is} missing", f"{source.path} is not here", given, source=normalized(source.path))


def sources_that_are(state: SourceState, subject: Subject) -> Iterator[tuple[DeviceImage, Source]]:
    for image in subject.code:
        sources = image.examination.sources or ()
        yield from ((image, source) for source in sources if source.state is state and not source.is_toolchains)


def needs_sources(image: DeviceImage, subject: Subject) -> str | None:
    return "it needs --sources" if image.examination.sources is None else None


def _to_find(source: Source, folders: Sequence[str]) -> Advice:
    if source.substitution:
        return Advice("they are in another folder than the build recorded", _commands(source.substitution))
    cause = "the build ran elsewhere, its paths were rewritten, or the files were removed"
    old = next((folder for folder in folders if _with_slashes(source.path).startswith(folder + "/")), ".")
    return Advice(cause, f"with the sources in FOLDER, {_commands(Substitution(old or '/', 'FOLDER'))}")


def _commands(rule: Substitution) -> str:
    """A relative path has nothing to substitute, and is looked for in the debugger's list of folders."""
    old, new = (f'"{folder}"' if " " in folder else folder for folder in rule)
    command = f"directory {new}" if old == "." else f"set substitute-path {old} {new}"
    return f"in the debugger: {command} (here: --source-map {old}={new})"


def _common_folders(sources: Sequence[Source]) -> list[str]:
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
