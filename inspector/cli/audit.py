"""Implements the command line of the audit, `debugaudit PATH...`."""

import argparse
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...parsers.provenance import OptionsOrigin
from ..audit_request import AuditRequest
from ..auditing import editor_for, finder_for
from ..auditing import run as run_audit
from ..errors import EXIT_OK, UsageError
from ..inputs.exclusion import exclusion_from
from ..model.basis import Omission
from ..model.unmatched import notices
from ..policy import config
from ..policy.policy import Policy
from ..redaction import redacted
from ..render import FOR_ATTACHING
from ..render.text import RenderOptions
from ..scan.details import DetailOptions
from ..scan.scan import troubles_of
from ..version import VERSION
from . import console
from .arguments import Parser, selector_from
from .destinations import EXEMPTIONS, FORMATS, Destination, deliver, destinations_from
from .open_inputs import open_inputs

if TYPE_CHECKING:
    from .baseline import BaselineWriter

# JSON of larger inputs is written after the quicker reading, unless it lists the functions.
_MOST_BYTES_CHECKED = 32 << 20
_USAGE = """debugaudit PATH... [options]
       debugaudit compare OLD NEW        show where a level was lost
       debugaudit where PATH LOCATION    from kernel+0x1a0 or a log to the source, and back
       debugaudit extract PATH -o DIR    write each device image to a file
       debugaudit explain [RULE]         causes and fixes in full"""
_DESCRIPTION = "Tells which debug level reached each GPU image in a binary, why, and which flag fixes it."
_EPILOG = """levels:
  none < line-directives < line-tables < full
  'lines' means line-directives for --require, and line-tables for --max.

examples:
  debugaudit a.out                             what arrived, and why
  debugaudit build/ --require lines            fail unless every kernel can be profiled
  debugaudit dist/*.whl --max none             fail if device debug info would ship
  debugaudit a.out --format markdown --redact  a report to attach to a bug

exit status:
  0 read, and any policy holds   1 policy broken   2 bad usage   3 could not tell"""


def run(arguments: Sequence[str]) -> int:
    """Audit the paths, write the reports, and return the exit status."""
    parser = _parser()
    options = parser.parse(arguments)
    if options.cmake_dir:
        console.emit(os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "cmake") + "\n")
        return EXIT_OK
    if not options.paths:
        parser.error("give a file or folder to audit")
    policy = _policy(options)
    database = options.build and os.path.join(options.build, OptionsOrigin.COMPILE_COMMANDS)
    destinations = destinations_from(options, [*options.paths, database], policy.config)
    writer = _baseline_writer(destinations, policy, options)
    is_attachment = any(destination.format in FOR_ATTACHING for destination in destinations)
    wanted = selector_from(options)
    finder = finder_for(options.sources, options.source_map)
    read_options = DetailOptions(options.deep, is_attachment, wanted.kernel, bool(finder)).read_options()
    exclusion = exclusion_from(options.exclude, policy.exclude, policy.config)
    is_saved = any(destination.format == "json" for destination in destinations)
    with open_inputs(options.paths, options, read_options, exclusion) as (inputs, scan_options):
        if is_saved and (options.functions or sum(file.size for file in inputs.files) <= _MOST_BYTES_CHECKED):
            scan_options = scan_options.for_verdict()  # Somebody may judge the report later.
        editor = editor_for(options.build, scan_options.limits)
        report = run_audit(
            options.paths,
            inputs,
            AuditRequest(
                scan_options=scan_options,
                policy=policy,
                wanted=wanted,
                with_hashes=is_attachment,
                editor=editor,
                finder=finder,
                verbose=options.verbose,
                baseline_path=writer.path if writer else None,
            ),
        )
    report = redacted(report, options.redact, options.redact_names)
    troubles = [line for file in report.files for line in troubles_of(file.path, file.problem, file.images)]
    if options.config is not None and report.verdict is None:
        troubles.append(f"{report.policy.config} sets no policy, so nothing can fail; give require, max or fail-on")
    if options.functions and Omission.FUNCTIONS in report.basis.omissions:
        troubles.append("--functions has nothing to list, as the report was saved without it")
        options.functions = False
    console.complain(*notices(report.unmatched_filters), *troubles)
    if writer:
        writer.deliver(report)
    if others := [destination for destination in destinations if destination.format != EXEMPTIONS]:
        deliver(report, others, RenderOptions(functions=options.functions, verbose=options.verbose), options.quiet)
    return report.exit_status


def _baseline_writer(
    destinations: Sequence[Destination], policy: Policy, options: argparse.Namespace
) -> "BaselineWriter | None":
    if not (paths := [path for output_format, path in destinations if output_format == EXEMPTIONS]):
        return None
    if len(paths) > 1:
        raise UsageError("the format exemptions can go to one place only")
    from .baseline import BaselineWriter

    return BaselineWriter(paths[0], policy, options)


def _policy(options: argparse.Namespace) -> Policy:
    if options.config is not None:
        policy = config.load(options.config)
    else:
        policy = Policy() if options.no_config else config.discover(".")
    return policy.with_flags(options.require, options.max, options.fail_on, options.allow_empty)


def _parser() -> Parser:
    parser = Parser("", _USAGE, _DESCRIPTION, _EPILOG)
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a binary, package, folder or report; - for stdin")
    parser.add_argument("--version", action="version", version=f"debugaudit {VERSION}")
    parser.add_argument("--cmake-dir", action="store_true", help="print the folder of the CMake module")
    gate = parser.add_argument_group("gate")
    gate.add_argument("--require", metavar="LEVEL", help="fail if a kernel is below LEVEL")
    gate.add_argument("--max", metavar="LEVEL", help="fail if any image is above LEVEL")
    gate.add_argument("--fail-on", action="append", metavar="RULE,...", help="fail if one of these rules fires")
    gate.add_argument("--allow-empty", action="store_true", help="pass when a PATH has nothing to judge")
    exclude_help = "do not read these files of a folder or package; can be repeated"
    gate.add_argument("--exclude", action="append", default=[], metavar="GLOB", help=exclude_help)
    gate.add_argument("--config", metavar="FILE", help="default: the nearest debugaudit.toml or pyproject.toml")
    gate.add_argument("--no-config", action="store_true", help="do not look for a configuration")
    outside = parser.add_argument_group("outside the binary")
    build_help = "read BUILD/compile_commands.json, to name the target and give the edit"
    outside.add_argument("-p", "--build", metavar="BUILD", help=build_help)
    outside.add_argument("--sources", action="store_true", help="check that each file with lines is there, unchanged")
    map_help = "look for the sources under OLD in NEW; implies --sources, and can be repeated"
    outside.add_argument("--source-map", action="append", default=[], metavar="OLD=NEW", help=map_help)
    parser.add_filters()
    output = parser.add_output(FORMATS, "list every function")
    also_help = "write a further report from the same run; can be repeated"
    output.add_argument("--also", action="append", default=[], metavar="FORMAT=FILE", help=also_help)
    output.add_argument("-q", "--quiet", action="store_true", help="on a pass, print one line in place of the table")
    output.add_argument("-v", "--verbose", action="store_true", help="show every image, note and piece of evidence")
    output.add_argument("--deep", action="store_true", help="also count lines and variables, and check the debug info")
    parser.add_redaction(output)
    parser.add_reading()
    return parser
