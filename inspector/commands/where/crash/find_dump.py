"""Finds the one CUDA core dump among the inputs, behind any compression or inside an archive."""

from collections.abc import Iterator
from typing import NamedTuple

from .....parsers.errors import ProblemKind
from .....parsers.sentences import FilePath, join, sentence
from .....parsers.unpack.kinds import HOSTS, Kind
from .....parsers.unpack.loader import Loader
from .....parsers.unpack.payload import ByteSource, Payload
from .....parsers.unpack.walk import ContainerWalk
from ....errors import UsageError
from ....inputs.files import InputFile, Inputs
from ....wording import listed

_ROCM = (
    "this is a ROCm core dump, which is not read; run the program with HSA_TOOLS_LIB=librocm-debug-agent.so.2, "
    "and pass the debug agent's log to `debugaudit where PROGRAM -`"
)


class FoundDump(NamedTuple):
    """A CUDA core dump, and the input that is or contains it."""

    file: InputFile
    payload: Payload
    modules: list[tuple[str, Payload]]
    """The id and the payload of each module's cubin, as an audit has them."""

    @property
    def name(self) -> str:
        """The path of the file, followed by the archive members that lead to the dump."""
        return _name(self.file, self.payload)


def find_dump(inputs: Inputs, loader: Loader) -> tuple[FoundDump | None, list[str]]:
    """Return the dump, and a message for each problem with it. If damage may hide a dump, return only the messages.

    Raise UsageError if there are several dumps, or certainly none.
    """
    dumps: dict[ByteSource, FoundDump] = {}
    troubles: list[tuple[InputFile, str]] = []
    files_with_images = 0
    for file in inputs.files:
        if file.problem:
            troubles.append((file, sentence("{}: {}", FilePath(file.shown), file.problem)))
            continue
        payloads = list(_unopened_images(file, loader))
        files_with_images += bool(payloads) or file.named
        for number, payload in enumerate(payloads, 1):
            if (package := payload.package) and package.kind is Kind.CUDA_CORE:
                found = dumps.setdefault(package.source, FoundDump(file, package, []))
                if payload.members != package.members:
                    found.modules.append((f"{files_with_images}.{number}", payload))
            if trouble := _trouble(payload):
                troubles.append((file, sentence("{}: {}", _name(file, payload), trouble)))
    if len(dumps) > 1:
        names = listed(found.name for found in dumps.values())
        raise UsageError(sentence("found {} CUDA core dumps, so give one at a time: {}", len(dumps), names))
    if not dumps and not troubles:
        raise UsageError("no location given, and only a CUDA core dump needs none; see 'debugaudit where --help'")
    dump = next(iter(dumps.values()), None)
    return dump, [trouble for file, trouble in troubles if dump is None or file is dump.file]


def _unopened_images(file: InputFile, loader: Loader) -> Iterator[Payload]:
    walk = ContainerWalk(loader, file.size, hold=lambda payload: payload.label is not None)
    payloads = walk(Payload(ByteSource(file.path), is_named=file.named))
    return (p for p in payloads if p.problem or (p.kind not in HOSTS and p.leads_to is None))


def _trouble(payload: Payload) -> str | None:
    if payload.problem is None:
        return None
    if payload.problem.remedy == Kind.ROCM_CORE.row.remedy:
        return _ROCM
    return None if payload.problem.kind is ProblemKind.OPAQUE else payload.problem.reason


def _name(file: InputFile, payload: Payload) -> str:
    return join("!", map(FilePath, (file.shown, *payload.members)))
