"""Implements the command line of `debugaudit compare OLD NEW`, `compare A B C...` and `compare --stages FOLDER`."""

import argparse
import os
from collections.abc import Callable, Sequence
from typing import Any

from ...parsers.binary.files import shown_path
from ...parsers.model import ReadOptions
from ...parsers.sentences import FilePath, sentence
from ..commands.compare.build_code import read_code
from ..commands.compare.builds import Build, read_build
from ..commands.compare.code import CodeComparison, compare_code
from ..commands.compare.stages import StageComparison, stages
from ..commands.compare.two_builds import Comparison, compare, parse_directions
from ..inputs.files import STANDARD_INPUT, check_exists
from ..model.unmatched import notices
from ..redaction import redacted
from ..render import code_comparison, comparison
from ..render import stages as stages_report
from ..render.text import RenderOptions
from . import console
from .arguments import Parser, selector_from
from .open_inputs import open_inputs

_USAGE = """debugaudit compare OLD NEW [options]
       debugaudit compare OLD NEW --code [options]
       debugaudit compare A B C... [options]
       debugaudit compare --stages FOLDER [PATH...] [options]"""
_DESCRIPTION = """With two builds, shows the kernels and device functions whose level fell or rose.
With --code, shows those whose machine code differs instead.
With more, or with --stages, names the step at which a level fell, with its tool and the fix.
A build is a file, a folder, or a report saved with --functions --format json."""
_EPILOG = """examples:
  debugaudit compare release.json build/            was it lost since the last release?
  debugaudit compare old.whl new.whl --fail-on rose  did debug info slip in?
  debugaudit compare release.so rebuilt.so --code   did the debug flag change my machine code?
  debugaudit compare k.bc k.o a.out                 which of these steps lost it?
  debugaudit compare --stages temps/                the same for what the compiler left there

exit status:
  0 no level fell   1 a level fell   2 bad usage   3 no kernel matches, or input is damaged
  with --code: 0 all code is the same   1 some differs   3 some could not be compared"""
_RENDERERS: dict[str, dict[type, Callable[[Any, RenderOptions], str]]] = {
    "table": {
        Comparison: comparison.as_text,
        StageComparison: stages_report.as_text,
        CodeComparison: code_comparison.as_text,
    },
    "markdown": {
        Comparison: comparison.as_markdown,
        StageComparison: stages_report.as_markdown,
        CodeComparison: code_comparison.as_markdown,
    },
    "json": {
        Comparison: comparison.as_json,
        StageComparison: stages_report.as_json,
        CodeComparison: code_comparison.as_json,
    },
}


def run(arguments: Sequence[str]) -> int:
    """Compare the builds or stages, write the report, and return the exit status."""
    parser = _parser()
    options = parser.parse(arguments)
    paths, fail_on = options.paths, parse_directions(options.fail_on)
    if not paths or (len(paths) == 1 and not options.stages):
        parser.error("give two builds or more, or --stages and a folder")
    if options.code and (len(paths) != 2 or options.stages or options.fail_on):
        parser.error("--code takes two builds, and neither --stages nor --fail-on")
    if paths.count(STANDARD_INPUT) > 1:
        parser.error("only one side can be standard input")
    check_exists(paths)
    if len(paths) == 1 and not os.path.isdir(paths[0]):
        parser.error(
            sentence(
                "{} is not a folder; --stages takes the one with the temporary files", FilePath(shown_path(paths[0]))
            )
        )
    console.check_destination(options.output, paths)
    builds = [_read(path, options) for path in paths]
    result: CodeComparison | Comparison | StageComparison
    if options.code:
        result = compare_code(builds[0], builds[1])
    elif len(builds) == 2 and not options.stages:
        result = compare(builds[0], builds[1], fail_on)
    else:
        result = stages(builds, not options.stages, fail_on)
    result = redacted(result, options.redact, options.redact_names)
    console.complain(*notices(result.unmatched_filters), *result.troubles)
    view = RenderOptions(options.functions, console.wants_colour(options.output))
    console.emit(_RENDERERS[options.format][type(result)](result, view), options.output)
    return result.exit_status


def _read(path: str, options: argparse.Namespace) -> Build:
    with open_inputs([path], options, ReadOptions()) as (inputs, scan_options):
        read = read_code if options.code else read_build
        return read(path, inputs, scan_options, selector_from(options))


def _parser() -> Parser:
    parser = Parser("compare", _USAGE, _DESCRIPTION, _EPILOG)
    parser.add_argument("paths", nargs="*", metavar="PATH", help="the builds, oldest first")
    parser.add_argument("--stages", action="store_true", help="order the files that -save-temps or --keep left")
    parser.add_argument("--code", action="store_true", help="compare the machine code, and not the levels")
    parser.add_argument("--fail-on", action="append", metavar="fell,rose", help="what gives status 1 (default: fell)")
    parser.add_filters()
    parser.add_redaction(parser.add_output(_RENDERERS, "list every change, with names in full"))
    parser.add_reading()
    return parser
