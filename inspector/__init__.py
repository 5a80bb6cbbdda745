"""Tells which debug level reached each GPU image in a binary. These names are the public API; see docs/api.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from .version import VERSION as __version__

if TYPE_CHECKING:
    from ..parsers.limits import Limits
    from ..parsers.model import Format, Level
    from .api import audit, compare, compare_code, compare_stages, where
    from .commands.where.results import (
        Frame,
        Gpu,
        GpuException,
        LineLookup,
        Lookup,
        Outcome,
        Place,
        StackCall,
        ThreadStack,
        Whereabouts,
    )
    from .errors import UsageError
    from .model.fix import Environment, Fix, Options
    from .model.image import DeviceImage, Function, Role
    from .model.report import Diagnosis, FileReport, Finding, Report, Severity, Status, Verdict

_NAMES_IN = {
    "..parsers.limits": ("Limits",),
    "..parsers.model": ("Format", "Level"),
    ".api": ("audit", "compare", "compare_code", "compare_stages", "where"),
    ".commands.where.results": (
        "StackCall",
        "Frame",
        "Gpu",
        "GpuException",
        "LineLookup",
        "Lookup",
        "Outcome",
        "Place",
        "ThreadStack",
        "Whereabouts",
    ),
    ".errors": ("UsageError",),
    ".model.image": ("DeviceImage", "Function", "Role"),
    ".model.fix": ("Environment", "Fix", "Options"),
    ".model.report": ("Diagnosis", "FileReport", "Finding", "Report", "Severity", "Status", "Verdict"),
}

__all__ = [
    "DeviceImage",
    "Diagnosis",
    "Environment",
    "FileReport",
    "Finding",
    "Fix",
    "Format",
    "Frame",
    "Function",
    "Gpu",
    "GpuException",
    "Level",
    "Limits",
    "LineLookup",
    "Lookup",
    "Options",
    "Outcome",
    "Place",
    "Report",
    "Role",
    "Severity",
    "StackCall",
    "Status",
    "ThreadStack",
    "UsageError",
    "Verdict",
    "Whereabouts",
    "__version__",
    "audit",
    "compare",
    "compare_code",
    "compare_stages",
    "where",
]


def __getattr__(name: str) -> object:
    """Each name is imported when it is asked for, so that the command line loads only what it runs."""
    for module, names in _NAMES_IN.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
