"""Sends the reports of one audit where `--format`, `-o`, `--also` and `--quiet` say."""

import argparse
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...parsers.binary.files import shown_path
from ...parsers.sentences import FilePath, sentence
from ..errors import EXIT_OK, UsageError, unknown_word
from ..model.report import Report, Severity
from ..render import RENDERERS, render_pieces
from ..render.text import RenderOptions, printable
from . import console

EXEMPTIONS = "exemptions"  # This format is a configuration, and no report.
FORMATS = (*RENDERERS, EXEMPTIONS)


class Destination(NamedTuple):
    """One report to write: its format and where it goes."""

    format: str
    path: str | None
    """The file to write, or None for standard output."""


def destinations_from(
    options: argparse.Namespace, inputs: Sequence[str | None], config: str | None
) -> list[Destination]:
    """Return the destination of `--format` and then those of `--also`, or raise UsageError if one is unusable."""
    asked = [(options.format, options.output), *map(_format_and_path, options.also)]
    destinations = [Destination(form, None if console.is_standard_output(path) else path) for form, path in asked]
    taken = set()
    for output_format, path in destinations:
        console.check_destination(path, inputs if output_format == EXEMPTIONS else [*inputs, config])
        if (place := path and os.path.realpath(path)) in taken:
            raise UsageError(
                sentence("two reports would go to {}", FilePath(shown_path(path)) if path else "standard output")
            )
        taken.add(place)
    return destinations


def deliver(report: Report, destinations: Iterable[Destination], options: RenderOptions, quiet: bool) -> None:
    """Write the report to every destination.

    Files come first, so that a PASS is never printed for a run that then fails to write them.
    """
    printed = None
    for output_format, path in destinations:
        if path is None:
            printed = output_format
        else:
            console.emit_pieces(render_pieces(report, output_format, options), path)
    if quiet and printed in (None, "table") and _needs_no_attention(report):
        console.emit(printable(report.headline) + "\n")
    elif printed is None:
        if report.verdict and report.exit_status != EXIT_OK:
            console.complain(report.headline)  # A build log should say why the step failed.
    elif printed != "table" or not _no_file_was_readable(report):
        console.emit_pieces(render_pieces(report, printed, options._replace(colour=console.wants_colour(None))))


def _format_and_path(text: str) -> tuple[str, str]:
    output_format, equals, path = text.partition("=")
    if not equals:
        raise UsageError(
            sentence("--also takes FORMAT=FILE, such as sarif=audit.sarif, and found {!r}", FilePath(text))
        )
    if output_format.lower() not in FORMATS:
        raise unknown_word("format", output_format, FORMATS)
    return output_format.lower(), os.path.expanduser(path)  # The shell does not expand a ~ that follows the =.


def _needs_no_attention(report: Report) -> bool:
    """Return whether `--quiet` may reduce the report to one line.

    Without a policy nothing passes or fails, and a warning is then what the user wants to see.
    """
    warns = any(finding.severity is not Severity.NOTE and not finding.exempt for finding in report.findings)
    return report.exit_status == EXIT_OK and (report.verdict is not None or not warns)


def _no_file_was_readable(report: Report) -> bool:
    """Return whether every file had a problem, in which case a table would only repeat the error messages."""
    return bool(report.files) and all(file.problem for file in report.files)
