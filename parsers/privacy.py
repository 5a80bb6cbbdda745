"""What each text field of a record holds, which decides what redaction does with it.

A field says so in its type: `arch: Public | None`, `names: tuple[Symbol, ...]`. To a type checker all of these are
`str`. A plain `str` is taken for a private path or name, so that a field which nobody classified cannot leak.
"""

from enum import Enum, auto
from typing import Annotated


class TextKind(Enum):
    PRIVATE = auto()
    PUBLIC = auto()
    FOLDER = auto()
    SYMBOL = auto()
    SENTENCE = auto()
    FOREIGN = auto()
    ARGUMENT = auto()
    PRODUCER = auto()


Public = Annotated[str, TextKind.PUBLIC]  # nothing of the user's: an id, a target, a release, a hash
Folder = Annotated[str, TextKind.FOLDER]  # even its last name is private, as it is often the project's
Symbol = Annotated[str, TextKind.SYMBOL]  # the name of a function or a variable
Sentence = Annotated[str, TextKind.SENTENCE]  # our own words, with paths and names marked as in sentences.py
Foreign = Annotated[str, TextKind.FOREIGN]  # somebody else's words, in which paths and names can only be guessed at
Argument = Annotated[str, TextKind.ARGUMENT]  # in a tuple that is one command line
Producer = Annotated[str, TextKind.PRODUCER]  # a compiler's name for itself, perhaps with its repository and options
