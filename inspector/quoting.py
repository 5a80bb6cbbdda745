"""Quotes the words of a command that is printed for the user to paste."""

import os
import re


def for_shell(word: str) -> str:
    """Return `word` as one argument for the shell of this system."""
    import shlex

    return for_cmd(word) if os.name == "nt" else shlex.quote(word)


def for_cmd(word: str) -> str:
    """Return `word` as one argument for a program that Windows' cmd.exe starts."""
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    # cmd.exe expands %NAME% inside quotes too, but not %"NAME"%, as no variable has that name.
    pieces = (re.sub(r'(\\+)(?="|\Z)', r"\1\1", piece).replace('"', '""') for piece in word.split("%"))
    return "%".join(f'"{piece}"' for piece in pieces)


def for_gdb(word: str) -> str:
    """Return `word` as one argument of a gdb command such as `set substitute-path` or `directory`."""
    if re.fullmatch(r"""[^\s"'\\]+""", word):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'
