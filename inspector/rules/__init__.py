"""Rules turn facts into hits. Each holds its own explanation and advice."""

from collections.abc import Iterator

from . import consumers, gate, losses, mixed, shipping, unseen
from .rule import Hit, Rule, Subject, Topic

RULES: dict[str, Rule] = {
    rule.id: rule
    for rule in (
        gate.BELOW_REQUIRED,
        gate.ABOVE_MAXIMUM,
        *losses.RULES,
        *mixed.RULES,
        *shipping.RULES,
        *consumers.RULES,
        *unseen.RULES,
    )
}


def diagnose(subject: Subject) -> Iterator[tuple[Rule, Hit]]:
    for rule in RULES.values():
        for hit in rule.check(subject) if rule.check else ():
            is_loss = rule.topic is Topic.LOSS
            if not (is_loss and hit.image) or subject.losses.setdefault(hit.image.id, hit) is hit:
                yield rule, hit
