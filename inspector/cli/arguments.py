"""Defines and parses the options that several commands share."""

import argparse
import os
import re
from collections.abc import Iterable, Sequence
from typing import NoReturn

from ...parsers.limits import Limits
from ...parsers.sentences import FilePath, sentence
from ..errors import UsageError, unknown_word
from ..model.selection import Selector

_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}


class Parser(argparse.ArgumentParser):
    """An argument parser that raises UsageError instead of exiting, and can add the shared groups of options."""

    def __init__(self, command: str, usage: str, description: str, epilog: str) -> None:
        super().__init__(
            f"debugaudit {command}".strip(),
            usage,
            description,
            epilog,
            # With a width of its own, argparse does not import shutil, which imports every compression module.
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=24, width=100),
            allow_abbrev=False,  # An abbreviation that works today would break when a flag is added.
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(sentence("{}; see '{} --help'", message, self.prog))

    def parse(self, arguments: Sequence[str]) -> argparse.Namespace:
        """Return the options, which may be mixed with the paths. An unknown flag raises UsageError."""
        # Everything after "--" is a path, which parse_known_intermixed_args forgets before Python 3.12.
        parse = self.parse_known_args if "--" in arguments else self.parse_known_intermixed_args
        options, rest = parse(arguments)
        if flags := [word.partition("=")[0] for word in rest if word.startswith("-")]:
            raise unknown_word("option", flags[0], self._option_string_actions)
        if rest:
            self.error(sentence("unexpected argument {!r}", FilePath(rest[0])))
        if os.name == "nt" and "paths" in options:
            options.paths = [path for typed in options.paths for path in _expanded(typed)]
        return options

    def add_filters(self) -> None:
        """Add `--arch`, `--kernel` and `--unit`."""
        group = self.add_argument_group("filters (each can be repeated)")
        group.add_argument("--arch", action="append", default=[], metavar="GLOB", help='only these targets: "sm_8*"')
        kernel_help = "only these kernels, by symbol or demangled name"
        group.add_argument("--kernel", action="append", default=[], metavar="GLOB", help=kernel_help)
        group.add_argument("--unit", action="append", default=[], metavar="GLOB", help="only these source files")

    def add_output(self, formats: Iterable[str], functions_help: str) -> argparse._ArgumentGroup:
        """Add `--format`, `-o` and `--functions`, and return their group. The first format is the default."""
        group, valid = self.add_argument_group("output"), list(formats)
        group.add_argument("--format", default=valid[0], action=one_of("format", valid), help=" | ".join(valid))
        group.add_argument("-o", "--output", metavar="FILE", help="write to FILE, whole or not at all")
        group.add_argument("--functions", action="store_true", help=functions_help)
        return group

    def add_redaction(self, group: argparse._ArgumentGroup) -> None:
        """Add `--redact` and `--redact-names` to the group."""
        group.add_argument("--redact", action="store_true", help="hide folders, and drop the values of -D")
        group.add_argument("--redact-names", action="store_true", help="also replace kernel and file names with tokens")

    def add_reading(self) -> None:
        """Add the options that control how inputs are read, and the limits on unpacking."""
        group, limits = self.add_argument_group("reading"), Limits()
        group.add_argument("--follow-libs", action="store_true", help="also read the shared libraries that it needs")
        group.add_argument(
            "-j", "--jobs", type=_count, metavar="N", help="processes to use (default: every usable CPU)"
        )
        no_shortcuts = "read every image whole: slower, but finds damage anywhere in it"
        group.add_argument("--no-shortcuts", action="store_true", help=no_shortcuts)
        unpacked = "largest unpacked payload, such as 4G (default: 1G, or 64x its packed size)"
        group.add_argument("--max-unpacked", type=_size, metavar="SIZE", help=unpacked)
        depth, entries = "deepest nesting (default: %(default)s)", "most entries in one input (default: %(default)s)"
        group.add_argument("--max-depth", type=_count, default=limits.depth, metavar="N", help=depth)
        group.add_argument("--max-entries", type=_count, default=limits.entries, metavar="N", help=entries)


def one_of(kind: str, valid: Sequence[str]) -> type[argparse.Action]:
    """Return an action that accepts only the `valid` words, like `choices`, but suggests the nearest spelling."""

    class Store(argparse.Action):
        def __call__(self, parser: object, namespace: object, value: object, option_string: object = None) -> None:
            if str(value).lower() not in valid:
                raise unknown_word(kind, str(value), valid)
            setattr(namespace, self.dest, str(value).lower())

    return Store


def selector_from(options: argparse.Namespace) -> Selector:
    """Return the filters that the options give."""
    return Selector(arch=tuple(options.arch), kernel=tuple(options.kernel), unit=tuple(options.unit))


def _expanded(typed: str) -> list[str]:
    """Return the paths that a wildcard matches, since neither cmd nor PowerShell expands `dist\\*.whl`."""
    import glob

    return [typed] if os.path.lexists(typed) else sorted(glob.glob(typed)) or [typed]


def _count(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,17}", text):
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, and found {text!r}")
    return int(text)


def _size(text: str) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]+)?) ?([kmgt]?)(?:i?b)?", text.lower())):
        raise argparse.ArgumentTypeError(f"expected a size such as 4096, 512M or 4G, and found {text!r}")
    return max(1, int(float(found[1]) * _UNITS[found[2]]))
