"""One module per output format. Each has `render(report, view)`, which returns text and decides nothing."""

from importlib import import_module

from ..model.report import Report
from .text import RenderOptions

# Imported when asked for.
RENDERERS = {"table": "table", "json": "json_report", "markdown": "markdown", "html": "html_page", "sarif": "sarif"}
# These are passed to somebody who does not have the file, so they also say which file it was and what has lines.
FOR_ATTACHING = ("markdown", "html")


def render(report: Report, output_format: str, options: RenderOptions) -> str:
    text: str = import_module(f"{__name__}.{RENDERERS[output_format]}").render(report, options)
    return text
