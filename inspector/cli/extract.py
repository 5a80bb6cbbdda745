"""Implements the command line of `debugaudit extract PATH -o DIR`."""

from collections.abc import Sequence

from ...parsers.binary.changes import Watch
from ...parsers.binary.files import shown_path
from ...parsers.model import ReadOptions
from ..commands.extract import plan, write
from ..errors import EXIT_OK, EXIT_UNDECIDED
from ..model.unmatched import notices, unmatched_filters
from ..render.text import printable
from ..scan.arch_filter import ArchFilter
from ..scan.scan import scan_inputs
from ..wording import counted
from . import console
from .arguments import Parser, selector_from
from .open_inputs import open_inputs

_DESCRIPTION = "Writes each device image, decompressed, to DIR/INPUT.ID.TARGET.EXTENSION, and prints the paths."
_EPILOG = """example:
  debugaudit extract a.out -o images --arch sm_80

exit status:
  0 written   2 bad usage, or a name is taken   3 nothing to write, or input is damaged"""


def run(arguments: Sequence[str]) -> int:
    """Extract the images, print the paths that were written, and return the exit status."""
    parser = Parser("extract", "debugaudit extract PATH... -o DIR [options]", _DESCRIPTION, _EPILOG)
    parser.add_argument("paths", nargs="+", metavar="PATH")
    parser.add_argument("-o", "--output", metavar="DIR", required=True, help="the folder, made if need be")
    parser.add_argument("--force", action="store_true", help="replace files of the same name")
    parser.add_filters()
    parser.add_reading()
    options = parser.parse(arguments)
    wanted = selector_from(options)
    # An image's source file may be known only from an image for another target, so --unit skips none.
    skips = None if wanted.unit else ArchFilter(wanted.arch)
    with open_inputs(options.paths, options, ReadOptions()) as (inputs, scan_options):
        watch = Watch(file.path for file in inputs.files)
        files = list(scan_inputs(inputs, scan_options._replace(skips=skips)))
        troubles = [trouble for item in files for trouble in item.troubles]
        items, written = list(plan(files, wanted, options.output)), 0
        for item, failure in write(items, options.output, options.force, scan_options.limits, watch):
            if failure:
                troubles.append(f"{item.image.location}: {failure}")
            else:
                written += 1
                console.emit(printable(shown_path(item.path)) + "\n")
    if not written and not troubles:
        found = sum(len(item.images) for item in files)
        troubles.append(
            f"nothing to extract among the {counted(found, 'image')} found" if found else "no device code found"
        )
    unmatched = unmatched_filters(wanted, [image for item in files for image in item.images])
    console.complain(*notices(unmatched), *troubles)
    return EXIT_UNDECIDED if troubles else EXIT_OK
