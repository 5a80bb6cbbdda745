"""Tells which debug level reached each GPU image in a binary. These names are the public API; see docs/api.md."""

from ..parsers.limits import Limits
from ..parsers.model import Format, Level
from .api import audit
from .errors import UsageError
from .report import DeviceImage, FileReport, Finding, Function, Report, Role, Severity, Status, Verdict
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
]
