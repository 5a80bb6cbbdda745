"""Implements the command line of `debugaudit explain [RULE]`."""

from collections.abc import Sequence

from ..errors import EXIT_OK, unknown_word
from ..render import explanation
from ..render.text import RenderOptions
from ..rules import RULES
from . import console
from .arguments import Parser, one_of


def run(arguments: Sequence[str]) -> int:
    """Print one rule in full, or list all rules, and return the exit status."""
    description = "Prints a rule's causes and fixes, or lists the rules."
    parser = Parser(
        "explain", "debugaudit explain [RULE]", description, "example:\n  debugaudit explain host-only-debug"
    )
    parser.add_argument("rule", nargs="?", metavar="RULE")
    parser.add_argument(
        "--format", default="text", action=one_of("format", ("text", "markdown")), help="text | markdown"
    )
    options = parser.parse(arguments)
    if options.rule is not None and options.rule not in RULES:
        raise unknown_word("rule", options.rule, RULES)
    rules, view = (
        [RULES[options.rule]] if options.rule else list(RULES.values()),
        RenderOptions(colour=console.wants_colour(None)),
    )
    if options.format == "markdown":
        console.emit(explanation.as_markdown(rules))
    else:
        console.emit(explanation.as_text(rules[0], view) if options.rule else explanation.as_list(rules, view))
    return EXIT_OK
