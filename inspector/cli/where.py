"""Implements the command line of `debugaudit where PATH... LOCATION...` and `debugaudit where DUMP`."""

import argparse
import sys
from collections.abc import Sequence
from functools import lru_cache
from io import BufferedIOBase
from typing import cast

from ...parsers.binary.files import shown_path
from ...parsers.model import ReadOptions
from ..commands.where.lines_from import second_build
from ..commands.where.queries import LOG, split_arguments
from ..commands.where.reading import unmatched_in
from ..commands.where.results import Lookup, Whereabouts
from ..commands.where.run import search_for
from ..errors import EXIT_OK, UsageError
from ..model.unmatched import notices
from ..redaction import redacted
from ..render import where as render
from ..render.text import RenderOptions
from . import console
from .arguments import Parser, selector_from
from .open_inputs import open_inputs

_USAGE = "debugaudit where PATH... LOCATION... [options]\n       debugaudit where DUMP [options]"
_DESCRIPTION = "Gives the source line of device code, with every inlined call, and the code of a source line."
_EPILOG = """examples:
  debugaudit where core.nvcudmp           what faulted in a CUDA core dump, and the whole stack
  debugaudit where a.out saxpy+0x1a0      an offset from a symbol, a signature or a bare name
  debugaudit where k.hsaco 0x1a50         an address in an AMD code object
  debugaudit where a.out blend            where a function has code, and into what it was inlined
  debugaudit where a.out saxpy.cu:12      can a breakpoint land on this line?
  compute-sanitizer ./a.out 2>&1 | debugaudit where a.out -      copies a log, and adds frames
  debugaudit where a.out saxpy+0x1a0 --lines-from rebuilt.o      if a.out was built without lines

exit status:
  0 every location has a line, or a log has no location
  1 one has no line   2 bad usage   3 could not tell"""


def run(arguments: Sequence[str]) -> int:
    """Look up the locations, or annotate a log, and return the exit status."""
    parser = Parser("where", _USAGE, _DESCRIPTION, _EPILOG)
    parser.add_argument("paths", nargs="+", metavar="PATH")
    location_help = "as in the examples; - for a log on standard input; none for a core dump"
    parser.add_argument("last", nargs="?", metavar="LOCATION", help=location_help)
    lines_from_help = "another build of the same code, for the lines that PATH lacks (can be repeated)"
    parser.add_argument("--lines-from", action="append", default=[], metavar="PATH", help=lines_from_help)
    parser.add_filters()
    parser.add_redaction(
        parser.add_output(("table", "json", "markdown"), "list every place and stack, with names in full")
    )
    parser.add_reading()
    options = parser.parse(arguments)
    paths, locations = split_arguments(options.paths)  # The first argument takes every word.
    if locations and options.format == "markdown":
        raise UsageError("--format markdown is for a core dump without a location; use table or json")
    if LOG in options.lines_from and LOG in (*paths, *locations):
        raise UsageError("standard input can be read only once, so give --lines-from a file")
    console.check_destination(options.output, [*paths, *options.lines_from])
    view = RenderOptions(options.functions, console.wants_colour(options.output))
    if LOG in locations:
        if len(locations) > 1 or LOG in paths:
            raise UsageError("'-' reads a log from standard input, so give it with files and no other location")
        return _annotate(paths, options, view)
    search = search_for(list(map(shown_path, locations)), bool(options.lines_from))
    wanted = selector_from(options)
    with (
        open_inputs(paths, options, ReadOptions()) as (inputs, scan_options),
        second_build(options.lines_from, options.follow_libs, scan_options, wanted) as second,
    ):
        found = redacted(search(inputs, scan_options, wanted, second), options.redact, options.redact_names)
    console.complain(*notices(found.unmatched_filters), *found.troubles)
    if not locations:
        console.emit(_dump_report(found, options.format, view), options.output)
    else:
        console.emit(render.as_json(found) if options.format == "json" else render.as_text(found, view), options.output)
    return found.exit_status


def _dump_report(found: Whereabouts, output_format: str, view: RenderOptions) -> str:
    from ..render import crash

    if output_format == "json":
        return crash.as_json(found)
    return crash.as_markdown(found, view) if output_format == "markdown" else crash.as_text(found, view)


def _annotate(paths: Sequence[str], options: argparse.Namespace, view: RenderOptions) -> int:
    """Copy the log on standard input with frames added, or write its places as JSON. Return the exit status."""
    from ..commands.where.annotate_log import REMEMBERED_ANSWERS, LogAnnotator
    from ..commands.where.function_index import FunctionIndex
    from .log_stream import annotated

    @lru_cache(REMEMBERED_ANSWERS)
    def frames(lookup: Lookup) -> list[str]:
        return render.under_log_line(redacted(lookup, options.redact, options.redact_names), view)

    if sys.stdin is None:
        raise UsageError("'-' reads a log from standard input, which is closed")
    wanted = selector_from(options)
    with (
        open_inputs(paths, options, ReadOptions()) as (inputs, scan_options),
        second_build(options.lines_from, options.follow_libs, scan_options, wanted) as second,
    ):
        log = LogAnnotator(
            lambda: FunctionIndex(inputs, scan_options._replace(progress=None), wanted, second),
            keeps_answers=options.format == "json",
        )
        remarks = render.RepeatedRemarks()
        pieces = annotated(cast(BufferedIOBase, sys.stdin.buffer), log, lambda found: frames(remarks.shortened(found)))
        if options.format == "json":
            for _ in pieces:
                pass
        elif not console.is_standard_output(options.output):
            console.emit(b"".join(pieces), options.output)
        elif not all(map(console.emit, pieces)):
            return EXIT_OK
        found, missing = log.result()
        troubles = (*found.troubles, *(second.troubles if second else ()))
        unmatched = unmatched_in(log.index.reading.all_images, inputs, scan_options, wanted)
        found = found._replace(troubles=troubles, unmatched_filters=unmatched)
        found, missing = redacted((found, missing), options.redact, options.redact_names)
    console.complain(*notices(found.unmatched_filters))
    console.complain(
        *found.troubles, *map(render.in_one_line, missing), *(() if found.lookups else [log.why_no_answer])
    )
    if options.format == "json":
        console.emit(render.as_json(found), options.output)
    return found.exit_status
