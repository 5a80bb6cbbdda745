"""Fuzzes one target in this process: `harness.py TARGET [libFuzzer arguments]`. run.py starts it."""

import importlib
import os
import pkgutil
import resource
import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["debugaudit"]):
    import debugaudit.parsers

    for module in pkgutil.walk_packages(debugaudit.parsers.__path__, "debugaudit.parsers."):
        importlib.import_module(module.name)

from targets import BESIDE, MOVED, TARGETS

from debugaudit.inspector.commands.where.breakpoints import breakpoints
from debugaudit.inspector.commands.where.crash import calls
from debugaudit.inspector.commands.where.crash import run as crash
from debugaudit.inspector.commands.where.image_lookup import ImageIndex
from debugaudit.inspector.commands.where.queries import AddressQuery, NameQuery, OffsetQuery
from debugaudit.inspector.errors import UsageError
from debugaudit.inspector.inputs.files import Inputs
from debugaudit.inspector.model.selection import Selector
from debugaudit.inspector.render import crash as render
from debugaudit.inspector.render.text import RenderOptions
from debugaudit.inspector.scan.details import DetailOptions
from debugaudit.inspector.scan.scan import ScanOptions
from debugaudit.parsers import errors
from debugaudit.parsers import read as reader
from debugaudit.parsers.binary import files
from debugaudit.parsers.limits import MIB, Limits
from debugaudit.parsers.model import ReadOptions
from debugaudit.parsers.unpack import loader
from debugaudit.parsers.unpack import walk as unpack
from debugaudit.parsers.unpack.payload import ByteSource, EntryLabel, Payload

ADDRESS_SPACE = 2048 * MIB
LIMITS = Limits(unpacked=8 * MIB, entries=10_000)
INPUT = "fuzz-input"


def where(view):
    index, names = ImageIndex(view), [*view.function_names()[:2], "leaf"]
    queries = [AddressQuery(0x1A50), *map(NameQuery, names), *(OffsetQuery(name, 0x40) for name in names)]
    return [*map(index.matches, queries), *(breakpoints(view, file.path, 3) for file in view.files()[:2])]


INQUIRIES = (
    ReadOptions(),
    DetailOptions(deep=True, line_files=True, kernels=("*",)).read_options(),
    ReadOptions(visitor=where),
)


def strict_problem_of(error):
    """Lets through, with its traceback, whatever the product would report as an internal error or lack of memory."""
    if not isinstance(error, errors.ReadError):
        raise error
    return error.problem


def serve(data, beside=None):
    """Makes `data` the only file there is, so that a path inside an input opens nothing, or else `beside`."""

    def open_regular(path):
        if path != INPUT and beside is None:
            raise errors.Unreadable("does not exist")
        return memoryview(data if path == INPUT else beside)

    files.open_regular = loader.open_regular = open_regular


def where_dump(size):
    inputs = Inputs()
    inputs.add_file(INPUT, os.stat_result((0, 1, 0, 1, 0, 0, size, 0, 0, 0)), 0, named=True)
    with suppress(UsageError):  # The mutation is no longer a dump.
        found = crash.read_crash(inputs, ScanOptions(limits=LIMITS), Selector(), None)
        render.as_json(found)
        render.as_markdown(found, RenderOptions())


def run_one(target, data):
    beside = None
    if target.group == "beside":
        data, beside = (MOVED / BESIDE[target.kind][0]).read_bytes(), data
    serve(data, beside)
    if target.group == "dump":
        where_dump(len(data))
        return
    root = Payload(ByteSource(INPUT), label=EntryLabel() if target.group == "image" else None)
    if target.group == "container":
        list(unpack.ContainerWalk(loader.Loader(LIMITS), len(data))(root))
        return
    for read_options in INQUIRIES if target.group == "image" else INQUIRIES[:1]:
        reader.PayloadReader(LIMITS, read_options).read(root, len(data))


def main():
    target = TARGETS[sys.argv[1]]
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    reader.problem_of = unpack.problem_of = crash.problem_of = calls.problem_of = strict_problem_of
    atheris.Setup([sys.argv[0], *sys.argv[2:]], lambda data: run_one(target, data))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
