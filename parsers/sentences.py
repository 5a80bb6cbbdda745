"""Builds messages that remember which parts are private, so that redaction never has to guess where a path ends.

    sentence("{file} has no {kernel}", file=FilePath(path), kernel=SymbolName(name))

The result is a `str`, and can be a value in another sentence. `sentence`, `join` and `+` keep the marks. An
f-string and the methods of `str` drop them, which is right only once the text is on its way to the output.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from string import Formatter
from typing import Any


class Marked(str):
    """A string whose subclass tells redaction how to treat it."""

    __slots__ = ()

    def __add__(self, other: str) -> str:
        return _composed((self, other))

    def __radd__(self, other: str) -> str:
        return _composed((other, self))


class FilePath(Marked):
    """The path or name of a file or an archive member, or another private name, such as a build target's."""

    __slots__ = ()


class FolderPath(Marked):
    """The path of a folder. Even its last name is private."""

    __slots__ = ()


class SymbolName(Marked):
    """The name of a function or a variable, mangled or not."""

    __slots__ = ()


class SectionName(Marked):
    """The name of a section, perhaps with a place in it. With `-ffunction-sections` it ends in a symbol's name."""

    __slots__ = ()


class ForeignText(Marked):
    """A message that another program or a library wrote. Paths can only be guessed at in it."""

    __slots__ = ()


class SavedText(Marked):
    """A message from a saved report. Its marks are lost, so redaction takes out all of it."""

    __slots__ = ()


class Spelled(Marked):
    """A value as `spell` writes it, such as `Spelled(FilePath(path), shlex.quote)`. Redaction comes before `spell`."""

    value: str
    spell: Callable[[str], str]

    def __new__(cls, value: str, spell: Callable[[str], str]) -> "Spelled":
        text = super().__new__(cls, spell(value))
        text.value, text.spell = value, spell
        return text

    def __reduce__(self) -> tuple[Any, ...]:
        return Spelled, (self.value, self.spell)


class Composed(Marked):
    """A message made of our own words and marked values."""

    parts: tuple[str, ...]

    def __new__(cls, parts: tuple[str, ...]) -> "Composed":
        text = super().__new__(cls, "".join(parts))
        text.parts = parts
        return text

    def __reduce__(self) -> tuple[Any, ...]:
        return Composed, (self.parts,)


def as_path(path: str) -> str:
    """Return `path` marked as a file's, unless it is marked as a folder's already."""
    return path if isinstance(path, FolderPath) else FilePath(path)


def sentence(template: str, *values: object, **named: object) -> str:
    """Fill the `{}` and `{name}` of `template` as `str.format` does, and keep the marks of the values."""
    unnamed = iter(values)
    pieces: list[str] = []
    for words, field, spec, conversion in _parsed(template):
        pieces.append(words)
        if field is None:
            continue
        value = named[field] if field else next(unnamed)
        if isinstance(value, Marked):
            pieces.append(Spelled(value, repr) if conversion == "r" else value)
        else:
            pieces.append(repr(value) if conversion == "r" else format(value, spec or ""))
    return _composed(pieces)


def join(separator: str, texts: Iterable[str]) -> str:
    """Return `separator.join(texts)`, with the marks of the texts kept."""
    return _composed([piece for text in texts for piece in (separator, text)][1:])


def _composed(pieces: Iterable[str]) -> str:
    parts: list[str] = []
    is_marked = False
    for piece in filter(None, pieces):
        is_marked = is_marked or isinstance(piece, Marked)
        parts += parts_of(piece)
    return Composed(tuple(parts)) if is_marked else "".join(parts)


@lru_cache(maxsize=1024)
def _parsed(template: str) -> list[tuple[str, str | None, str | None, str | None]]:
    return list(Formatter().parse(template))


def parts_of(text: str) -> tuple[str, ...]:
    """Return the parts of a composed message, or any other string as a single part."""
    return text.parts if isinstance(text, Composed) else (text,)
