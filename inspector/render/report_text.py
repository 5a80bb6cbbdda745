"""What the formats for people all say, apart from the table: headings, merged findings and footnotes."""

from collections.abc import Iterator, Sequence

from ..model.debug_size import debug_size_of
from ..model.image import DeviceImage, Role
from ..model.report import BuildReport, Diagnosis, FileReport, Report, SourceCounts, SourcesReport, Verdict
from ..model.unmatched import notices
from ..symbols.names import demangled
from ..wording import byte_size, counted, listed, shortened

# More files than this share one table and one list of findings.
_MOST_SECTIONS = 4
_MOST_VARIABLES, _MOST_DOUBTS = 30, 10


def sections(report: Report) -> list[Sequence[FileReport]]:
    is_shared = len(report.files) > _MOST_SECTIONS or is_cache(report.files)
    return [report.files] if is_shared else [[file] for file in report.files]


def is_cache(files: Sequence[FileReport]) -> bool:
    return any(file.images for file in files) and all(image.cached for file in files for image in file.images)


def heading(files: Sequence[FileReport]) -> tuple[str, str]:
    """A name, and what it is."""
    images = [image for file in files for image in file.images]
    code = [image for image in images if image.role is Role.CODE] or images
    built = [listed(filter(None, (image.model for image in code)), most=5), *_compilers(code)]
    if len(files) > 1:
        content = f"JIT cache of {counted(len(images), 'image')}" if is_cache(files) else counted(len(images), "image")
        return counted(len(files), "file"), ", ".join(filter(None, (content, *built)))
    file = files[0]
    is_stripped = any(image.host and image.host.stripped and not image.members for image in images)
    state = "" if images or file.findings or file.left_out else file.problem or "no device code"
    members = {image.members for image in images}
    # The table names the members only where there are several.
    place = f"device code in {'!'.join(*members)}" if len(members) == 1 and any(members) else ""
    facts = (file.description, "stripped" if is_stripped else "", place, *built, state)
    return "standard input" if file.path == "-" else file.path, ", ".join(filter(None, facts))


def _compilers(images: Sequence[DeviceImage]) -> Iterator[str]:
    distinct = set(filter(None, (image.compiler for image in images)))
    if not distinct and (candidates := [name for image in images for name in image.candidates]):
        yield f"probably from {listed(candidates, most=5, joint='or')}"
    for name in sorted({compiler.name for compiler in distinct}):
        known = (compiler for compiler in distinct if compiler.name == name and compiler.version)
        versions = [compiler.version for compiler in sorted(known, key=lambda c: (c.major, c.version))]
        yield f"{name} {versions[0]} to {versions[-1]}" if len(versions) > 2 else f"{name} {listed(versions)}".strip()


def shared_line(diagnoses: Sequence[Diagnosis]) -> list[str]:
    """Return the one line that stands for the routine notes, if there are any."""
    contents = listed((content for diagnosis in diagnoses for content in diagnosis.contents), most=9)
    return [f"Also inside: {contents} (--verbose shows them)."] if contents else []


def main_rules(diagnosis: Diagnosis) -> list[str]:
    """Return the ids of the rules that a diagnosis is shown under."""
    return [rule for rule in diagnosis.rules if rule not in diagnosis.side_effects]


def debug_size_note(files: Sequence[FileReport], title: str = "Total debug data") -> list[str]:
    images = [image for file in files for image in file.images if image.content.debug_bytes]
    cost, size = debug_size_of(images), sum(file.size for file in files)
    if not cost.unpacked:
        return []
    # The images of a thin archive, for one, lie in other files.
    is_inside = sum(image.content.size * image.compression_ratio for image in images) <= size + 1
    whole = f", in {'a file' if len(files) == 1 else 'files'} of {byte_size(size)}" if is_inside else ""
    return [f"{title}: {cost}{whole}"]


def total_debug_size_note(report: Report) -> list[str]:
    """Where several of them have a total of their own."""
    totals = sum(bool(debug_size_note(files)) for files in sections(report))
    return debug_size_note(report.files, "Total over all files") if totals > 1 else []


def asked_note(files: Sequence[FileReport]) -> list[str]:
    """The footnote to the Asked column, if it needs one. `(host)` in a cell needs no more."""
    requests = (i.asked for file in files for i in file.images if i.asked and i.asked.tool and i.role is Role.CODE)
    evidence = listed((request.evidence for request in dict.fromkeys(requests)), most=4)
    return [f"Asked: from {evidence}"] if evidence else []


def remarks(files: Sequence[FileReport]) -> list[str]:
    images = [image for file in files for image in file.images]
    said = [remark for image in images for remark in image.content.remarks]
    said += [f"taken for {image.vendor.name}: {image.vendor.evidence}" for image in images if image.vendor]
    said += [check.reason for image in images if (check := image.llvm_check) and check.discards is None]
    said += _gone_variables(images)
    if left_out := sum(file.left_out for file in files):
        said.append(f"{counted(left_out, 'image')} left out by the filters")
    if len(files) > 1:
        said += [f"{file.path} {file.problem}" for file in files if file.problem]
        if bare := [file.path for file in files if not (file.images or file.findings or file.problem or file.left_out)]:
            said.append(f"no device code in {listed(bare)}")
    return list(dict.fromkeys(said))


def _gone_variables(images: Sequence[DeviceImage]) -> Iterator[str]:
    targets: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for image in images:
        for kernel, gone in image.gone_variables.items():
            targets.setdefault((kernel, gone), []).append(image.target)
    for (kernel, gone), alike in targets.items():
        names = f"no location for {listed(gone, most=_MOST_VARIABLES)}" if gone else "every variable has a location"
        yield f"{demangled(kernel)} on {listed(alike)}: {names}"


def footnotes(report: Report) -> Iterator[str]:
    if report.skipped:
        yield "Skipped: " + ", ".join(counted(count, kind) for kind, count in report.skipped.items())
    if report.missing_libraries:
        yield "Libraries not found: " + listed(report.missing_libraries, most=20)
    if report.sources:
        yield _sources_note(report.sources)
    if report.build:
        yield from _build_notes(report.build)
    if report.policy.config:
        yield f"Configuration: {report.policy.config}{', which sets no policy' if report.policy.config_is_idle else ''}"
    yield from notices(report.unmatched_filters)
    for override in report.policy.overrides:
        if not override.used:
            yield f"Unused override for {override.scope}: it matches nothing"
    for exemption in report.policy.exemptions:
        yield f"{'Exemption' if exemption.used else 'Unused exemption'} for {exemption.scope}: {exemption.reason}"
    # The first is the headline.
    others = report.undecided[1:] if report.verdict is Verdict.UNDECIDED else report.undecided
    yield from (f"Undecided: {reason}" for reason in shortened(others, _MOST_DOUBTS))


def _sources_note(checked: SourcesReport) -> str:
    def tally(counts: SourceCounts) -> str:
        return ", ".join(f"{count:,} {state}" for state, count in counts._asdict().items() if count)

    note = f"Source files: {tally(checked.own) or 'none to look for'}"
    return f"{note}; toolchain headers: {tally(checked.toolchain)}" if any(checked.toolchain) else note


def _build_notes(build: BuildReport) -> Iterator[str]:
    if not build.matched:
        yield f"{build.path} matches nothing here: it has {counted(build.commands, 'command')} for device code"
    if build.newer_than:
        yield f"{build.path} is newer than {listed(build.newer_than)}, so its flags may not be those of that build"
    yield from (f"Compile command left out: {reason}" for reason in shortened(build.left_out, 3))
