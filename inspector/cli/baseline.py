"""Writes the configuration of `--format exemptions`: the one in use, with what today's build needs to pass."""

import argparse
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ...parsers.binary.files import shown_path, text_encoding
from ...parsers.sentences import FilePath, sentence
from ..errors import UsageError
from ..model.report import Report
from ..policy import config
from ..policy.config_editing import extended, our_table, without_other_tools
from ..policy.policy import Policy, parse_rules, parse_thresholds
from ..render.exemption import exemption_toml
from ..wording import counted
from . import console


class BaselineWriter:
    """Writes one baseline to a file or to standard output."""

    def __init__(self, output: str | None, policy: Policy, options: argparse.Namespace) -> None:
        if not policy.is_gate:
            raise UsageError("the format exemptions needs a policy; give --require, --max or --fail-on")
        if options.redact or options.redact_names:
            raise UsageError("the format exemptions cannot be redacted, as its globs would then match nothing")
        if output is None and policy.config and _is_standard_output(policy.config):
            problem = "standard output is redirected to the configuration in use; use -o {} instead"
            raise UsageError(sentence(problem, FilePath(shown_path(policy.config))))
        self._output, self._options, self._policy = output, options, policy
        self.path = output or policy.config or config.OWN_FILE  # Its `path` globs start from this file's folder.

    def deliver(self, report: Report) -> None:
        """Write the configuration, and say on standard error what it adds and what it cannot accept."""
        assert report.baseline
        source, entries = self._source(), [exemption_toml(entry) or "" for entry in report.baseline.exemptions]
        raw = _read(source) if source else b""
        encoding, is_pyproject = text_encoding(raw), config.names_pyproject(self.path)
        try:
            text = raw.decode(encoding)
            if source and config.names_pyproject(source) and not is_pyproject:
                text = without_other_tools(text)
            stated = our_table(text) if self._policy.config else {}
            if is_pyproject and text.strip() and source and not config.names_pyproject(source):
                raise UsageError("is no pyproject.toml, and cannot be written as one")
            text = extended(text, self._settings(stated), entries, is_pyproject)
        except (UsageError, ValueError) as error:
            problem = error.message if isinstance(error, UsageError) else f"is not valid TOML: {error}"
            raise UsageError(sentence("{}: {}", FilePath(shown_path(source or self.path)), problem)) from None
        self._write(text.encode(encoding if raw.decode(encoding).encode(encoding) == raw else "utf-8"), source)
        summary = f"added {counted(len(entries), 'exemption')}, with a placeholder for the reason"
        console.complain(summary if entries else "added no exemption", *self._flags_still_needed(stated))
        if report.baseline.obstacle:
            console.complain("a baseline does not accept this: " + report.baseline.obstacle)

    def _source(self) -> str | None:
        """Return the file to extend, which is the configuration in use or a `pyproject.toml` that has none yet."""
        output = self._output
        if self._policy.config or not (output and config.names_pyproject(output) and os.path.isfile(output)):
            return self._policy.config
        return None if config.has_policy(output) else output

    def _write(self, data: bytes, source: str | None) -> None:
        output = self._output
        if output and os.path.isfile(output) and (before := _read(output)).strip():
            if before == data:
                return
            if not (source and os.path.samefile(source, output)):
                problem = "{} is not the configuration in use, and would be lost; name it with --config to extend it"
                raise UsageError(sentence(problem, FilePath(shown_path(output))))
        console.emit(data, output)

    def _settings(self, stated: Mapping[str, Any]) -> dict[str, Any]:
        """Return the settings that the flags add to those that the file states."""
        options = self._options
        flags = {
            "require": options.require,
            "max": options.max,
            "fail-on": list(parse_rules(options.fail_on or ())),
            "allow-empty": options.allow_empty,
        }
        settings = {key: value for key, value in flags.items() if value and key not in stated}
        if new := [glob for glob in dict.fromkeys(options.exclude) if glob not in self._policy.exclude]:
            settings["exclude"] = [*self._policy.exclude, *new]
        return settings

    def _flags_still_needed(self, stated: Mapping[str, Any]) -> Iterator[str]:
        """Yield a sentence for each flag that differs from the setting in the file, which is kept."""
        rules = stated.get("fail-on", [])
        own = parse_thresholds(stated.get("require"), stated.get("max"), [rules] if isinstance(rules, str) else rules)
        flags = self._policy.flags
        pairs = {
            "require": (own.require, flags.require),
            "max": (own.max, flags.max),
            "fail-on": (set(own.fail_on), set(flags.fail_on)),
        }
        for key, (kept, given) in pairs.items():
            if key in stated and given and kept != given:
                yield f"the configuration keeps its own {key}, so go on giving --{key}"


def _is_standard_output(path: str) -> bool:
    """Return whether the output is being appended to this file, which would then state everything twice."""
    with suppress(OSError):
        found = os.stat(path)
        return found.st_size > 0 and os.path.samestat(found, os.fstat(1))
    return False


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise UsageError(sentence("{}: {}", FilePath(shown_path(path)), error.strerror)) from None
