"""The result of an audit: what `audit()` returns and every renderer is given."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from ...parsers.model import Level
from ...parsers.privacy import Public, Sentence, Symbol
from .image import DeviceImage
from .image_details import SourceCheck
from .selection import Selector


class Status(StrEnum):
    OK = "ok"
    NO_DEVICE_CODE = "no-device-code"
    DAMAGED = "damaged"
    UNREADABLE = "unreadable"
    UNRECOGNIZED = "unrecognized"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNDECIDED = "undecided"


class Finding(NamedTuple):
    rule: Public
    severity: Severity
    message: Sentence
    seen: tuple[Sentence, ...]
    cause: Sentence
    fix: Sentence
    flags: tuple[Sentence, ...]  # to add to the compile command, where that alone is the fix
    images: tuple[Public, ...]
    kernels: tuple[Symbol, ...]
    exempt: Public | None = None  # the reason given for the exemption
    members: tuple[Sentence, ...] = ()  # of archives, with `!` between those that are nested
    suggested_exemption: Selector | None = None  # what an exemption would name, where that is a way out
    paste: tuple[Sentence, ...] = ()  # the last lines of the fix, which are to be copied as they are
    build_files: tuple[str, ...] = ()  # that the fix names

    @property
    def fix_in_words(self) -> str:
        return self.fix.removesuffix("\n".join(self.paste)).rstrip()


class FileReport(NamedTuple):
    path: str
    status: Status
    description: Public
    size: int
    images: tuple[DeviceImage, ...] = ()
    findings: tuple[Finding, ...] = ()
    problem: Sentence | None = None  # why the file as a whole could not be read
    left_out: int = 0  # images that --arch, --kernel or --unit did not select
    sha256: Public | None = None


class ExemptionUse(NamedTuple):
    selector: Selector
    rules: tuple[Public, ...]
    reason: Public
    used: bool

    @property
    def scope(self) -> str:
        return ", ".join(filter(None, (f"rule {' or '.join(self.rules)}" if self.rules else "", self.selector.scope)))


class OverrideUse(NamedTuple):
    selector: Selector
    used: bool

    @property
    def scope(self) -> str:
        return self.selector.scope or "everything"


class PolicyReport(NamedTuple):
    require: Level | None = None
    max: Level | None = None
    fail_on: tuple[Public, ...] = ()
    allow_empty: bool = False
    config: str | None = None
    exemptions: tuple[ExemptionUse, ...] = ()
    overrides: tuple[OverrideUse, ...] = ()
    config_is_idle: bool = False


class BuildReport(NamedTuple):
    """What came of `-p`."""

    path: str  # of compile_commands.json
    commands: int  # that compile device code
    matched: int
    newer_than: tuple[str, ...]
    left_out: tuple[Sentence, ...]  # the commands that are not known in full, and why


class SourceCounts(NamedTuple):
    found: int
    missing: int
    changed: int


class SourcesReport(NamedTuple):
    """What came of `--sources`."""

    own: SourceCounts
    toolchain: SourceCounts
    files: tuple[SourceCheck, ...]


class Report(NamedTuple):
    verdict: Verdict | None  # None without a policy
    exit_status: int
    headline: Sentence
    files: tuple[FileReport, ...]
    policy: PolicyReport
    undecided: tuple[Sentence, ...]  # what kept the policy from being judged
    skipped: Mapping[Public, int]  # files met in folders or among libraries, by why they are not listed
    missing_libraries: tuple[str, ...]
    inputs: tuple[str, ...] = ()  # the files and folders that were named
    capabilities: tuple[Sentence, ...] = ()  # what can be done with the build, and what was not checked
    overview: tuple[Finding, ...] = ()  # the findings of all files, with like ones merged
    build: BuildReport | None = None
    sources: SourcesReport | None = None
    unmatched_filters: Selector = Selector()  # the globs of --arch, --kernel and --unit that select nothing

    @property
    def summary(self) -> str:
        return self.headline if self.verdict else " ".join((self.headline, *self.capabilities))

    @property
    def images(self) -> Iterator[DeviceImage]:
        return (image for file in self.files for image in file.images)

    @property
    def findings(self) -> Iterator[Finding]:
        return (finding for file in self.files for finding in file.findings)
