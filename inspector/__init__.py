"""Tells which debug level reached each GPU image in a binary. These names are the public API; see docs/api.md."""

from ..parsers.limits import Limits
from ..parsers.model import Format, Level
from .api import audit, compare, compare_stages, where
from .errors import UsageError
from .model.image import DeviceImage, Function, Role
from .model.report import FileReport, Finding, Report, Severity, Status, Verdict
from .version import VERSION as __version__

__all__ = [
    "DeviceImage",
    "FileReport",
    "Finding",
    "Format",
    "Function",
    "Level",
    "Limits",
    "Report",
    "Role",
    "Severity",
    "Status",
    "UsageError",
    "Verdict",
    "__version__",
    "audit",
    "compare",
    "compare_stages",
    "where",
]
