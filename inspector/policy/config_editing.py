"""Adds settings and exemptions to the text of a configuration, and leaves the rest of it as the user wrote it."""

import copy
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT, InlineTable

from ..errors import UsageError


def our_table(text: str) -> Mapping[str, Any]:
    """Return what a valid configuration sets, whether it is under `[tool.debugaudit]` or not."""
    document = tomllib.loads(text)
    table: Mapping[str, Any] = document["tool"].get("debugaudit", {}) if "tool" in document else document
    return table


def without_other_tools(text: str) -> str:
    """Return just the `[tool.debugaudit]` table of a `pyproject.toml`, with its comments."""
    document = tomlkit.parse(text)
    for key in set(document) - {"tool"}:
        del document[key]
    for key in set(document.get("tool", {})) - {"debugaudit"}:
        del document.get("tool", {})[key]
    return tomlkit.dumps(document).strip() + "\n"


def extended(text: str, settings: Mapping[str, Any], entries: Sequence[str], is_pyproject: bool) -> str:
    """Return the configuration with `settings` set, and with `entries`, each the text of one `[[exempt]]`, added."""
    if not (settings or entries):
        return text
    expected = tomllib.loads(text)
    is_nested = is_pyproject or "tool" in expected
    table = expected.setdefault("tool", {}).setdefault("debugaudit", {}) if is_nested else expected
    table.update(copy.deepcopy(settings))
    if entries:
        table.setdefault("exempt", []).extend(tomllib.loads("\n".join(entries))["exempt"])
    with suppress(TOMLKitError, ValueError):
        edited = _edited(text.replace("\r\n", "\n"), settings, entries, is_nested)
        if tomllib.loads(edited) == expected:
            return edited.replace("\n", "\r\n") if "\r\n" in text else edited
    raise UsageError("cannot be extended as it is written; give [tool.debugaudit] a header of its own")


def _edited(text: str, settings: Mapping[str, Any], entries: Sequence[str], is_nested: bool) -> str:
    if is_nested and "debugaudit" not in tomllib.loads(text).get("tool", {}):
        text = _paragraphs(text, "[tool.debugaudit]")
    document = tomlkit.parse(text)
    table = document.get("tool", {})["debugaudit"] if is_nested else document
    for key, value in settings.items():
        if key in table and isinstance(table[key], list):
            table[key].extend(value[len(table[key]) :])  # This keeps the comments inside the list.
        else:
            table[key] = value
    if not isinstance(table, InlineTable) and isinstance(table.get("exempt", AoT([])), AoT):
        header = "[[tool.debugaudit.exempt]]" if is_nested else "[[exempt]]"
        return _paragraphs(tomlkit.dumps(document), *(entry.replace("[[exempt]]", header, 1) for entry in entries))
    for entry in entries:
        inline = tomlkit.inline_table()
        inline.update(tomllib.loads(entry)["exempt"][0])
        table.setdefault("exempt", tomlkit.array())
        table["exempt"].append(inline)
    return tomlkit.dumps(document)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(text.rstrip("\n") for text in texts if text.strip()) + "\n"
