"""Offers the work of the command line as Python functions."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ..parsers.limits import Limits
from ..parsers.model import ReadOptions
from .audit_request import AuditRequest
from .auditing import editor_for, finder_for, run
from .errors import UsageError
from .inputs.exclusion import exclusion_from
from .inputs.files import Inputs, gather
from .model.map_strings import escape_invalid_bytes
from .model.report import Report
from .model.selection import Selector
from .policy import config as configuration
from .policy.policy import Policy
from .redaction import redacted
from .scan.details import DetailOptions
from .scan.scan import ScanOptions
from .symbols.names import demangling

if TYPE_CHECKING:
    from .commands.compare.builds import Build
    from .commands.compare.code import CodeComparison
    from .commands.compare.stages import StageComparison
    from .commands.compare.two_builds import Comparison
    from .commands.where.results import Whereabouts

Path = str | os.PathLike[str]
Texts = str | Iterable[str]


@demangling()
def audit(
    *paths: Path | Iterable[Path],
    require: str | None = None,
    max: str | None = None,
    fail_on: Texts | None = None,
    allow_empty: bool = False,
    config: Path | None = None,
    exclude: Texts = (),
    arch: Texts = (),
    kernel: Texts = (),
    unit: Texts = (),
    deep: bool = False,
    build: Path | None = None,
    sources: bool = False,
    source_map: Texts = (),
    follow_libs: bool = False,
    redact: bool = False,
    redact_names: bool = False,
    jobs: int = 1,
    limits: Limits | None = None,
) -> Report:
    """Audit files and folders. Each keyword means what the flag of that name does.

    Unlike the command, it reads a configuration only if given one, and starts no worker unless `jobs` says so.
    What cannot be read is in the report. A missing path, or a bad level, rule or configuration, raises `UsageError`.
    """
    names, kernel = _names(paths, jobs), _texts(kernel)
    policy = Policy() if config is None else configuration.load(os.fspath(config))
    policy = policy.with_flags(require, max, None if fail_on is None else _texts(fail_on), allow_empty)
    finder = finder_for(sources, _texts(source_map))
    read_options = DetailOptions(deep, kernels=kernel, sources=bool(finder)).read_options()
    scan_options = ScanOptions(read_options, limits or Limits(), jobs)
    editor = editor_for(None if build is None else os.fspath(build), scan_options.limits)
    wanted = Selector(arch=_texts(arch), kernel=kernel, unit=_texts(unit))
    exclusion = exclusion_from(_texts(exclude), policy.exclude, policy.config)
    with gather(names, follow_libs, scan_options.limits, exclusion) as inputs:
        report = run(names, inputs, AuditRequest(scan_options, policy, wanted, editor=editor, finder=finder))
    return escape_invalid_bytes(redacted(report, redact, redact_names))


@demangling()
def compare(
    old: Path,
    new: Path,
    *,
    fail_on: Texts = "fell",
    arch: Texts = (),
    kernel: Texts = (),
    unit: Texts = (),
    follow_libs: bool = False,
    redact: bool = False,
    redact_names: bool = False,
    jobs: int = 1,
    limits: Limits | None = None,
) -> "Comparison":
    """Return the kernels whose level fell or rose between two builds. Each is a file, a folder or a saved report."""
    from .commands.compare import two_builds as command

    directions = command.parse_directions(_texts(fail_on))
    wanted = Selector(arch=_texts(arch), kernel=_texts(kernel), unit=_texts(unit))
    before, after = _builds([old, new], wanted, follow_libs, jobs, limits)
    return escape_invalid_bytes(redacted(command.compare(before, after, directions), redact, redact_names))


@demangling()
def compare_code(
    old: Path,
    new: Path,
    *,
    arch: Texts = (),
    kernel: Texts = (),
    unit: Texts = (),
    follow_libs: bool = False,
    redact: bool = False,
    redact_names: bool = False,
    jobs: int = 1,
    limits: Limits | None = None,
) -> "CodeComparison":
    """Return the functions whose machine code differs between two builds. Each is a file or a folder."""
    from .commands.compare import build_code, code

    wanted = Selector(arch=_texts(arch), kernel=_texts(kernel), unit=_texts(unit))
    before, after = _builds([old, new], wanted, follow_libs, jobs, limits, build_code.read_code)
    return escape_invalid_bytes(redacted(code.compare_code(before, after), redact, redact_names))


@demangling()
def compare_stages(
    *paths: Path,
    in_order: bool = False,
    fail_on: Texts = "fell",
    arch: Texts = (),
    kernel: Texts = (),
    unit: Texts = (),
    follow_libs: bool = False,
    redact: bool = False,
    redact_names: bool = False,
    jobs: int = 1,
    limits: Limits | None = None,
) -> "StageComparison":
    """Find the step at which a level fell, among a build's temporary files or among paths that are `in_order`."""
    from .commands.compare.stages import stages
    from .commands.compare.two_builds import parse_directions

    directions = parse_directions(_texts(fail_on))
    wanted = Selector(arch=_texts(arch), kernel=_texts(kernel), unit=_texts(unit))
    builds = _builds(paths, wanted, follow_libs, jobs, limits)
    return escape_invalid_bytes(redacted(stages(builds, in_order, directions), redact, redact_names))


@demangling()
def where(
    paths: Path | Iterable[Path],
    *locations: str,
    lines_from: Path | Iterable[Path] = (),
    arch: Texts = (),
    kernel: Texts = (),
    unit: Texts = (),
    follow_libs: bool = False,
    redact: bool = False,
    redact_names: bool = False,
    jobs: int = 1,
    limits: Limits | None = None,
) -> "Whereabouts":
    """Look up offsets (`kernel+0x1a0`), addresses, functions and source lines (`FILE:LINE`), as the command does.

    Without a location, `paths` must lead to one CUDA core dump, and the result has its `crash` and `stacks`.
    """
    from .commands.where.lines_from import second_build
    from .commands.where.run import search_for

    names, rebuilt = _names([paths], jobs), _flattened([lines_from])
    search, scan_options = search_for(locations, bool(rebuilt)), ScanOptions(ReadOptions(), limits or Limits(), jobs)
    wanted = Selector(arch=_texts(arch), kernel=_texts(kernel), unit=_texts(unit))
    with (
        gather(names, follow_libs, scan_options.limits) as inputs,
        second_build(rebuilt, follow_libs, scan_options, wanted) as second,
    ):
        found = search(inputs, scan_options, wanted, second)
    return escape_invalid_bytes(redacted(found, redact, redact_names))


def _builds(
    paths: Iterable[Path],
    wanted: Selector,
    follow_libs: bool,
    jobs: int,
    limits: Limits | None,
    read: "Callable[[str, Inputs, ScanOptions, Selector], Build] | None" = None,
) -> "list[Build]":
    from .commands.compare.builds import read_build

    builds, scan_options = [], ScanOptions(ReadOptions(), limits or Limits(), jobs)
    for name in _names(paths, jobs):
        with gather([name], follow_libs, scan_options.limits) as inputs:
            builds.append((read or read_build)(name, inputs, scan_options, wanted))
    return builds


def _names(paths: Iterable[Path | Iterable[Path]], jobs: int) -> list[str]:
    """Return the paths as a flat list of strings. Raise `UsageError` if there is none, or if `jobs` is below 1."""
    names = _flattened(paths)
    if not names or jobs < 1:
        raise UsageError("jobs must be 1 or more" if names else "no path given")
    return names


def _flattened(paths: Iterable[Path | Iterable[Path]]) -> list[str]:
    return [os.fspath(path) for item in paths for path in ([item] if isinstance(item, str | os.PathLike) else item)]


def _texts(value: Texts) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)
