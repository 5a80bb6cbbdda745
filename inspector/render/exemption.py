"""Writes the exemption that a diagnosis offers as text for a configuration file."""

import json

from ..model.report import SuggestedExemption

_WIDEST = 88


def exemption_toml(exemption: SuggestedExemption | None) -> str | None:
    """Return the `[[exempt]]` entry, ready to be pasted."""
    if exemption is None:
        return None
    values = {"rule": exemption.rules, **exemption.selector._asdict(), "reason": ("say why here",)}
    return "\n".join(["[[exempt]]", *(_assignment(key, texts) for key, texts in values.items() if texts)])


def _assignment(key: str, texts: tuple[str, ...]) -> str:
    strings = [json.dumps(text, ensure_ascii=False) for text in texts]  # JSON's escapes are valid in TOML too.
    if len(strings) == 1:
        return f"{key} = {strings[0]}"
    line = f"{key} = [{', '.join(strings)}]"
    return line if len(line) <= _WIDEST else "\n".join([f"{key} = [", *(f"  {string}," for string in strings), "]"])
