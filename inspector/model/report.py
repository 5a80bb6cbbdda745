"""The result of an audit: what `audit()` returns and every renderer is given."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from ...parsers.model import Level
from .image import DeviceImage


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
    rule: str
    severity: Severity
    message: str
    seen: tuple[str, ...]
    cause: str
    fix: str
    flags: tuple[str, ...]  # to add to the compile command, where that alone is the fix
    images: tuple[str, ...]
    kernels: tuple[str, ...]
    exempt: str | None = None  # the reason given for the exemption


class FileReport(NamedTuple):
    path: str
    status: Status
    description: str
    size: int
    images: tuple[DeviceImage, ...] = ()
    findings: tuple[Finding, ...] = ()
    problem: str | None = None  # why the file as a whole could not be read
    left_out: int = 0  # images that --arch, --kernel or --unit did not select
    sha256: str | None = None


class ExemptionUse(NamedTuple):
    scope: str
    reason: str
    used: bool


class PolicyReport(NamedTuple):
    require: Level | None = None
    max: Level | None = None
    fail_on: tuple[str, ...] = ()
    allow_empty: bool = False
    config: str | None = None
    exemptions: tuple[ExemptionUse, ...] = ()


class Report(NamedTuple):
    verdict: Verdict | None  # None without a policy
    exit_status: int
    summary: str
    files: tuple[FileReport, ...]
    policy: PolicyReport
    undecided: tuple[str, ...]  # what kept the policy from being judged
    skipped: Mapping[str, int]  # files met in folders or among libraries, by why they are not listed
    missing_libraries: tuple[str, ...]

    @property
    def images(self) -> Iterator[DeviceImage]:
        return (image for file in self.files for image in file.images)

    @property
    def findings(self) -> Iterator[Finding]:
        return (finding for file in self.files for finding in file.findings)
