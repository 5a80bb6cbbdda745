"""Parses the queries, and passes each to the module that answers its kind."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ....parsers.sentences import FilePath, sentence
from ...errors import UsageError
from ...inputs.files import Inputs
from ...model.selection import Selector
from ...scan.scan import ScanOptions
from . import by_address, by_line
from .queries import CodeQuery, LineQuery, NameQuery, parse
from .reading import LookupScan, unmatched_in
from .results import LineLookup, Lookup, Whereabouts

if TYPE_CHECKING:
    from .lines_from import SecondBuild


def search_for(
    texts: Sequence[str], has_second_build: bool = False
) -> Callable[[Inputs, ScanOptions, Selector, "SecondBuild | None"], Whereabouts]:
    """Return a function that answers these queries for the inputs that it is given.

    Without a query, the function reads a core dump. The queries are parsed here, so that a mistake in one raises
    UsageError before anything is read.
    """
    queries = {text: parse(text) for text in texts}
    if not queries:
        from .crash.run import read_crash

        return read_crash
    for text, query in queries.items():
        if has_second_build and isinstance(query, LineQuery | NameQuery):
            template = "--lines-from is for offsets, addresses, logs and core dumps; for {!r}, ask that build itself"
            raise UsageError(sentence(template, FilePath(text)))
    return partial(_search, queries)


def _search(
    queries: dict[str, CodeQuery | LineQuery],
    inputs: Inputs,
    scan_options: ScanOptions,
    wanted: Selector,
    second: "SecondBuild | None",
) -> Whereabouts:
    code = {text: query for text, query in queries.items() if not isinstance(query, LineQuery)}
    lines = {text: query for text, query in queries.items() if isinstance(query, LineQuery)}
    parts: list[tuple[Sequence[Lookup | LineLookup], LookupScan]] = []
    parts += [by_address.locate(code, inputs, scan_options, wanted, second)] if code else []
    parts += [by_line.locate(lines, inputs, scan_options, wanted)] if lines else []
    answers = {answer.query: answer for part, _ in parts for answer in part}
    troubles = dict.fromkeys(trouble for _, reading in parts for trouble in reading.troubles)
    troubles |= dict.fromkeys(second.troubles if second else ())
    unmatched = unmatched_in(parts[-1][1].all_images, inputs, scan_options, wanted)
    return Whereabouts(tuple(answers[text] for text in queries), tuple(troubles), unmatched)
