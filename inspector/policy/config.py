"""Reads a policy from `debugaudit.toml`, or from `[tool.debugaudit]` in `pyproject.toml`."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ...parsers.binary.files import shown_path, text_encoding
from ...parsers.model import Format
from ...parsers.sentences import FilePath, sentence
from ..errors import UsageError, unknown_word
from ..model.report import Severity
from ..model.selection import Selector
from ..rules import RULES
from .policy import Exemption, Override, Policy, Thresholds, check_bounds, parse_bound, parse_rules, parse_thresholds

OWN_FILE, _PYPROJECT = "debugaudit.toml", "pyproject.toml"
_THRESHOLD_KEYS = ("require", "max", "fail-on")
_LISTS = ("override", "exempt")
_TOP_KEYS = (*_THRESHOLD_KEYS, "allow-empty", "exclude", *_LISTS)
_OVERRIDE_KEYS = (*Selector._fields, *_THRESHOLD_KEYS, "rule", "severity")
_EXEMPT_KEYS = (*Selector._fields, "except-kernel", "rule", "level", "reason")

Table = Mapping[str, Any]


def discover(folder: str) -> Policy:
    """Return the policy of the nearest configuration in `folder` or above it, or an empty one."""
    folder = os.path.abspath(folder)
    while True:
        for name in (OWN_FILE, _PYPROJECT):
            path = os.path.join(folder, name)
            # A dangling link must be an error, or the policy that it led to would be skipped silently.
            is_there = os.path.isfile(path) or (os.path.islink(path) and not os.path.exists(path))
            if is_there and (policy := _load(os.path.relpath(path), required=False)):
                return policy
        if folder == (parent := os.path.dirname(folder)):
            return Policy()
        folder = parent


def load(path: str) -> Policy:
    """Return the policy in this file. Raise `UsageError` if it cannot be read or is invalid."""
    return _load(path, required=True) or Policy()


def has_policy(path: str) -> bool:
    """Return whether the file is a configuration, which a `pyproject.toml` need not be."""
    return _load(path, required=False) is not None


def names_pyproject(path: str) -> bool:
    """Return whether the file is a `pyproject.toml`, which other tools use too."""
    return os.path.basename(path).lower() == _PYPROJECT


def _load(path: str, required: bool) -> Policy | None:
    try:
        table = _table(path, required)
        return None if table is None else _policy(table)._replace(config=path)
    except UsageError as error:
        raise UsageError(sentence("{}: {}", FilePath(shown_path(path)), error.message)) from None


def _table(path: str, required: bool) -> Table | None:
    is_pyproject = names_pyproject(path)
    document = _document(path, may_be_foreign=is_pyproject and not required)
    tools = document.get("tool")
    if is_pyproject or tools is not None:
        _check_table_names(document)
    if isinstance(tools, dict) and "debugaudit" in tools:
        if misplaced := [key for key in _TOP_KEYS if key in document or (key in _LISTS and key in tools)]:
            raise UsageError(f"{misplaced[0]!r} stands outside [tool.debugaudit]; keep all keys in one place")
        return dict(_typed(tools, "debugaudit", dict, "a table"))
    if is_pyproject and required:
        raise UsageError("has no [tool.debugaudit] table")
    return None if is_pyproject else document


def _document(path: str, may_be_foreign: bool) -> Table:
    """Parse a TOML file. One that `may_be_foreign` and holds no policy gives an empty table, even if it is invalid."""
    try:
        with open(path, "rb") as file:
            raw = file.read()
    except OSError as error:
        raise UsageError(str(error.strerror)) from None
    if may_be_foreign and not re.search(rb"debug|audit", raw.replace(b"\0", b"").lower()):
        return {}
    import tomllib

    from .config_typos import may_hold_policy

    try:
        return tomllib.loads(raw.decode(text_encoding(raw)))
    except UnicodeDecodeError as error:
        problem = f"is not UTF-8 text: bad byte at offset {error.start}"
    except (ValueError, RecursionError) as error:
        problem = f"is not valid TOML: {error}"
    if may_be_foreign and not may_hold_policy(raw.decode("latin-1")):
        return {}
    raise UsageError(problem)


def _check_table_names(document: Table) -> None:
    if document:
        from .config_typos import misnamed_table

        if name := misnamed_table(document, _TOP_KEYS):
            raise UsageError(f"the table [{name}] would be ignored; did you mean [tool.debugaudit]?")


def _policy(table: Table) -> Policy:
    _check_keys(table, _TOP_KEYS)
    entries: dict[str, list[Any]] = {"override": [], "exempt": []}
    for kind, parse in (("override", _override), ("exempt", _exemption)):
        for number, entry in enumerate(_typed(table, kind, list, f"written as [[{kind}]]") or (), 1):
            try:
                if not isinstance(entry, dict):
                    raise UsageError("must be a table")
                entries[kind].append(parse(entry))
            except UsageError as error:
                raise UsageError(f"[[{kind}]] number {number}: " + error.message) from None
    allow_empty = bool(_typed(table, "allow-empty", bool, "true or false"))
    return Policy(
        base=_thresholds(table),
        allow_empty=allow_empty,
        overrides=tuple(entries["override"]),
        exemptions=tuple(entries["exempt"]),
        exclude=_globs(table, "exclude") if table.get("exclude") != [] else (),
    )


def _override(table: Table) -> Override:
    _check_keys(table, _OVERRIDE_KEYS)
    thresholds, rules = _thresholds(table), parse_rules(_texts(table, "rule"))
    severity = _typed(table, "severity", str, "text")
    if bool(rules) != (severity is not None):
        raise UsageError("'rule' and 'severity' go together")
    if severity is not None:
        if severity.lower() not in list(Severity):
            raise unknown_word("severity", severity, list(Severity))
        if fixed := [rule for rule in rules if RULES[rule].severity is Severity.ERROR]:
            raise UsageError(f"{fixed[0]} is always an error; use [[exempt]], which records a reason")
        thresholds = thresholds.under(Thresholds(severities=dict.fromkeys(rules, Severity(severity.lower()))))
    if not (thresholds.is_gate or rules):
        raise UsageError("changes nothing; give 'require', 'max', 'fail-on', or 'rule' with 'severity'")
    return Override(_selector(table), thresholds)


def _exemption(table: Table) -> Exemption:
    _check_keys(table, _EXEMPT_KEYS)
    level = _typed(table, "level", str, "a level in quotes")
    exemption = Exemption(
        selector=_selector(table),
        rules=parse_rules(_texts(table, "rule")),
        reason=(_typed(table, "reason", str, "text") or "").strip(),
        level=None if level is None else parse_bound(level),
        except_kernel=_globs(table, "except-kernel"),
    )
    if not exemption.reason:
        raise UsageError("needs a 'reason', which the report shows")
    if not exemption.rules and not any(exemption.selector):
        raise UsageError(f"would exempt everything; give one of {', '.join(Selector._fields)} or rule")
    return exemption


def _thresholds(table: Table) -> Thresholds:
    require, most = (_typed(table, key, str, "a level in quotes") for key in ("require", "max"))
    thresholds = parse_thresholds(require, most, _texts(table, "fail-on"))
    check_bounds(thresholds)
    return thresholds


def _selector(table: Table) -> Selector:
    selector = Selector(*(_globs(table, kind) for kind in Selector._fields))
    for name in selector.format:
        if _format_name(name) not in list(Format):
            raise unknown_word("format", name, list(Format))
    return selector._replace(format=tuple(map(_format_name, selector.format)))


def _format_name(typed: str) -> str:
    return typed.strip().lower().replace("spir-v", Format.SPIRV)


def _check_keys(table: Table, valid: Iterable[str]) -> None:
    for key in table:
        if key not in valid:
            raise unknown_word("key", key, valid)


def _globs(table: Table, key: str) -> tuple[str, ...]:
    globs = _texts(table, key)
    if key in table and not all(map(str.strip, globs or [""])):
        raise UsageError(f"{key!r} is empty")
    return globs


def _texts(table: Table, key: str) -> tuple[str, ...]:
    value = table.get(key, [])
    values = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in values):
        raise UsageError(f"{key!r} must be text or a list of texts, and is " + FilePath(repr(value)))
    return tuple(values)


def _typed(table: Table, key: str, kind: type, expected: str) -> Any:
    """Return the value of `key`, or None if it is absent. Raise `UsageError` if it has another type than `kind`."""
    value = table.get(key)
    if value is not None and not isinstance(value, kind):
        raise UsageError(f"{key!r} must be {expected}, and is " + FilePath(repr(value)))
    return value
