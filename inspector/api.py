"""`audit()`, the command line's work as a function."""

import os
from collections.abc import Iterable

from ..parsers.limits import Limits
from ..parsers.model import Detail
from .audit_run import Request, run
from .errors import UsageError
from .gate import config as configuration
from .gate.policy import Policy
from .inputs.files import gather
from .inventory.take import Reading
from .model.report import Report
from .model.selection import Selector
from .model.texts import with_bytes_spelled_out
from .redaction import redacted

Path = str | os.PathLike[str]
Texts = str | Iterable[str]


def audit(
    *paths: Path | Iterable[Path],
    require: str | None = None,
    max: str | None = None,
    fail_on: Texts | None = None,
    allow_empty: bool = False,
    config: Path | None = None,
    arch: Texts = (),
    kernel: Texts = (),
    unit: Texts = (),
    deep: bool = False,
    follow_libs: bool = False,
    redact: bool = False,
    redact_names: bool = False,
    jobs: int = 1,
    limits: Limits | None = None,
) -> Report:
    """Audits files and folders. Each keyword means what the flag of that name does.

    Unlike the command, it reads a configuration only if given one, and starts no worker unless `jobs` says so.
    What cannot be read is in the report. A missing path, or a bad level, rule or configuration, raises `UsageError`.
    """
    names = [os.fspath(path) for item in paths for path in ([item] if isinstance(item, str | os.PathLike) else item)]
    if not names or jobs < 1:
        raise UsageError("jobs must be 1 or more" if names else "no path given")
    policy = Policy() if config is None else configuration.load(os.fspath(config))
    policy = policy.with_flags(require, max, None if fail_on is None else _texts(fail_on), allow_empty)
    reading = Reading(Detail(functions=True, deep=deep), limits or Limits(), jobs)
    wanted = Selector(arch=_texts(arch), kernel=_texts(kernel), unit=_texts(unit))
    with gather(names, follow_libs) as inputs:
        report = run(names, inputs, Request(reading, policy, wanted))
    return with_bytes_spelled_out(redacted(report, redact, redact_names))


def _texts(value: Texts) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)
