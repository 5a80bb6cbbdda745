"""`debugaudit where PATH FILE:LINE`"""

from collections.abc import Sequence

from ...parsers.binary.files import shown_path
from ...parsers.model import Detail
from ..commands.where import parse_position, where
from ..inventory.take import survey
from ..model.selection import narrowed
from ..render import where as breakpoint
from ..render.terminal import View
from . import console
from .arguments import Parser, selector_from
from .opening import opened

_DESCRIPTION = "Lists the images and functions that have code for a source line, inlined copies included."
_EPILOG = """example:
  debugaudit where a.out src/saxpy.cu:12

exit status:
  0 the line has code   1 it has none   2 bad usage   3 could not tell"""


def run(arguments: Sequence[str]) -> int:
    parser = Parser("where", "debugaudit where PATH... FILE:LINE [options]", _DESCRIPTION, _EPILOG)
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("position", metavar="FILE:LINE", help="FILE matches the end of a recorded path")
    parser.add_filters()
    parser.add_output(("table", "json"), "list every function, with names in full")
    parser.add_reading()
    options = parser.parse(arguments)
    file, line = parse_position(shown_path(options.position))
    console.check_destination(options.output, options.paths)
    with opened(options.paths, options, Detail(lines_of=file)) as (inputs, reading):
        files = list(survey(inputs, reading))
    wanted = selector_from(options)
    images = [(item.file.shown, kept) for item in files for image in item.images if (kept := narrowed(image, wanted))]
    answer = where(file, line, images, [trouble for item in files for trouble in item.troubles])
    console.complain(*answer.troubles)
    view = View(options.functions, console.wants_colour(options.output))
    console.emit(
        breakpoint.as_json(answer) if options.format == "json" else breakpoint.as_text(answer, view), options.output
    )
    return answer.exit_status
