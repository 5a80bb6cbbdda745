"""Turns the paths and reading options of any command into the inputs of a scan."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...parsers.limits import Limits
from ...parsers.model import ReadOptions
from ..inputs.exclusion import NO_EXCLUSION, Exclusion
from ..inputs.files import Inputs, gather
from ..scan.cpus import usable_cpus
from ..scan.scan import ScanOptions
from .console import progress_bar


@contextmanager
def open_inputs(
    paths: Sequence[str], options: argparse.Namespace, read_options: ReadOptions, exclusion: Exclusion = NO_EXCLUSION
) -> Iterator[tuple[Inputs, ScanOptions]]:
    """Yield the files that `paths` lead to, and the options for scanning them, which include a progress bar."""
    limits = Limits(options.max_unpacked, options.max_depth, options.max_entries)
    read_options = read_options._replace(shortcuts=not options.no_shortcuts)
    with (
        gather(paths, options.follow_libs, limits, exclusion) as inputs,
        progress_bar([file.size for file in inputs.files]) as progress,
    ):
        yield inputs, ScanOptions(read_options, limits, options.jobs or usable_cpus(), progress)
