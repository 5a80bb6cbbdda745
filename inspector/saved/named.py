"""Finds a saved report among the inputs of an audit. It counts only if it is named, never in a folder or a package."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...parsers.limits import Limits
from ..inputs.files import Inputs
from .document import is_report, refusal, refuse_fenced_report

if TYPE_CHECKING:
    from .report import SavedReport


def named_report(paths: Sequence[str], inputs: Inputs, limits: Limits, unusable: Sequence[str]) -> "SavedReport | None":
    """Return the saved report that `paths` name, if any. `unusable` holds the given options that need the binaries."""
    named = [file for file in inputs.files if file.named]
    for candidate in named:
        refuse_fenced_report(candidate)
    file = next(filter(is_report, named), None)
    if file is None:
        return None
    if len(paths) > 1:
        raise refusal(file, "is a saved report, which cannot be audited together with other paths")
    if unusable:
        raise refusal(file, f"is a saved report, and {unusable[0]} needs the binaries")
    from .report import load

    return load(file, limits)
