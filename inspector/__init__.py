"""Tells which debug level reached each GPU image in a binary. These names are the public API; see docs/api.md."""

from typing import TYPE_CHECKING

from ..parsers.lazy import load_module
from ..parsers.limits import Limits
from ..parsers.model import Format, Level
from .api import audit, compare, compare_stages, where
from .errors import UsageError
from .model.image import DeviceImage, Function, Role
from .model.report import FileReport, Finding, Report, Severity, Status, Verdict
from .version import VERSION as __version__

if TYPE_CHECKING:
    from .commands.where.results import Frame, LineLookup, Lookup, Outcome, Place, Whereabouts

_OF_WHERE = ("Frame", "LineLookup", "Lookup", "Outcome", "Place", "Whereabouts")

__all__ = [
    "DeviceImage",
    "FileReport",
    "Finding",
    "Format",
    "Frame",
    "Function",
    "Level",
    "Limits",
    "LineLookup",
    "Lookup",
    "Outcome",
    "Place",
    "Report",
    "Role",
    "Severity",
    "Status",
    "UsageError",
    "Verdict",
    "Whereabouts",
    "__version__",
    "audit",
    "compare",
    "compare_stages",
    "where",
]


def __getattr__(name: str) -> object:
    """An audit does not wait for the types of `where`."""
    if name not in _OF_WHERE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(load_module(".commands.where.results", __name__), name)
