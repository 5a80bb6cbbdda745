"""Splits CMake code into calls, and decides the simple conditions around them. The code is never run."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

_COMMENT = r'(?s)("(?:[^"\\]|\\.)*+")|#\[(=*)\[.*?\]\2\]|#[^\n]*'
_TOKEN = r'(?s)"(?:[^"\\]|\\.)*+"|\\.|(\w++)[ \t]*\(|([()])'
_REPLACEMENT = r'\s*(?:REGEX\s+)?REPLACE\s+(?P<old>"[^"]*"|\S+)\s+(?P<new>"[^"]*"|\S+)\s+(?P<variable>\w+)'
_BUILD_TYPE_TEST = r'"?(?:\$\{)?CMAKE_BUILD_TYPE\}?"? (STREQUAL|MATCHES) "?(\w+)"?'


@dataclass(eq=False)
class Branch:
    """One branch of an `if`."""

    condition: str
    """The branch's own condition. That of `else` is empty."""
    earlier: tuple[str, ...]
    """The conditions of the branches before it, which must all be false."""
    calls: list["Call"] = field(default_factory=list)
    """The calls inside the branch, at any depth."""


@dataclass(eq=False)
class Call:
    """One call of a CMake command."""

    file: str
    """The file's path from the top of the source tree."""
    line: int
    """The line of the opening parenthesis."""
    name: str
    """The command's name, in lower case."""
    text: str
    """The text between the parentheses."""
    branches: tuple[Branch, ...]
    """The branches that enclose the call, the outermost first."""
    is_in_function: bool
    """Whether the call is in a function or a macro, which can be called from any folder."""

    @property
    def words(self) -> list[str]:
        """The arguments, split at white space and without their quotes."""
        return self.text.replace('"', " ").split() or [""]

    @property
    def replacement(self) -> re.Match[str] | None:
        """For `string(REPLACE)`, a match whose groups `old`, `new` and `variable` are those arguments."""
        return re.match(_REPLACEMENT, self.text) if self.name == "string" else None

    @property
    def variable(self) -> str | None:
        """The variable that the call sets or adds to."""
        if replacement := self.replacement:
            return replacement["variable"]
        first, second, *_ = *self.words, ""
        if self.name in ("string", "list") and first in ("APPEND", "PREPEND", "INSERT", "CONCAT"):
            return second
        return first if self.name == "set" else None


def calls_in(file: str, text: str) -> Iterator[Call]:
    """Yield the calls of a file, except those that only open or close a block."""
    branches: list[Branch] = []
    functions = 0
    for line, name, arguments in _split(re.sub(_COMMENT, _blanked, text)):
        condition = " ".join(arguments.split())
        if name == "if":
            branches.append(Branch(condition, ()))
        elif name in ("elseif", "else") and branches:
            before = branches.pop()
            branches.append(Branch(condition if name == "elseif" else "", (*before.earlier, before.condition)))
        elif name == "endif":
            del branches[-1:]
        elif name in ("function", "macro", "endfunction", "endmacro"):
            functions += -1 if name.startswith("end") else 1
        else:
            call = Call(
                file=file, line=line, name=name, text=arguments, branches=tuple(branches), is_in_function=functions > 0
            )
            for branch in branches:
                branch.calls.append(call)
            yield call


def is_taken(branch: Branch, switch: Callable[[str], bool | None], build_type: str | None) -> bool | None:
    """Return whether CMake took the branch, or None if that is not known. `switch` gives the value of an option."""

    def holds(condition: str) -> bool | None:
        if "(" in condition or (" OR " in condition and " AND " in condition):
            return None
        if " OR " in condition:
            return _negated(all_hold([_negated(holds(part)) for part in condition.split(" OR ")]))
        if " AND " in condition:
            return all_hold([holds(part) for part in condition.split(" AND ")])
        if condition.startswith("NOT "):
            return _negated(holds(condition.removeprefix("NOT ")))
        if (test := re.fullmatch(_BUILD_TYPE_TEST, condition)) and build_type is not None:
            return test[2] == build_type if test[1] == "STREQUAL" else test[2] in build_type
        return switch(condition.strip("${}")) if condition else True

    return all_hold([holds(branch.condition), *(_negated(holds(condition)) for condition in branch.earlier)])


def is_let_through(before: str, test: Callable[[str, str], bool | None]) -> bool | None:
    """Return whether the generator expressions that are open at the end of `before` keep the text that follows.

    `test` answers a condition such as `$<CONFIG:Debug>`, given its name and its argument. None means "not known".
    """
    # Each open expression has the text so far and the values of the conditions that it contains.
    open_expressions: list[tuple[list[str], list[bool | None]]] = []
    for piece in re.split(r"(\$<|>)", before):
        if piece == "$<":
            open_expressions.append(([], []))
        elif open_expressions and piece != ">":
            open_expressions[-1][0].append(piece)
        elif open_expressions:
            pieces, values = open_expressions.pop()
            name, _, argument = "".join(pieces).partition(":")
            any_holds = _negated(all_hold(list(map(_negated, values))))
            logic = {"AND": all_hold(values), "OR": any_holds, "NOT": _negated(all_hold(values))}
            if open_expressions:
                open_expressions[-1][1].append(logic[name] if name in logic and values else test(name, argument))
    answers = []
    for pieces, values in open_expressions:
        text = "".join(pieces)
        if values and text.startswith((":", "IF:")):
            is_else = text.startswith("IF:") and text.count(",") > 1
            answers.append(_negated(values[0]) if is_else else values[0])
    return all_hold(answers)


def all_hold(answers: list[bool | None]) -> bool | None:
    """Return the conjunction of answers in which None means "not known"."""
    return False if False in answers else None if None in answers else True


def _negated(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


def _split(code: str) -> Iterator[tuple[int, str, str]]:
    """Yield the line, the name and the argument text of each call."""
    depth, line, start, name = 0, 1, 0, ""
    for token in re.finditer(_TOKEN, code):
        if token[1] and not depth:
            line += code.count("\n", start, token.end())
            depth, start, name = 1, token.end(), token[1].lower()
        elif depth and (token[1] or token[2]):
            depth += -1 if token[2] == ")" else 1
            if not depth:
                yield line, name, code[start : token.start()]


def _blanked(found: re.Match[str]) -> str:
    """Return a quoted argument as it is, and only the line breaks of a comment."""
    return found[1] or "\n" * found[0].count("\n")
