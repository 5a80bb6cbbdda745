"""Reads CUDA core dumps (cudacoredump.h), which are ELF files with sections for each module that was loaded."""

from collections.abc import Iterator

from ...errors import Problem, ProblemKind
from ...formats.cuda_core.sections import CoreDump
from ...model import Format
from ...provenance import ProgrammingModel
from ..payload import EntryLabel, Payload, Span
from .entry_bounds import out_of_bounds

_LABEL = EntryLabel(promised=True, format=Format.CUBIN, model=ProgrammingModel.CUDA)
_NO_MODULES = Problem(
    ProblemKind.OPAQUE,
    "the CUDA core dump holds no cubin",
    "audit the program that wrote it; `debugaudit where DUMP` shows the fault",
)


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield one cubin for each module, preferring the original to the loaded copy, and then any problem of the dump.

    The `package` of every payload is the dump.
    """
    dump = CoreDump(data)
    cubins = [module.image for module in dump.modules]
    problems = out_of_bounds(cubins, 1, len(data), "cubin")
    for index, cubin in enumerate(cubins):
        # A process loads modules from many libraries, so each is a program of its own.
        module = parent.member(f"module {index}", Span(0, len(data)), packaged=True)
        if index in problems:
            yield module.broken("", 0, problems[index], _LABEL)
        else:
            yield module.child("", Span(cubin.offset, cubin.size), label=_LABEL)
    if dump.damage or not cubins:
        problem = dump.damage[0].problem if dump.damage else _NO_MODULES
        yield parent.child("", Span(0, len(data)), problem=problem)._replace(package=parent)
