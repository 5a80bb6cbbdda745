"""Writes the report as one self-contained web page."""

import base64
import hashlib
import sys
from collections.abc import Sequence
from importlib.resources import files as package_files
from typing import NamedTuple

import jinja2

from ...parsers.model import Level
from ..model.debug_size import DebugSize, debug_size_of
from ..model.image import DeviceImage
from ..model.report import FileReport, Report
from ..version import VERSION
from ..wording import byte_size, counted
from . import report_text
from .diagnosis_text import shown_diagnoses
from .html_kernels import grid, grid_entries, kernel_list
from .provenance import commands_in, compilers_in, files_with_lines
from .row_labels import is_cache
from .text import RenderOptions, printable
from .words import words_of

_MOST_BARS, _MOST_LISTED = 24, 500


class _Bar(NamedTuple):
    """The sizes of the code and of the debug data for one target and format."""

    label: str
    code: int
    debug: DebugSize


def render(report: Report, options: RenderOptions) -> str:
    """Return the page, which opens with the verdict and the diagnoses."""
    template, style, script = (
        package_files(__package__).joinpath(f"page.{ending}").read_text("utf-8") for ending in ("html", "css", "js")
    )
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined, finalize=_as_text
    )
    environment.filters |= {"bytes": byte_size, "counted": counted, "words": words_of}
    environment.tests["level"] = lambda word: word in list(Level)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    bars, placed = _bars(report.files), grid_entries(report.files, is_every_function=False)
    return environment.from_string(template).render(
        report=report,
        version=VERSION,
        sections=report_text.sections(report, options.verbose),
        is_cache=is_cache(report.files),
        verbose=options.verbose,
        grid=grid(placed),
        bars=bars,
        longest_bar=max((bar.code + bar.debug.unpacked for bar in bars), default=0) or 1,
        diagnoses=shown_diagnoses(report.diagnoses, options.verbose),
        cost=[*report_text.debug_size_note(report.files), *report_text.debug_parts_note(report.files)],
        footnotes=list(report_text.footnotes(report, options.verbose)),
        compilers=compilers_in(report.files),
        commands=commands_in(report.files),
        line_files=files_with_lines(report.files),
        most=sys.maxsize if options.verbose else _MOST_LISTED,
        kernels=kernel_list(grid_entries(report.files, is_every_function=True) if options.functions else placed),
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _as_text(value: object) -> object:
    """Escape the control characters of every text that goes into the page."""
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


def _bars(files: Sequence[FileReport]) -> list[_Bar]:
    alike: dict[str, list[DeviceImage]] = {}
    for image in (image for file in files for image in file.images if image.level is not Level.UNKNOWN):
        alike.setdefault(f"{image.content.target_id or image.arch or ''} {image.format}".strip(), []).append(image)
    labels = sorted(alike, key=lambda label: -sum(image.content.size for image in alike[label]))
    bars = [_bar(label, alike[label]) for label in labels[:_MOST_BARS]]
    if rest := labels[_MOST_BARS:]:
        bars.append(_bar(counted(len(rest), "other"), [image for label in rest for image in alike[label]]))
    return bars


def _bar(label: str, images: Sequence[DeviceImage]) -> _Bar:
    return _Bar(
        label, sum(max(0, image.content.size - image.content.debug_bytes) for image in images), debug_size_of(images)
    )
