"""Groups like hits into findings, so that 3,000 images with one fault read as one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..model.report import Finding, Severity
from ..rules import RULES
from ..rules.rule import Hit, Rule
from ..wording import byte_size, counted, listed, natural_order

_MOST_SEEN = 10
_SEVERITIES, _RULE_IDS = list(Severity), list(RULES)


class Ruling(NamedTuple):
    """A hit once the policy has had its say."""

    rule: Rule
    hit: Hit
    severity: Severity
    exempt: str | None = None


def group_findings(rulings: Iterable[Ruling]) -> tuple[Finding, ...]:
    alike: dict[object, list[Ruling]] = {}
    for ruling in rulings:
        rule, hit, severity, exempt = ruling
        alike.setdefault((rule.id, severity, exempt, hit.message, hit.advice.cause, hit.advice.fix), []).append(ruling)
    return tuple(sorted((_finding(group) for group in alike.values()), key=importance))


def importance(finding: Finding) -> tuple[bool, int, int]:
    return finding.exempt is not None, _SEVERITIES.index(finding.severity), _RULE_IDS.index(finding.rule)


def _finding(rulings: Sequence[Ruling]) -> Finding:
    rule, first, severity, exempt = rulings[0]
    hits = [ruling.hit for ruling in rulings]
    seen = list(dict.fromkeys(hit.seen for hit in hits))
    if len(seen) > _MOST_SEEN:
        seen[_MOST_SEEN:] = [f"and {len(seen) - _MOST_SEEN:,} more like these"]
    names = sorted({name for hit in hits for group in hit.groups for name in group.names})
    cause, fix, flags, drop, *_ = first.advice
    return Finding(
        rule.id,
        severity,
        _message(first.message, hits),
        tuple(seen),
        cause,
        fix,
        () if drop else flags,
        images=tuple(dict.fromkeys(hit.image.id for hit in hits if hit.image)),
        kernels=tuple(names),
        exempt=exempt,
    )


def _message(template: str, hits: Sequence[Hit]) -> str:
    images = list({hit.image.id: hit.image for hit in hits if hit.image}.values())
    targets = sorted({image.target for image in images}, key=natural_order)
    groups = [group for hit in hits for group in hit.groups]
    functions = sum(len(group.names) for group in groups)
    noun = "kernel" if all(group.kernel for group in groups) else "function"
    count = len(targets) if "{targets}" in template else functions if "{functions}" in template else len(images)
    return template.format_map(
        {
            "targets": listed(targets) if len(targets) <= 3 else counted(len(targets), "target"),
            "functions": counted(functions, noun),
            "images": counted(len(images), "image"),
            "parts": counted(len(images), "part"),
            "bytes": byte_size(sum(image.content.debug_bytes for image in images)),
            "has": "has" if count == 1 else "have",
            "is": "is" if count == 1 else "are",
        }
    )
