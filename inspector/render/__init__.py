"""Turns a report into text. Each output format has a module with `render(report, options)`, which judges nothing."""

from collections.abc import Iterable
from importlib import import_module

from ..model.report import Report
from .text import RenderOptions

# This maps each format to its module, which is imported only when it is needed.
RENDERERS = {"table": "table", "json": "json_report", "markdown": "markdown", "html": "html_page", "sarif": "sarif"}
# These formats go to somebody who does not have the file, so they also say which file it was and what has lines.
FOR_ATTACHING = ("markdown", "html")


def render(report: Report, output_format: str, options: RenderOptions) -> str:
    """Return the report in one of the formats of `RENDERERS`."""
    text: str = import_module(f"{__name__}.{RENDERERS[output_format]}").render(report, options)
    return text


def render_pieces(report: Report, output_format: str, options: RenderOptions) -> Iterable[str]:
    """Return the text of `render` in pieces. A table that lists a library's functions has hundreds of megabytes."""
    if output_format != "table":
        return [render(report, output_format, options)]
    from .table import pieces

    return pieces(report, options)
