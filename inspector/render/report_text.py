"""Words the headings, remarks and footnotes that the terminal, Markdown and HTML share."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...parsers.sentences import FilePath, join, sentence
from ..model.debug_size import debug_parts_of, debug_size_of
from ..model.image import DeviceImage, Role
from ..model.report import BuildReport, FileReport, Report, SourceCounts, SourcesReport, Verdict
from ..model.unmatched import notices
from ..symbols.display import display_name
from ..wording import byte_size, counted, listed, percent, shortened
from .exemption import policy_notes
from .image_table import ImageTable, image_table
from .row_labels import is_cache

_MOST_SAVED_NOTES = 10
_MOST_VARIABLES, _MOST_UNDECIDED, _MOST_REMARKS = 30, 10, 8


class Section(NamedTuple):
    """A heading, a table of images and the notes below it."""

    files: Sequence[FileReport]
    name: str
    description: str
    table: ImageTable
    notes: list[str]


def sections(report: Report, verbose: bool) -> list[Section]:
    """Return one section for all the files, or with `verbose`, one for each."""
    groups: list[Sequence[FileReport]] = [[file] for file in report.files] if verbose else [report.files]
    return [_section(report, files, verbose) for files in groups if files]


def _section(report: Report, files: Sequence[FileReport], verbose: bool) -> Section:
    folder = report.inputs[0] if len(report.inputs) == 1 and len(files) > 1 else None
    is_inside = folder and all(file.path.startswith(folder) and file.path != folder for file in files)
    table = image_table(files, folder if is_inside else None, verbose)
    notes = [*table.notes, *(debug_size_note(files) if table.needs_total else ())]
    if verbose:
        notes += [*debug_parts_note(files), *_locations(files), *_how_it_was_told(files), *remarks(files)]
    else:
        notes += shortened(remarks(files), _MOST_REMARKS)
    name, description = (
        _file_heading(files[0]) if len(files) == 1 else _shared_heading(files, folder if is_inside else None)
    )
    return Section(files=files, name=name, description=description, table=table, notes=notes)


def _file_heading(file: FileReport) -> tuple[str, str]:
    images = file.images
    is_stripped = any(image.host and image.host.stripped and not image.members for image in images)
    state = "" if images or file.findings or file.left_out else file.problem or "no device code"
    members = {image.members for image in images}
    # The table names the members only where there are several.
    place = "device code in " + FilePath("!".join(*members)) if len(members) == 1 and any(members) else ""
    facts = (file.description, "stripped" if is_stripped else "", place, *_built_with(images), state)
    return "standard input" if file.path == "-" else file.path, join(", ", filter(None, facts))


def _shared_heading(files: Sequence[FileReport], folder: str | None) -> tuple[str, str]:
    images = [image for file in files for image in file.images]
    count = counted(len(files), "file")
    content = f"JIT cache of {counted(len(images), 'image')}" if is_cache(files) else count if folder else ""
    return folder or count, ", ".join(filter(None, (content, *_built_with(images))))


def _built_with(images: Sequence[DeviceImage]) -> list[str]:
    """Return the programming models and the compilers of the user's code."""
    code = [image for image in images if image.role is Role.CODE] or images
    return [listed(filter(None, (image.model for image in code)), most=5), *_compilers(code)]


def _compilers(images: Sequence[DeviceImage]) -> Iterator[str]:
    distinct = set(filter(None, (image.compiler for image in images)))
    if not distinct and (candidates := [name for image in images for name in image.candidates]):
        yield f"probably from {listed(candidates, most=5, joint='or')}"
    for name in sorted({compiler.name for compiler in distinct}):
        known = (compiler for compiler in distinct if compiler.name == name and compiler.version)
        versions = [compiler.version for compiler in sorted(known, key=lambda c: (c.major, c.version))]
        yield f"{name} {versions[0]} to {versions[-1]}" if len(versions) > 2 else f"{name} {listed(versions)}".strip()


def debug_size_note(files: Sequence[FileReport], title: str = "Total debug data") -> list[str]:
    """Return a sentence with the total size of the debug data, if there is any."""
    images = [image for file in files for image in file.images if image.content.debug_bytes]
    cost, size = debug_size_of(images), sum(file.size for file in files)
    if not cost.unpacked:
        return []
    # The images of a thin archive, for one, lie in other files.
    is_inside = sum(image.content.size * image.compression_ratio for image in images) <= size + 1
    whole = f", in {'a file' if len(files) == 1 else 'files'} of {byte_size(size)}" if is_inside else ""
    return [f"{title}: {cost}{whole}"]


def debug_parts_note(files: Sequence[FileReport]) -> list[str]:
    """Return a sentence that says what the debug data consists of, if there is any."""
    parts = debug_parts_of(image for file in files for image in file.images)
    total = sum(parts.values())
    shares = (f"{part} {byte_size(size)} ({percent(size / total)})" for part, size in parts.items())
    return [f"Debug data by kind, unpacked: {', '.join(shares)}"] if parts else []


def _locations(files: Sequence[FileReport]) -> list[str]:
    images = (image for file in files for image in file.images if image.location)
    return [sentence("Image {} is in {}", image.id, FilePath(image.location)) for image in images]


def _how_it_was_told(files: Sequence[FileReport]) -> list[str]:
    """Return the evidence for what was asked, and for calling an image a vendor's."""
    images = [image for file in files for image in file.images]
    said = [f"Asked: from {image.asked.evidence}" for image in images if image.asked and image.role is Role.CODE]
    said += [f"Recognised as {image.vendor.name}: {image.vendor.evidence}" for image in images if image.vendor]
    return list(dict.fromkeys(said))


def remarks(files: Sequence[FileReport]) -> list[str]:
    """Return what a reader should know about the files that is no finding."""
    images = [image for file in files for image in file.images]
    said = [remark for image in images for remark in image.content.remarks]
    said += [check.reason for image in images if (check := image.llvm_check) and check.discards is None]
    said += _gone_variables(images)
    if left_out := sum(file.left_out for file in files):
        said.append(f"{counted(left_out, 'image')} left out by the filters")
    if len(files) > 1:
        said += [sentence("{} {}", FilePath(file.path), file.problem) for file in files if file.problem]
        if bare := [file.path for file in files if not (file.images or file.findings or file.problem or file.left_out)]:
            said.append("no device code in " + listed(map(FilePath, bare)))
    return list(dict.fromkeys(said))


def _gone_variables(images: Sequence[DeviceImage]) -> Iterator[str]:
    targets: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for image in images:
        for kernel, gone in image.gone_variables.items():
            targets.setdefault((kernel, gone), []).append(image.target)
    for (kernel, gone), alike in targets.items():
        names = f"no location for {listed(gone, most=_MOST_VARIABLES)}" if gone else "every variable has a location"
        yield f"{display_name(kernel)} on {listed(alike)}: {names}"


def footnotes(report: Report, verbose: bool = False) -> Iterator[str]:
    """Yield the sentences about the run as a whole: what was skipped, the configuration, and what stays undecided."""
    if verbose and sum(bool(debug_size_note([file])) for file in report.files) > 1:
        yield from debug_size_note(report.files, "Total over all files")
    yield from report.basis.notes if verbose else shortened(report.basis.notes, _MOST_SAVED_NOTES)
    if report.skipped:
        yield "Skipped: " + ", ".join(counted(count, kind) for kind, count in report.skipped.items())
    if report.missing_libraries:
        yield "Libraries not found: " + listed(map(FilePath, report.missing_libraries), most=20)
    if report.sources:
        yield _sources_note(report.sources)
    if report.build:
        yield from _build_notes(report.build, verbose)
    if report.policy.config:
        idle = ", which sets no policy" if report.policy.config_is_idle else ""
        yield sentence("Configuration: {}{}", FilePath(report.policy.config), idle)
    yield from notices(report.unmatched_filters)
    yield from policy_notes(report.policy)
    # The first is the headline.
    others = report.undecided[1:] if report.verdict is Verdict.UNDECIDED else report.undecided
    yield from ("Undecided: " + reason for reason in (others if verbose else shortened(others, _MOST_UNDECIDED)))


def _sources_note(checked: SourcesReport) -> str:
    def tally(counts: SourceCounts) -> str:
        return ", ".join(f"{count:,} {state}" for state, count in counts._asdict().items() if count)

    note = f"Source files: {tally(checked.own) or 'none to look for'}"
    return f"{note}; toolchain headers: {tally(checked.toolchain)}" if any(checked.toolchain) else note


def _build_notes(build: BuildReport, verbose: bool) -> Iterator[str]:
    if not build.matched:
        yield f"{build.path} matches nothing here: it has {counted(build.commands, 'command')} for device code"
    if build.newer_than:
        yield f"{build.path} is newer than {listed(build.newer_than)}, so its flags may not be those of that build"
    yield from (
        f"Compile command left out: {reason}"
        for reason in (build.left_out if verbose else shortened(build.left_out, 3))
    )
