"""Writes the long form of the rules, for `debugaudit explain` and for docs/rules.md."""

import re
from collections.abc import Iterator, Sequence

from ..rules.rule import Rule
from ..toolchains import notes_on
from .text import RenderOptions, wrapped

_PREFACE = """# Rules

<!-- Written by `make docs` from the text in inspector/rules/ and inspector/toolchains/. -->

Each error, warning or note in a report has the ids of its rules in brackets. This page explains each rule, with its
known causes and fixes. `debugaudit explain RULE` prints the same text.

- Warnings about lost debug info look only at your own functions, in images whose [role](levels.md#roles) is `code`.
- For one image, only the first of these fires: `split-dwarf-missing`, `debug-info-split-off`,
  `toolchain-drops-debug`, `lowered-by-optimization`, `request-lost`, `host-only-debug`.
- When a file meets your `--require` or `--max`, its warnings about levels become notes.
- `--fail-on RULE` makes a rule an error that fails [the gate](gate.md).
"""


def paragraphs(rule: Rule) -> Iterator[str]:
    """Yield the paragraphs that explain a rule, as Markdown with one line for each paragraph or list item."""
    for paragraph in "\n\n".join([rule.explanation, *notes_on(rule.id)]).split("\n\n"):
        yield "\n- ".join(" ".join(item.split()) for item in re.split(r"\n *- ", paragraph.strip()))


def as_markdown(rules: Sequence[Rule]) -> str:
    """Return the rules as a Markdown page. Several rules get a preface and an index."""
    index = ["| Rule | Severity | Fires when |", "|---|---|---|"]
    index += [f"| [`{rule.id}`](#{rule.id}) | {rule.severity} | {rule.summary} |" for rule in rules]
    parts = [_PREFACE.rstrip(), "\n".join(index)] if len(rules) > 1 else []
    for rule in rules:
        parts += [f"## {rule.id}", f"*{rule.severity.capitalize()}.* {rule.summary}", *map(_filled, paragraphs(rule))]
    return "\n\n".join(parts) + "\n"


def as_text(rule: Rule, options: RenderOptions) -> str:
    """Return one rule in full, for a terminal."""
    parts = [
        options.paint(f"{rule.severity}[{rule.id}]", rule.severity),
        *map(_filled, (rule.summary, *paragraphs(rule))),
    ]
    return "\n\n".join(parts) + "\n"


def as_list(rules: Sequence[Rule], options: RenderOptions) -> str:
    """Return the id, the severity and the summary of each rule, for a terminal."""
    width = max(len(rule.id) for rule in rules)
    lines = []
    for rule in rules:
        first, *rest = wrapped(rule.summary.replace("`", ""), " " * (width + 11), " " * (width + 11))
        lines += [f"{rule.id:{width}}  {options.paint(rule.severity.ljust(7), rule.severity)}  {first.lstrip()}", *rest]
    return "\n".join([*lines, "", "Run 'debugaudit explain RULE' for causes and fixes."]) + "\n"


def _filled(paragraph: str) -> str:
    items = paragraph.split("\n")
    return "\n".join(line for item in items for line in wrapped(item, rest="  " if item.startswith("- ") else ""))
