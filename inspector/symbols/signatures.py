"""Parses a function's signature into a form that does not depend on which tool demangled it.

For one symbol, NVIDIA's tools print `void k<(int)256, (bool)1>(const T1 *)`, LLVM's `void k<256, true>(float const*)`,
and cuda-memcheck `void k<int=256, bool=1>(float const *)`. Each spells lambdas and unnamed namespaces its own way.
"""

import re
from functools import lru_cache
from typing import NamedTuple

_SAME_SPELLING = (
    (r"(?:\(anonymous namespace\)|<unnamed>|\{anonymous\}|\b_GLOBAL__N_\w+|\b_INTERNAL_\w+)::", ""),
    (r"\[abi:\w+\]| \[clone [^\]]*\]|\b__restrict(?:__)?\b", ""),
    (r"[\[{]lambda(?=[(<])", "lambda"),
    (r" \(instance (\d+)\)\]|#(\d+)\}", r"#\1\2"),
    (r"\b(unsigned|long|short) int\b", r"\1"),
    (r"\b(\d+)[uUlL]+\b", r"\1"),
    (r"\btrue\b", "1"),
    (r"\bfalse\b", "0"),
    (r"\(void\)", "()"),
)
_OPERATOR = r"operator ?(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|\+\+|--|&&|\|\||[-+*/%^&|!=<>]=?|[~,])|operator [\w ]+\**"
_TOKEN = rf"\b(?:{_OPERATOR})|::|\.\.\.|[~#]?[\w$]+(?:\.[\w$]+)*|\S"
_QUALIFIERS = ("const", "volatile")
_CLOSING = {"<": ">", "(": ")"}
_DEEPEST = 200


class NameScope(NamedTuple):
    """One component of a qualified name: a namespace, a class or the function itself."""

    name: str
    arguments: str | None = None
    """The normalised template arguments, or None if there are none."""


class Signature(NamedTuple):
    """A function's qualified name and parameter types, without its return type."""

    scopes: tuple[NameScope, ...]
    """The components of the name, outermost first. The last is the function."""
    parameters: tuple[str, ...] | None
    """The normalised parameter types, or None if the text has no parameter list."""


class _Group(NamedTuple):
    """The tokens between two matching brackets, split at their commas."""

    bracket: str
    entries: list[list["str | _Group"]]


@lru_cache(maxsize=1 << 12)
def tokens_of(text: str) -> tuple[str, ...]:
    """Split a demangled name into tokens, after unifying the spellings on which demanglers differ."""
    text = re.sub(r"'lambda(\d{0,9})'", lambda found: f"lambda#{int(found[1] or -1) + 2}", text)
    for pattern, replacement in _SAME_SPELLING:
        text = re.sub(pattern, replacement, text)
    return tuple(token.replace(" ", "") for token in re.findall(_TOKEN, text))


def is_word(token: str) -> bool:
    """Return whether a token is a name or a number, as opposed to punctuation or a qualifier."""
    return (token[0].isalnum() or token[0] in "_$~#") and token not in _QUALIFIERS


@lru_cache(maxsize=1 << 12)
def parse(text: str) -> Signature | None:
    """Parse a demangled name. Return None if it names nothing or, as in a truncated name, brackets do not pair up."""
    items = _grouped(tokens_of(text))
    if items is None:
        return None
    while items and items[-1] in (*_QUALIFIERS, "&"):
        items.pop()
    parameters = None
    if items and isinstance(last := items[-1], _Group) and last.bracket == "(":
        parameters = tuple(_spelled(entry) for entry in last.entries if entry)
        items.pop()
    scopes: list[NameScope] = []
    for item in items[_start_of_name(items, len(items)) :]:
        if isinstance(item, _Group):
            if item.bracket == "<" and scopes:
                scopes[-1] = scopes[-1]._replace(arguments=_arguments(item))
        elif item.startswith("#") and scopes:
            scopes[-1] = scopes[-1]._replace(name=scopes[-1].name + item)
        elif is_word(item):
            scopes.append(NameScope(item))
    return Signature(tuple(scopes), parameters) if scopes else None


def abridged(text: str) -> str:
    """Shorten a signature to a form such as `cub::Agent<...>::Load<...>`.

    The return type, template arguments and parameters are dropped, and so are the namespaces in the middle.
    """
    signature = parse(text)
    if signature is None:
        return text
    names = [scope.name + ("" if scope.arguments is None else "<...>") for scope in signature.scopes]
    first_class = next((index for index, scope in enumerate(signature.scopes) if scope.arguments is not None), None)
    start = len(names) - 2 if first_class is None else min(first_class, len(names) - 1)
    return "::".join(names if start <= 1 else [names[0], *names[start:]])


def without_parameters(text: str) -> str:
    """Return a name such as `geo::norm<double, 3>`. The return type is removed too, unless it has brackets."""
    whole = text.removesuffix(" const")
    name = split_at_open_parenthesis(whole[:-1])[0] if whole.endswith(")") else text
    return name if "operator " in name else re.sub(r"^[\w:*& ]+ ", "", name)


def split_at_open_parenthesis(text: str) -> tuple[str, str]:
    """Return the text before and after the last unclosed parenthesis, or the whole text twice if there is none."""
    depth = 0
    for index in reversed(range(len(text))):
        depth += (text[index] == ")") - (text[index] == "(")
        if depth < 0:
            return text[:index], text[index + 1 :]
    return text, text


def _grouped(tokens: tuple[str, ...]) -> list[str | _Group] | None:
    """Nest the tokens by their brackets. Return None if the brackets do not pair up or nest too deeply."""
    outermost = _Group("", [[]])
    open_groups = [outermost]
    for token in tokens:
        group = open_groups[-1]
        if token in _CLOSING:
            if len(open_groups) > _DEEPEST:
                return None
            open_groups.append(_Group(token, [[]]))
            group.entries[-1].append(open_groups[-1])
        elif token in _CLOSING.values():
            if token != _CLOSING.get(open_groups.pop().bracket):
                return None
        elif token == ",":
            group.entries.append([])
        else:
            group.entries[-1].append(token)
    return outermost.entries[0] if len(open_groups) == len(outermost.entries) == 1 else None


def _start_of_name(items: list[str | _Group], end: int) -> int:
    """Return the index at which the qualified name that ends at `end` starts. A return type comes before it."""
    for index in reversed(range(end)):
        item = items[index]
        if isinstance(item, str) and is_word(item) and item[0] != "#" and items[index - 1 : index] != ["::"]:
            return index
    return 0


def _arguments(group: _Group) -> str:
    return ",".join(_spelled(entry) for entry in group.entries if entry)


def _spelled(items: list[str | _Group]) -> str:
    """Return the normalised text of one type or value.

    Whatever is in parentheses is left out: casts, and the parameters of a lambda or of its enclosing function.
    """
    if "=" in items:
        items = items[items.index("=") + 1 :]
    qualifiers = sorted(item for item in items if isinstance(item, str) and item in _QUALIFIERS)
    for index, item in enumerate(items):
        if isinstance(item, _Group) and item.bracket == "(" and "::" in items[index + 1 : index + 3]:
            items, qualifiers = items[_start_of_name(items, index) :], []  # The type is local to a function.
            break
    pieces = (
        item if isinstance(item, str) else f"<{_arguments(item)}>"
        for item in items
        if item not in _QUALIFIERS and (isinstance(item, str) or item.bracket == "<")
    )
    return " ".join([*qualifiers, *pieces])
