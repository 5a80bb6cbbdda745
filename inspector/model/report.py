"""The result of an audit: what `audit()` returns and every renderer is given."""

from collections.abc import Iterator, Mapping
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from ...parsers.model import Level
from ...parsers.privacy import Public, Sentence, Symbol
from .basis import Basis
from .fix import Fix
from .image import DeviceImage
from .image_details import SourceCheck
from .selection import Selector

PLACEHOLDER_REASON = "say why here"


class Status(StrEnum):
    """How the reading of one file went."""

    OK = "ok"
    """It has device code, and all of it was read."""
    NO_DEVICE_CODE = "no-device-code"
    """It was read, and has no device code."""
    DAMAGED = "damaged"
    """A part of it could not be read."""
    UNREADABLE = "unreadable"
    """The system did not let it be opened."""
    UNRECOGNIZED = "unrecognized"
    """It was named on the command line, and is of no known kind."""


class Severity(StrEnum):
    """How much a finding matters."""

    ERROR = "error"
    """It fails the gate, or keeps the audit from being complete."""
    WARNING = "warning"
    """It is probably not what the user meant."""
    NOTE = "note"
    """It is worth knowing."""


class Verdict(StrEnum):
    """What a gate concludes."""

    PASS = "pass"
    """Everything was read, and meets the policy or is exempt."""
    FAIL = "fail"
    """Something violates the policy."""
    UNDECIDED = "undecided"
    """Nothing is known to violate the policy, but something could not be judged."""


class Prominence(Enum):
    """How much room a diagnosis gets in a report for people. `--verbose` shows every one in full."""

    FULL = auto()
    """It is shown with its evidence, its cause and its fix."""
    ONE_LINE = auto()
    """Only its headline is shown."""
    SHARED_LINE = auto()
    """It is true of most builds with debug info, and shares one line with the others of its kind."""


class SuggestedExemption(NamedTuple):
    """An `[[exempt]]` entry that would let the gate pass."""

    rules: tuple[Public, ...]
    selector: Selector
    level: Level | None = None
    """The worst level that it accepts."""
    except_kernel: tuple[Symbol, ...] = ()
    """Globs for the kernels that it leaves to the gate."""
    is_for_pyproject: bool = False
    """The configuration in use is a `pyproject.toml`, where the entry has a longer header."""


class Diagnosis(NamedTuple):
    """One cause, with all the symptoms that it explains and the one fix that ends them."""

    id: Public
    """A name such as `D1`, which is unique in the report. Findings refer to it."""
    severity: Severity
    """The severity of its worst symptom."""
    rules: tuple[Public, ...]
    """The ids of the rules that saw it, the most important first."""
    message: Sentence
    """The headline, which says what the first rule saw."""
    seen: tuple[Sentence, ...]
    """The evidence, with equal lines folded."""
    cause: Sentence
    """Why it happened."""
    fix: Fix
    """What to change. Its text is empty for a note that asks for nothing."""
    images: tuple[Public, ...]
    """The ids of the images that it concerns."""
    kernels: tuple[Symbol, ...]
    """The raw symbols of the functions that the headline is about."""
    exempt: Public | None = None
    """The reason of the exemption that covers it."""
    suggested_exemption: SuggestedExemption | None = None
    """Set where the gate is blocked and an exemption is a reasonable way out."""
    side_effects: tuple[Public, ...] = ()
    """Those of `rules` that gave only notes, which go away with the same fix."""
    contents: tuple[Public, ...] = ()
    """For a note on the shared line, what the images hold, such as "build paths"."""
    lists_kernels: bool = False
    """It is about particular functions, so a report for people names them."""
    prominence: Prominence = Prominence.FULL
    """How much room it gets in a report for people."""


class Finding(NamedTuple):
    """What one rule saw in one file. It is a part of a diagnosis."""

    rule: Public
    """The rule's id."""
    severity: Severity
    """The rule's own severity, or the one that the policy gives it."""
    message: Sentence
    """The headline."""
    seen: tuple[Sentence, ...]
    """The evidence."""
    cause: Sentence
    """Why it happened."""
    fix: Sentence
    """What to change, in words. It is empty for a note that asks for nothing."""
    flags: tuple[Sentence, ...]
    """The words to add to the compile command, unless something must be taken out of it too."""
    images: tuple[Public, ...]
    """The ids of the images that it concerns."""
    kernels: tuple[Symbol, ...]
    """The raw symbols of the functions that it concerns."""
    diagnosis: Public
    """The id of the diagnosis that it belongs to."""
    exempt: Public | None = None
    """The reason of the exemption that covers it."""
    members: tuple[Sentence, ...] = ()
    """The archive members that it concerns, with `!` between those that are nested."""
    suggested_exemption: SuggestedExemption | None = None
    """Set where the gate is blocked and an exemption is a reasonable way out."""


class FileReport(NamedTuple):
    """What the audit found in one input file."""

    path: str
    """The file's path, as it was given or found in a folder."""
    status: Status
    """How the reading went."""
    description: Public
    """What kind of file it is, such as "ELF x86-64 object"."""
    size: int
    """The file's size in bytes."""
    images: tuple[DeviceImage, ...] = ()
    """The device images that the filters select."""
    findings: tuple[Finding, ...] = ()
    """What the rules saw in it, the most severe first."""
    problem: Sentence | None = None
    """Why the file as a whole could not be read."""
    left_out: int = 0
    """The number of images that `--arch`, `--kernel` or `--unit` did not select."""
    sha256: Public | None = None
    """The file's checksum, in the formats that are attached to bug reports."""


class ExemptionUse(NamedTuple):
    """An exemption of the configuration, and whether it covered anything."""

    selector: Selector
    rules: tuple[Public, ...]
    reason: Public
    used: bool
    level: Public | None = None
    """The worst level that it accepts, if it states one."""
    except_kernel: tuple[Symbol, ...] = ()
    """Globs for the kernels that it leaves to the gate."""
    level_needed: Level | None = None
    """The level that would be enough, if it accepts a worse one."""
    level_refused: Level | None = None
    """The level of code that it selects and does not accept. That is `unknown` if the code could not be read."""

    @property
    def has_placeholder(self) -> bool:
        """Whether its reason is still the one that a report prints."""
        return self.reason.lower() == PLACEHOLDER_REASON

    @property
    def scope(self) -> str:
        """What the exemption selects, in words."""
        parts = (
            self.rules and f"rule {' or '.join(self.rules)}",
            self.selector.scope,
            self.except_kernel and f"except kernel {' or '.join(self.except_kernel)}",
            self.level and f"level {self.level}",
        )
        return ", ".join(part for part in parts if part)


class OverrideUse(NamedTuple):
    """An override of the configuration, and whether it selected anything."""

    selector: Selector
    used: bool
    beaten_by: tuple[Public, ...] = ()
    """The flags that replace what it sets, such as `--max none`."""

    @property
    def scope(self) -> str:
        """What the override selects, in words."""
        return self.selector.scope or "everything"


class PolicyReport(NamedTuple):
    """The policy that was applied, from the flags and the configuration together."""

    require: Level | None = None
    max: Level | None = None
    fail_on: tuple[Public, ...] = ()
    allow_empty: bool = False
    config: str | None = None
    """The path of the configuration file."""
    exemptions: tuple[ExemptionUse, ...] = ()
    overrides: tuple[OverrideUse, ...] = ()
    config_is_idle: bool = False
    """The configuration sets no policy, and adds nothing to that of the flags."""


class Baseline(NamedTuple):
    """What a configuration needs for the audited build to pass."""

    exemptions: tuple[SuggestedExemption, ...]
    obstacle: Sentence | None
    """The headline of the audit with these exemptions, if the build still does not pass."""


class BuildReport(NamedTuple):
    """How well the compile commands that `-p` read fit the inputs."""

    path: str
    """The path of `compile_commands.json`."""
    commands: int
    """The number of commands that compile device code."""
    matched: int
    """The number of those that made an audited image."""
    newer_than: tuple[str, ...]
    """The audited files that are older than the database."""
    left_out: tuple[Sentence, ...]
    """The commands that are not known in full, each with the reason."""


class SourceCounts(NamedTuple):
    """How many source files are in each state."""

    found: int
    missing: int
    changed: int


class SourcesReport(NamedTuple):
    """What `--sources` found out about the files that the line tables name."""

    own: SourceCounts
    toolchain: SourceCounts
    files: tuple[SourceCheck, ...]


class Report(NamedTuple):
    """The result of an audit."""

    verdict: Verdict | None
    """What the gate concludes, or None without a policy."""
    exit_status: int
    """The status with which the command ends."""
    headline: Sentence
    """The verdict in words, or without a policy, the levels of the kernels."""
    files: tuple[FileReport, ...]
    """The files that were named, and those in folders that have device code or could not be read."""
    policy: PolicyReport
    """The policy that was applied."""
    undecided: tuple[Sentence, ...]
    """Each thing that kept the policy from being decided."""
    skipped: Mapping[Public, int]
    """The number of files in folders or among libraries that are not listed, by the reason."""
    missing_libraries: tuple[str, ...]
    """The libraries that `--follow-libs` did not find."""
    inputs: tuple[str, ...] = ()
    """The files and folders that were named."""
    capabilities: tuple[Sentence, ...] = ()
    """What can be done with the build, and what was not checked."""
    diagnoses: tuple[Diagnosis, ...] = ()
    """One entry for each cause in all the files, the most severe first."""
    build: BuildReport | None = None
    """Set for `-p`."""
    sources: SourcesReport | None = None
    """Set for `--sources`."""
    unmatched_filters: Selector = Selector()
    """The globs of `--arch`, `--kernel` and `--unit` that select nothing."""
    baseline: Baseline | None = None
    """Set for `--format exemptions`."""
    basis: Basis = Basis()
    """What the report is based on, for judging it again once it has been saved."""

    @property
    def summary(self) -> str:
        """The result in a sentence or a few."""
        return self.headline if self.verdict else " ".join((self.headline, *self.capabilities))

    @property
    def images(self) -> Iterator[DeviceImage]:
        """A new iterator over the images of all files."""
        return (image for file in self.files for image in file.images)

    @property
    def findings(self) -> Iterator[Finding]:
        """A new iterator over the findings of all files."""
        return (finding for file in self.files for finding in file.findings)
