"""Parses the queries, and passes each to the module that answers its kind."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ....parsers.sentences import FilePath, sentence
from ...errors import UsageError
from ...inputs.files import Inputs
from ...model.selection import Selector
from ...model.unmatched import has_alternatives, unmatched_filters
from ...scan.arch_filter import ArchFilter
from ...scan.scan import ScanOptions, scan_inputs
from . import by_address, by_line
from .queries import CodeQuery, LineQuery, NameQuery, parse
from .results import Whereabouts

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
    parts = [by_address.locate(code, inputs, scan_options, wanted, second)] if code else []
    parts += [by_line.locate(lines, inputs, scan_options, wanted)] if lines else []
    answers = {answer.query: answer for part in parts for answer in part.answers}
    troubles = dict.fromkeys(trouble for part in parts for trouble in part.troubles)
    troubles |= dict.fromkeys(second.troubles if second else ())
    return Whereabouts(
        tuple(answers[text] for text in queries), tuple(troubles), unmatched_in(inputs, scan_options, wanted)
    )


def unmatched_in(inputs: Inputs, scan_options: ScanOptions, wanted: Selector) -> Selector:
    """Return the filters that select nothing. A lookup skips most images, so this reads the inputs again.

    That is skipped where no kind of filter is given twice, since one that misses then leaves no answer at all.
    """
    if not has_alternatives(wanted):
        return Selector()
    skips = None if wanted.unit else ArchFilter(wanted.arch)
    files = scan_inputs(inputs, scan_options._replace(progress=None, skips=skips))
    return unmatched_filters(wanted, [image for item in files for image in item.images])
