"""Divides a sentence into the words between which a line or a code span may end. A path or a command is one word."""

import re

from ...parsers.sentences import FilePath, FolderPath, Spelled, parts_of
from ..toolchains.fixes import COMPILER_COMMANDS

_ENDS = r"(?<![,;:)])"  # Punctuation ends a command.
_TOOL = rf"touch|strip|objcopy|cmake|meson|debugaudit|{COMPILER_COMMANDS}"
_TAKES_A_VALUE = r"--(?:require|max|fail-on|format|arch|kernel|unit|source-map)|-d|-gencode"
_PROSE = r"(?:and|or|to|is|for|in|from|with|on|if|the|sets|matches|picks)\b"
_OPTION = rf"(?:-dopt on\b|(?:{_TAKES_A_VALUE}) (?!{_PROSE})[^\s-]\S*|--?[A-Za-z]\S*)"
_PLACEHOLDER = r"(?:[A-Z]{4,}\b\S*|@\S+)"
_COMMAND = (
    rf"(?<!\S)\(?(?:debugaudit (?:compare|where|extract|explain)|(?:(?:{_TOOL}) )?{_OPTION})"
    rf"(?:{_ENDS} (?:{_OPTION}|{_PLACEHOLDER}))*[,;:.)]*"
)


def words_of(text: str) -> list[str]:
    """Split `text` at its blanks, except those inside a marked path or a command."""
    whole = [found.span() for found in re.finditer(_COMMAND, text)] if "-" in text or "debugaudit" in text else []
    position = 0
    for part in parts_of(text):
        if isinstance(part, FilePath | FolderPath | Spelled):
            whole.append((position, position + len(part)))
        position += len(part)
    inside = {index for start, end in whole for index in range(start, end)}
    blanks = [blank.start() for blank in re.finditer(" ", text) if blank.start() not in inside]
    return [text[start + 1 : end] for start, end in zip([-1, *blanks], [*blanks, len(text)], strict=True)]
