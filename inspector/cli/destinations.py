"""Where the reports of one audit go: `--format` with `-o`, `--also` and `--quiet`."""

import argparse
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...parsers.binary.files import shown_path
from ...parsers.sentences import FilePath, sentence
from ..errors import EXIT_OK, UsageError, unknown_word
from ..model.report import Report, Severity
from ..render import RENDERERS, render
from ..render.text import RenderOptions, printable
from . import console


class Destination(NamedTuple):
    format: str
    path: str | None  # None for standard output


def destinations_from(options: argparse.Namespace, inputs: Sequence[str | None]) -> list[Destination]:
    """Checked before the work starts. The first is that of `--format`."""
    asked = [(options.format, options.output), *map(_format_and_path, options.also)]
    destinations = [Destination(form, None if console.is_standard_output(path) else path) for form, path in asked]
    taken = set()
    for _, path in destinations:
        console.check_destination(path, inputs)
        if (place := path and os.path.realpath(path)) in taken:
            raise UsageError(
                sentence("two reports would go to {}", FilePath(shown_path(path)) if path else "standard output")
            )
        taken.add(place)
    return destinations


def deliver(report: Report, destinations: Iterable[Destination], functions: bool, quiet: bool) -> None:
    """Files come first, so that a PASS is never printed for a run that then fails to write them."""
    printed = None
    for output_format, path in destinations:
        if path is None:
            printed = output_format
        else:
            console.emit(render(report, output_format, RenderOptions(functions)), path)
    if quiet and printed in (None, "table") and _needs_no_attention(report):
        console.emit(printable(report.headline) + "\n")
    elif printed is None:
        if report.verdict and report.exit_status != EXIT_OK:
            console.complain(report.headline)  # a build log should say why the step failed
    elif printed != "table" or not _no_file_was_readable(report):
        console.emit(render(report, printed, RenderOptions(functions, console.wants_colour(None))))


def _format_and_path(text: str) -> tuple[str, str]:
    output_format, equals, path = text.partition("=")
    if not equals:
        raise UsageError(
            sentence("--also takes FORMAT=FILE, such as sarif=audit.sarif, and found {!r}", FilePath(text))
        )
    if output_format.lower() not in RENDERERS:
        raise unknown_word("format", output_format, RENDERERS)
    return output_format.lower(), os.path.expanduser(path)  # no shell expands a ~ that follows the =


def _needs_no_attention(report: Report) -> bool:
    """Without a policy there is no pass, and a warning is what the user came for."""
    warns = any(finding.severity is not Severity.NOTE and not finding.exempt for finding in report.findings)
    return report.exit_status == EXIT_OK and (report.verdict is not None or not warns)


def _no_file_was_readable(report: Report) -> bool:
    return bool(report.files) and all(file.problem for file in report.files)
