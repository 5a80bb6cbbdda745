"""Reads a CUDA core dump, and returns its crash and its stacks."""

from .....parsers.binary.changes import CHANGED, Watch
from .....parsers.errors import problem_of
from .....parsers.formats.cuda_core.sections import CoreDump
from .....parsers.model import ReadOptions
from .....parsers.read import PayloadReader
from .....parsers.sentences import sentence
from ....errors import UsageError
from ....inputs.files import Inputs
from ....model.selection import Selector
from ....scan.scan import ScanOptions
from ..image_lookup import ImageIndex
from ..lines_from import SecondBuild
from ..results import ThreadStack, Whereabouts
from .calls import ModulePlaces
from .find_dump import find_dump
from .stacks import StackBuilder

_NO_THREADS = "the dump holds no fault and no running thread, so no kernel was on the GPU when it was written"


def read_crash(inputs: Inputs, scan_options: ScanOptions, wanted: Selector, second: SecondBuild | None) -> Whereabouts:
    """Return what the one dump among the inputs says. Raise UsageError if there is none, or if filters were given."""
    read_options = ReadOptions(shortcuts=scan_options.read_options.shortcuts, visitor=ImageIndex, needs_addresses=True)
    reader, watch = PayloadReader(scan_options.limits, read_options), Watch(file.path for file in inputs.files)
    found, troubles = find_dump(inputs, reader.loader)
    if found is None:
        return Whereabouts(troubles=tuple(dict.fromkeys(troubles)))
    if wanted.as_filters:
        raise UsageError("--arch, --kernel and --unit need a location, as a core dump says by itself which code ran")
    places = ModulePlaces(found, reader, second)
    stacks: tuple[ThreadStack, ...] = ()
    try:
        dump = CoreDump(reader.loader.load(found.payload.source))
        stacks = tuple(StackBuilder(dump, places).stacks())
        reasons = [error.message for error in dump.damage]
    except Exception as error:
        reasons = [problem_of(error).reason]
    if watch.has_changed(found.file.path):  # The driver may still be writing it.
        reasons.append(CHANGED.reason)
    if not (stacks or reasons or troubles):
        reasons.append(_NO_THREADS)
    troubles += [*(sentence("{}: {}", found.name, reason) for reason in reasons), *places.troubles]
    troubles += second.troubles if second else ()
    return Whereabouts(
        troubles=tuple(dict.fromkeys(troubles)),
        crash=stacks[0] if stacks and stacks[0].exception else None,
        stacks=stacks,
    )
