"""Reads the inputs in order, sharing the work out when there is enough of it.

How an input is split into tasks never depends on the number of jobs, so neither does the report.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ..parsers.errors import Problem, Trouble
from ..parsers.limits import MIB, Limits
from ..parsers.loader import Loader
from ..parsers.model import Detail, Image
from ..parsers.payload import HOSTS, Kind, Payload, Source
from ..parsers.reader import Contents, Reader
from ..parsers.unpack import Walk
from .inputs import InputFile

_SPLIT_FROM = 8 * MIB
_SPLIT_AMONG_MANY_FROM, _MANY_FILES = 64 * MIB, 16
_BATCH_WEIGHT, _BATCH_STEPS = 16 * MIB, 256
_TASK_WEIGHT = 32 << 10  # what any task costs, in the bytes that take as long to read
_POOL_FROM = 48 * MIB  # less than this is read before a pool would have started
_BATCHES_AHEAD_PER_JOB = 4
_CHANGED = Problem(Trouble.DAMAGED, "the file changed while it was being read; audit it once it is complete")

Progress = Callable[[int], None]  # told how many bytes of the inputs are done


class _Task(NamedTuple):
    """A payload that any process can read."""

    payload: Payload
    input_size: int


class _End(NamedTuple):
    file: InputFile
    stamp: tuple[int, int] | None
    kind: Kind | None  # None where the input was one task, whose result tells


# A bare payload is a host or a problem. Those are read here, as a host needs the images before it.
_Step = _Task | Payload | _End


class _Batch(NamedTuple):
    steps: list[_Step]
    weight: int

    @property
    def tasks(self) -> list[_Task]:
        return [step for step in self.steps if isinstance(step, _Task)]


def read_files(
    files: Sequence[InputFile], limits: Limits, detail: Detail, jobs: int, progress: Progress | None = None
) -> Iterator[tuple[InputFile, Contents]]:
    reader = Reader(limits, detail)
    split_from = _SPLIT_AMONG_MANY_FROM if len(files) >= _MANY_FILES else _SPLIT_FROM
    steps = chain.from_iterable(_steps(file, limits, file.size >= split_from) for file in files)
    contents, kind, done = Contents([], []), None, 0
    for batch, results in _results(_batches(steps), reader, detail, jobs):
        parts, offset = iter(results), 0
        for step in batch.steps:
            if isinstance(step, _Task):
                part = next(parts)
                contents.images.extend(found._replace(image=_interned(found.image)) for found in part.images)
                contents.hosts.extend(part.hosts)
                kind, offset = part.kind, sum(span.offset for span in step.payload.source.spans[:1])
            elif isinstance(step, Payload):
                reader.add(step, contents)
            else:
                if step.stamp != _stamp(step.file.path):
                    reader.add(Payload(Source(step.file.path), problem=_CHANGED), contents)
                yield step.file, contents._replace(kind=step.kind or kind)
                contents, kind, done, offset = Contents([], []), None, done + step.file.size, 0
        if progress:
            progress(done + offset)


def _steps(file: InputFile, limits: Limits, split: bool) -> Iterator[_Step]:
    root, stamp, kind = Payload(Source(file.path)), _stamp(file.path), None
    if file.problem:
        yield root._replace(problem=Problem(Trouble.UNREADABLE, file.problem))
    elif not split:
        yield _Task(root, file.size)
    else:
        walk = Walk(Loader(limits), file.size, hold=_is_compressed)
        for payload in walk(root):
            yield payload if payload.problem or payload.kind in HOSTS else _Task(payload, file.size)
        kind = None if walk.first_kind is Kind.COMPRESSED else walk.first_kind
    yield _End(file, stamp, kind)


def _is_compressed(payload: Payload) -> bool:
    return payload.source.is_compressed


def _batches(steps: Iterable[_Step]) -> Iterator[_Batch]:
    batch, weight = list[_Step](), 0
    for step in steps:
        batch.append(step)
        if isinstance(step, _Task):
            weight += _TASK_WEIGHT + (step.payload.weight if step.payload.source.spans else step.input_size)
        if weight >= _BATCH_WEIGHT or len(batch) >= _BATCH_STEPS:
            yield _Batch(batch, weight)
            batch, weight = [], 0
    yield _Batch(batch, weight)


def _results(
    batches: Iterator[_Batch], reader: Reader, detail: Detail, jobs: int
) -> Iterator[tuple[_Batch, list[Contents]]]:
    first, weight = list[_Batch](), 0
    while jobs > 1 and (weight < _POOL_FROM or len(first) < 3) and (batch := next(batches, None)):
        first.append(batch)
        weight += batch.weight
    if weight < _POOL_FROM or len(first) < 3:
        for batch in chain(first, batches):
            yield batch, [reader.read(*task) for task in batch.tasks]
        return
    from .workers import Pool

    pool = Pool(jobs, reader.loader.limits, detail)
    running: deque[tuple[_Batch, Callable[[], list[Contents]]]] = deque()
    try:
        for batch in chain(first, batches):
            running.append((batch, pool.submit(batch.tasks)))
            if len(running) > _BATCHES_AHEAD_PER_JOB * jobs:
                oldest, result = running.popleft()
                yield oldest, result()
        while running:
            oldest, result = running.popleft()
            yield oldest, result()
    finally:
        pool.close()


def _interned(image: Image) -> Image:
    """A library holds each kernel once for every target, and names run to hundreds of characters."""
    if not image.groups:
        return image
    return image._replace(groups=tuple([g._replace(names=tuple(map(sys.intern, g.names))) for g in image.groups]))


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns
