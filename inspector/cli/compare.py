"""`debugaudit compare OLD NEW`"""

from collections.abc import Sequence

from ...parsers.binary.files import shown_path
from ...parsers.model import Detail
from ..commands.compare import compare
from ..commands.saved_reports import read_side
from ..inputs.files import STANDARD_INPUT, check_exists
from ..model.selection import narrowed
from ..render import comparison
from ..render.terminal import View
from . import console
from .arguments import Parser, selector_from
from .opening import opened

_DESCRIPTION = """Shows the kernels whose level fell or rose, and those that came or went.
Either side is a file, a folder, or a report saved with --functions --format json."""
_EPILOG = """examples:
  debugaudit compare kernel.o a.out           was it lost at the link?
  debugaudit compare release.json build/      was it lost since the last release?

exit status:
  0 no level fell   1 a level fell   2 bad usage   3 no kernel matches, or input is damaged"""


def run(arguments: Sequence[str]) -> int:
    parser = Parser("compare", "debugaudit compare OLD NEW [options]", _DESCRIPTION, _EPILOG)
    parser.add_argument("old", metavar="OLD")
    parser.add_argument("new", metavar="NEW")
    parser.add_filters()
    parser.add_output(("table", "json"), "list every change, with names in full")
    parser.add_reading()
    options = parser.parse(arguments)
    paths = [options.old, options.new]
    if paths == [STANDARD_INPUT] * 2:
        parser.error("only one side can be standard input")
    check_exists(paths)
    console.check_destination(options.output, paths)
    wanted = selector_from(options)
    sides, troubles = [], []
    for path in paths:
        with opened([path], options, Detail()) as (inputs, reading):
            images, unread = read_side(inputs, reading)
        sides.append([kept for image in images if (kept := narrowed(image, wanted))])
        troubles += unread
    result = compare([shown_path(path) for path in paths], sides[0], sides[1], troubles)
    console.complain(*troubles)
    view = View(options.functions, console.wants_colour(options.output))
    console.emit(
        comparison.as_json(result) if options.format == "json" else comparison.as_text(result, view), options.output
    )
    return result.exit_status
