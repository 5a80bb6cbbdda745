"""Implements `--redact-names`, which also replaces file and function names with tokens.

A name has the same token in every report, so that two reports can be compared.
"""

import hashlib
import re
from collections.abc import Callable
from functools import cached_property

from ...parsers.binary.cursor import bytes_of
from ...parsers.privacy import TextKind
from ..symbols.names import demangled, stable_name
from .paths import PathRedactor
from .phrases import Phrases

_TOKEN = r"(file-[0-9a-f]{10}(?:\.\w+)?|fn-[0-9a-f]{10}|<folder>)"
_SYMBOL = r"(?<![\w.])_Z[\w$]+|(?<=\.text\.)[\w$.]+|__omp_offloading_\w+"
_SYMBOL_IN_SECTION = r"_Z[\w$]+|(?:(?<=\.text\.)|(?<=data\.))[\w$.]+|__omp_offloading_\w+"
_FILE_NAME = r"\w[\w.+-]*\.(?:so(?:\.\d+)+|[A-Za-z]\w{0,5})(?!\w|\.\w)"
_NAME_IN_MESSAGE = rf"(?P<symbol>{_SYMBOL})|(?<![\w.]){_FILE_NAME}"
_OPTION_NAME = (
    r"'?(?:-(?:march|mtune|mcpu|std)=.*|--?[\w+-]+[=,]"
    r"|-(?:isystem|iquote|idirafter|include|[ILBFo]|l(?!ineinfo))|-\S*)?"
)
_HARMLESS_VALUE = r"(?:sm|compute|lto)_\d+[af]?|gfx\w+(?::\w+[+-])*|[\d.]+|(?:nvptx|amdgcn|spirv?|x86_|aarch)[\w-]*"


class NameRedactor(PathRedactor):
    """A redactor that also replaces each file name and symbol with a token made from its hash."""

    def __init__(self, result: object) -> None:
        self._symbols: dict[str, str] = {}  # This maps demangled signatures to their symbols.
        super().__init__(result)
        self._symbols |= {demangled(symbol): symbol for symbol in sorted(self.known[TextKind.SYMBOL])}

    @cached_property
    def _names(self) -> Phrases:
        """The names in the fields of the result, and the words that they consist of, each with its token."""
        symbols = {*self._symbols, *self._symbols.values()}
        words = {word for signature in self._symbols for word in re.findall(r"[^\W\d]\w*", signature)}
        files = {PathRedactor.path(self, path): self.path(path) for path in self.known[TextKind.PRIVATE]}
        return Phrases({name: self.symbol(name) for name in symbols | words} | files)

    def path(self, path: str) -> str:
        name = super().path(path)
        if name in ("", "-", "~", ".", "..", "/") or re.fullmatch(_TOKEN, name):
            return name
        stem, dot, ending = name.rpartition(".")
        is_plain_ending = bool(stem) and len(ending) <= 6 and ending.isalnum()
        return _token("file", name) + (dot + ending if is_plain_ending else "")

    def symbol(self, name: str) -> str:
        return _token("fn", stable_name(self._symbols.get(name, name)))

    def section(self, name: str) -> str:
        return re.sub(_SYMBOL_IN_SECTION, lambda found: self.symbol(found[0]), name)

    def foreign_text(self, text: str) -> str:
        text = _outside_tokens(super().foreign_text(text), self._names.replaced)
        return _outside_tokens(text, lambda part: re.sub(_NAME_IN_MESSAGE, self._unknown_name, part))

    def command_line(self, arguments: tuple[str, ...]) -> list[str]:
        return [" ".join(map(self._word, argument.split(" "))) for argument in super().command_line(arguments)]

    def _unknown_name(self, found: re.Match[str]) -> str:
        return self.symbol(found[0]) if found["symbol"] else self.path(found[0])

    def _word(self, word: str) -> str:
        """Redact one word of a command. Anything but an option's name, a number or a target may be a private name."""
        option = re.match(_OPTION_NAME, word)
        prefix = option[0] if option else ""
        value = word[len(prefix) :].rstrip("'")
        if value.startswith("-"):
            return prefix + self._word(value)
        return word if not value or re.fullmatch(_HARMLESS_VALUE, value) else prefix + self.path(value)


def _outside_tokens(text: str, change: Callable[[str], str]) -> str:
    parts = re.split(_TOKEN, text)
    parts[::2] = map(change, parts[::2])
    return "".join(parts)


def _token(kind: str, name: str) -> str:
    return f"{kind}-{hashlib.sha256(bytes_of(name)).hexdigest()[:10]}"
