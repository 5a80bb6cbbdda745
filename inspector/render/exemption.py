"""Writes exemptions as text for a configuration file, and words what a report says of those in use."""

from collections.abc import Iterator

from ...parsers.model import Level
from ..model.report import PLACEHOLDER_REASON, PolicyReport, SuggestedExemption
from ..wording import counted, listed

_WIDEST = 88


def exemption_toml(exemption: SuggestedExemption | None) -> str | None:
    """Return the `[[exempt]]` entry, ready to be pasted."""
    if exemption is None:
        return None
    values = {
        "rule": exemption.rules,
        **exemption.selector._asdict(),
        "except-kernel": exemption.except_kernel,
        "level": (exemption.level,) if exemption.level else (),
        "reason": (PLACEHOLDER_REASON,),
    }
    header = "[[tool.debugaudit.exempt]]" if exemption.is_for_pyproject else "[[exempt]]"
    return "\n".join([header, *(_assignment(key, texts) for key, texts in values.items() if texts)])


def _assignment(key: str, texts: tuple[str, ...]) -> str:
    import json

    strings = [json.dumps(text, ensure_ascii=False) for text in texts]  # JSON's escapes are valid in TOML too.
    if len(strings) == 1:
        return f"{key} = {strings[0]}"
    line = f"{key} = [{', '.join(strings)}]"
    return line if len(line) <= _WIDEST else "\n".join([f"{key} = [", *(f"  {string}," for string in strings), "]"])


def policy_notes(policy: PolicyReport) -> Iterator[str]:
    """Yield a sentence for each unused override, for each exemption, and for whatever needs attention."""
    for override in policy.overrides:
        if not override.used:
            yield f"Unused override for {override.scope}: it matches nothing"
    for exemption in policy.exemptions:
        noun = "Exemption" if exemption.used or exemption.level_refused else "Unused exemption"
        yield f"{noun} for {exemption.scope}: {' '.join(exemption.reason.split())}"
    yield from policy_warnings(policy)


def policy_warnings(policy: PolicyReport) -> Iterator[str]:
    """Yield a sentence for each part of the configuration that is weaker or stricter than it looks."""
    for override in policy.overrides:
        if override.used and override.beaten_by:
            yield f"The override for {override.scope} gives way to {listed(override.beaten_by)} on the command line"
    for exemption in policy.exemptions:
        if exemption.level_refused is Level.UNKNOWN:
            if not exemption.used:
                yield f"The exemption for {exemption.scope} could not be applied: code that it names could not be read"
        elif exemption.level_refused:
            yield f"The exemption for {exemption.scope} is exceeded: the code is now at {exemption.level_refused}"
        elif level := exemption.level_needed:
            yield f'The exemption for {exemption.scope} is looser than it needs to be: level = "{level}" is enough'
    if count := sum(exemption.has_placeholder for exemption in policy.exemptions):
        yield f'The reason of {counted(count, "exemption")} is still the placeholder "{PLACEHOLDER_REASON}"'
