"""Classifies the text fields of records, which decides how each is redacted.

A field says so in its type: `arch: Public | None`, `names: tuple[Symbol, ...]`. To a type checker all of these are
`str`. A plain `str` is treated as a private path or name, so that a field which nobody classified cannot leak.
"""

from enum import Enum, auto
from typing import Annotated


class TextKind(Enum):
    """The kind of text that a field holds."""

    PRIVATE = auto()
    PUBLIC = auto()
    FOLDER = auto()
    SYMBOL = auto()
    SENTENCE = auto()
    FOREIGN = auto()
    ARGUMENT = auto()
    PRODUCER = auto()


Public = Annotated[str, TextKind.PUBLIC]  # This holds nothing private, such as an id, a target, a release or a hash.
Folder = Annotated[str, TextKind.FOLDER]  # Even a folder's last name is private, as it is often the project's.
Symbol = Annotated[str, TextKind.SYMBOL]  # This is the name of a function or a variable.
Sentence = Annotated[str, TextKind.SENTENCE]  # This is our own message, with paths and names marked as in sentences.py.
Foreign = Annotated[str, TextKind.FOREIGN]  # This is another program's text, in which paths and names must be guessed.
Argument = Annotated[str, TextKind.ARGUMENT]  # This is one item of a tuple that holds a command line.
# This is a compiler's name for itself, which may include its repository and options.
Producer = Annotated[str, TextKind.PRODUCER]
