"""Parses the queries, and hands them to the module for their kind."""

from collections.abc import Callable, Sequence
from functools import partial

from ...errors import UsageError
from ...inputs.files import Inputs
from ...inventory.take import Reading
from ...model.selection import Selector
from . import in_code, on_line
from .queries import SourceLine, parse
from .results import Whereabouts


def search_for(texts: Sequence[str]) -> Callable[[Inputs, Reading, Selector], Whereabouts]:
    """A mistake in a query is raised here, before anything is read."""
    queries = {text: parse(text) for text in texts}
    in_the_code = {text: query for text, query in queries.items() if not isinstance(query, SourceLine)}
    if not queries:
        raise UsageError("no location given")
    if len(in_the_code) == len(queries):
        return partial(in_code.locate, in_the_code)
    (text, query), *more = queries.items()
    if more or not isinstance(query, SourceLine):
        raise UsageError("FILE:LINE takes no other location with it; ask for each by itself")
    return partial(on_line.locate, text, query)
