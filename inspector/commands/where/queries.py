"""Defines the kinds of query, and parses them from the command line."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ....parsers.sentences import FilePath, sentence
from ...errors import UsageError
from ...symbols.matching import NamePattern, name_pattern

LOG = "-"
_NUMBER = r"0[xX][0-9a-fA-F]{1,16}|[0-9]{1,19}"
_FILE_ENDING = r"\.(?:c|cc|cpp|cxx|cu|cuh|h|hpp|hip|cl|py|f90|o|obj|a|lib|so[.\d]*|dll|exe|out|whl|cubin|fatbin|hsaco)"
_PLAIN_WORD = r"(?!_Z|0[xX])[\w. -]+"
_FORMS = "FILE:LINE, FUNCTION+OFFSET, an address or a function"


class OffsetQuery(NamedTuple):
    """A query of the form FUNCTION+OFFSET."""

    name: str
    offset: int
    in_full: bool = False
    """Whether a tool printed the name, in which case no namespace was left out."""
    may_leave: bool = False
    """Whether the offset may lead out of the function, to any other in its section."""
    from_kernel: bool = False
    """Whether the offset counts from the kernel in whose section the function lies."""
    may_be_from_kernel: bool = False
    """Whether it may count from that kernel, as the tool that printed it does not always say."""


class AddressQuery(NamedTuple):
    """A query for an address in a linked code object or a loaded cubin."""

    address: int


class NameQuery(NamedTuple):
    """A query for every copy of a function, inlined or not."""

    name: str
    own_code_only: bool = False
    """Whether a log named the function without an offset, so that the question is only whether its code has lines."""


class LineQuery(NamedTuple):
    """A query of the form FILE:LINE."""

    file: str
    line: int


CodeQuery = OffsetQuery | AddressQuery | NameQuery


def pattern_of(query: OffsetQuery | NameQuery) -> NamePattern:
    """Return the pattern that finds the symbols which the query names."""
    return name_pattern(query.name, isinstance(query, OffsetQuery) and query.in_full)


def parse(text: str) -> CodeQuery | LineQuery:
    """Return the query that `text` spells, or raise UsageError if it spells none."""
    query = text.strip()
    if _is_source_line(query):
        return _source_line(text)
    if re.fullmatch(_NUMBER, query):
        return AddressQuery(_number(query))
    if found := re.fullmatch(rf"(?s)(<)?(.+?) ?\+ ?({_NUMBER})(?(1)>)", query):  # gdb prints <NAME+304>
        return OffsetQuery(found[2], _number(found[3]))
    if re.search(r"(?<!operator)(?<!operator\+)\+ ?[\w-]*$", query):
        raise UsageError(sentence("expected an offset such as +0x1a0 or +416, and found {!r}", FilePath(text)))
    if not query or query == LOG or query[0].isdigit() or _is_path(query):
        raise UsageError(
            sentence("expected {}, such as kernel.cu:42 or kernel+0x1a0, and found {!r}", _FORMS, FilePath(text))
        )
    return NameQuery(query)


def split_arguments(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Split the arguments into paths and queries.

    The first word is always a path and the last a query, whichever files exist.
    """
    count = 1
    while count < len(words) - 1 and _is_meant_as_path(words[count]):
        count += 1
    between = words[count:-1]
    if between and _is_source_line(words[-1]) and all(re.fullmatch(_PLAIN_WORD, word) for word in between):
        # A program that a build failed to make must not pass for a function that is not found.
        raise UsageError(
            sentence(
                "{}: No such file or directory; if it is a function, give it after FILE:LINE", FilePath(between[0])
            )
        )
    return list(words[:count]), list(words[count:])


def _is_meant_as_path(word: str) -> bool:
    return word == LOG or os.path.lexists(word) or (_is_path(word) and not _is_source_line(word))


def _is_source_line(text: str) -> bool:
    """Return whether `text` is meant as FILE:LINE.

    A function's name has colons only in pairs, or in brackets as in `f[abi:cxx11]`.
    """
    return re.search(r":\d+$|(?<!:):(?!:)[^\])>]*$", text) is not None


def _is_path(text: str) -> bool:
    return re.search(rf"^[^(<]*(?<!operator)[/\\]|{_FILE_ENDING}$", text) is not None


def _source_line(text: str) -> LineQuery:
    """Parse FILE:LINE. A column, which compilers and our own frames add, is dropped: a breakpoint takes none."""
    file, _, line = re.sub(r"(:[0-9]+):[0-9]+$", r"\1", text.strip()).rpartition(":")
    if not file or not re.fullmatch(r"[0-9]{1,10}", line) or int(line) < 1:
        raise UsageError(sentence("expected FILE:LINE, such as kernel.cu:42, and found {!r}", FilePath(text)))
    return LineQuery(file, int(line))


def _number(text: str) -> int:
    return int(text, 16 if text.lower().startswith("0x") else 10)
