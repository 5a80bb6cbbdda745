"""Applies the first fix of a JSON report to a build, without reading the fix's text."""

import re

from support.command import run_json


def first_fix(output, gate):
    """Return the fix of the first diagnosis that fails the gate."""
    result = run_json(output, *gate.split())
    assert result.status == 1
    return next(diagnosis["fix"] for diagnosis in result.json["diagnoses"] if diagnosis["severity"] == "error")


def with_options(options, edit):
    """Return the options after the `compile` or the `link` edit of a fix."""
    for option in edit["remove"]:
        options = re.sub(rf"(?<!\S){re.escape(option)}(?!\S)", "", options)
    return " ".join([*options.split(), *edit["add"]])


def with_environment(assignments, edit):
    """Return the `NAME=VALUE` words after the `environment` edit of a fix."""
    kept = [word for word in assignments.split() if word.partition("=")[0] not in edit["unset"]]
    return " ".join([*kept, *edit["set"]])
