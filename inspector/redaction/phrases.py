"""Replaces known phrases in a text. One pattern for all of them would take minutes on a library's 100,000 names."""

import re
from collections.abc import Mapping

_WORD = re.compile(r"\w+|\S")


class Phrases:
    """A table of phrases and their replacements. A phrase matches whole words only, and the longest wins."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        self._replacements = replacements
        self._lengths: dict[str, set[int]] = {}  # This maps a first word to the lengths of its phrases.
        for phrase in replacements:
            if first := _WORD.match(phrase):
                self._lengths.setdefault(first[0], set()).add(len(phrase))

    def replaced(self, text: str) -> str:
        """Return `text` with every known phrase replaced."""
        words = list(_WORD.finditer(text))
        ends = {word.end() for word in words}
        parts, done = [], 0
        for word in words:
            start = word.start()
            if start < done:
                continue
            candidates = (text[start : start + size] for size in self._lengths.get(word[0], ()) if start + size in ends)
            if phrase := max((phrase for phrase in candidates if phrase in self._replacements), key=len, default=""):
                parts += [text[done:start], self._replacements[phrase]]
                done = start + len(phrase)
        return "".join([*parts, text[done:]])
