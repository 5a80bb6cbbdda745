"""Defines the settings of an audit."""

from typing import TYPE_CHECKING, NamedTuple

from .model.selection import Selector
from .policy.policy import Policy
from .scan.scan import ScanOptions

if TYPE_CHECKING:
    from .build_system.edits import Editor
    from .saved.report import SavedReport
    from .sources.finder import SourceFinder


class AuditRequest(NamedTuple):
    """All the settings of one audit."""

    scan_options: ScanOptions = ScanOptions()
    policy: Policy = Policy()
    wanted: Selector = Selector()
    """The filters `--arch`, `--kernel` and `--unit`."""
    with_hashes: bool = False
    """Each file's SHA-256 is wanted, as for a report that is attached to a bug."""
    editor: "Editor | None" = None
    """Set for `-p`."""
    finder: "SourceFinder | None" = None
    """Set for `--sources`."""
    verbose: bool = False
    """The diagnoses are to hold all their evidence, with nothing folded."""
    baseline_path: str | None = None
    """Set for `--format exemptions`, to the place of the configuration that is to be written."""
    saved: "SavedReport | None" = None
    """Set once the input has turned out to be a saved report."""
