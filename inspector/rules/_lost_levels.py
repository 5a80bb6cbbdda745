"""Why a level that was asked for did not arrive. For one image, only the first of these rules that fits fires."""

from collections.abc import Mapping

from . import (
    debug_info_split_off,
    host_only_debug,
    lowered_by_optimization,
    request_lost,
    split_dwarf_missing,
    toolchain_drops_debug,
)
from .rule import Hit, Rule, Subject

RULES = (
    split_dwarf_missing.RULE,
    debug_info_split_off.RULE,
    toolchain_drops_debug.RULE,
    lowered_by_optimization.RULE,
    request_lost.RULE,
    host_only_debug.RULE,
)


def losses_in(subject: Subject) -> Mapping[str, tuple[Rule, Hit]]:
    """By image id."""
    return subject.once(_first_losses)


def _first_losses(subject: Subject) -> dict[str, tuple[Rule, Hit]]:
    found: dict[str, tuple[Rule, Hit]] = {}
    for rule in RULES:
        for hit in rule.check(subject):
            assert hit.image
            found.setdefault(hit.image.id, (rule, hit))
    return found
