"""Reads the inputs in order, sharing the work out when there is enough of it.

How an input is split into tasks never depends on the number of jobs, so neither does the report.
"""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from ...parsers.binary.changes import CHANGED, Watch
from ...parsers.errors import Problem, ProblemKind
from ...parsers.limits import MIB, Limits, ResourceMeter
from ...parsers.read import (
    PayloadContents,
    PayloadReader,
    ReadImage,
    charge_usage,
    count_unread,
    is_unread,
    unknown_image,
)
from ...parsers.unpack.kinds import DEVICE_CONTAINERS, HOSTS, Kind
from ...parsers.unpack.payload import ByteSource, Payload
from ...parsers.unpack.spools import Spool, SpoolingLoader
from ...parsers.unpack.walk import ContainerWalk, MemberFilter
from ..inputs.files import InputFile

_SPLIT_FROM = 2 * MIB
_LARGEST_WHOLE = 2 * MIB
_SPOOL_FROM = 32 * MIB  # A smaller member is unpacked and read by one worker.
_FATBIN_RATIO = 4  # A fatbin's entries are usually compressed.
_SPLIT_AMONG_MANY_FROM, _MANY_FILES = 64 * MIB, 16
_BATCH_WEIGHT, _BATCH_STEPS = 8 * MIB, 512
_TASK_WEIGHT = 32 << 10  # The overhead of a task is about the time that reading this many bytes takes.
# Less than this is read before a pool would have started. A fork starts sooner than a new interpreter.
_POOL_FROM = (16 if sys.platform == "linux" else 48) * MIB
_BATCHES_AHEAD_PER_JOB = 8

Progress = Callable[[int], None]  # It is called with the number of input bytes that are done.
_Spools = dict[ByteSource, Spool]
SpoolKeeper = Callable[[_Spools], None]  # It is offered the temporary files that hold device code.


class _Task(NamedTuple):
    """Consecutive parts of one input, which any process can read."""

    payloads: list[Payload]
    input_size: int
    unpacked_at: dict[ByteSource, str]


class _Assembly:
    """Puts the parts of one input together, in order."""

    def __init__(self, file: InputFile, limits: Limits) -> None:
        self.file = file
        self.root = Payload(ByteSource(file.path), is_named=file.named)
        self.contents = PayloadContents([], [], [])
        self.meter = ResourceMeter(limits, file.size)  # A decompression bomb can be spread over many tasks.
        self.split_kind: Kind | None = None
        self._last_kind: Kind | None = None
        self._watch = Watch([file.path])

    def add_part(self, part: PayloadContents) -> None:
        """Append the result of a task, and count its resource use against the limits of the whole input."""
        self.contents.images.extend(part.images)
        self.contents.hosts.extend(part.hosts)
        self.contents.links.extend(part.links)
        self._last_kind = part.kind
        charge_usage(self.contents, part.used, self.meter)

    def add_item(self, payload: Payload, spools: _Spools, reader: PayloadReader) -> None:
        """Read a payload in this process, and append the result."""
        before = len(self.contents.images)
        reader.loader.unpacked_at = _paths(spools)
        reader.add(payload, self.contents)
        count_unread(self.contents, before, self.meter)

    def finished(self, reader: PayloadReader) -> PayloadContents:
        """Return the contents of the input, with a problem if the file changed while it was being read."""
        if self._watch.has_changed(self.file.path):
            # Any other damage that was met may be only the effect of this.
            self.contents.images[:] = [found for found in self.contents.images if not _is_damaged(found)]
            reader.add(self.root._replace(problem=CHANGED), self.contents)
        return self.contents._replace(kind=self.split_kind or self._last_kind)


class _ReadStep(NamedTuple):
    """One step in reading an input."""

    assembly: _Assembly
    # A bare payload is a problem, a link, or a host, which needs the images before it. None ends an input.
    work: _Task | Payload | None
    spools: _Spools  # This reference keeps the temporary files alive until the work is done.


class _Batch(NamedTuple):
    """Consecutive steps whose tasks go to one worker together. `weight` estimates their cost in bytes."""

    steps: list[_ReadStep]
    weight: int

    @property
    def tasks(self) -> list[_Task]:
        return [step.work for step in self.steps if isinstance(step.work, _Task)]


_Started = tuple[_Batch, Callable[[], list[PayloadContents]]]


def read_files(
    files: Sequence[InputFile],
    new_reader: Callable[[], PayloadReader],
    jobs: int,
    progress: Progress | None = None,
    keep_spools: SpoolKeeper | None = None,
) -> Iterator[tuple[InputFile, PayloadContents]]:
    """Yield each file with its contents, in order, using up to `jobs` worker processes."""
    reader = new_reader()
    limits = reader.loader.limits
    split_from = _SPLIT_AMONG_MANY_FROM if len(files) >= _MANY_FILES else _SPLIT_FROM
    steps = chain.from_iterable(
        _steps(file, limits, file.size >= split_from, reader.excludes, keep_spools) for file in files
    )
    done = offset = 0
    for batch, results in _started(_batches(steps, reader), new_reader, jobs):
        parts = iter(results() if any(work and not assembly.meter.spent for assembly, work, _ in batch.steps) else ())
        for assembly, work, spools in batch.steps:
            part = next(parts, None) if isinstance(work, _Task) else None
            if work is None:
                yield assembly.file, assembly.finished(reader)
                done, offset = done + assembly.file.size, 0
            elif assembly.meter.spent:
                continue
            elif isinstance(work, Payload):
                assembly.add_item(work, spools, reader)
            elif part:
                assembly.add_part(part)
                offset = sum(span.offset for span in work.payloads[-1].source.spans[:1])
        batch.steps.clear()  # This releases their temporary files.
        if progress:
            progress(done + offset)


def _steps(
    file: InputFile, limits: Limits, split: bool, excludes: MemberFilter | None, keep_spools: SpoolKeeper | None
) -> Iterator[_ReadStep]:
    """Yield the steps that read one file. With `split`, its containers are opened here and their parts become tasks."""
    assembly = _Assembly(file, limits)
    if file.problem:
        yield _ReadStep(assembly, assembly.root._replace(problem=Problem(ProblemKind.UNREADABLE, file.problem)), {})
    elif not split:
        yield _ReadStep(assembly, _Task([assembly.root], file.size, {}), {})
    else:
        loader = SpoolingLoader(limits)
        walk = ContainerWalk(loader, file.size, hold=partial(_is_task, loader), excludes=excludes)
        unread = 0  # This loop runs far ahead of the assembly, so it applies the same limit by itself.
        for payload in walk(assembly.root):
            if assembly.meter.spent or unread > assembly.meter.bounds.unread:
                break
            unread += bool(payload.problem) and is_unread(unknown_image(payload))
            spools = loader.spools_for(payload.source)
            if keep_spools and spools and (payload.label or payload.kind in DEVICE_CONTAINERS):
                keep_spools(spools)
            is_read_here = payload.problem or payload.kind in HOSTS or payload.is_name_only
            yield _ReadStep(assembly, payload if is_read_here else _Task([payload], file.size, _paths(spools)), spools)
        assembly.split_kind = None if walk.first_kind is Kind.COMPRESSED else walk.first_kind
    yield _ReadStep(assembly, None, {})


def _paths(spools: _Spools) -> dict[ByteSource, str]:
    return {source: spool.path for source, spool in spools.items()}


def _is_task(loader: SpoolingLoader, payload: Payload) -> bool:
    """Return whether a payload goes to a worker whole, instead of being opened here.

    That holds for anything still compressed, except a large file. It also holds for small containers, since opening
    them is work too.
    """
    if payload.source.layers > len(loader.spools_for(payload.source)):
        is_large_file = not payload.label and payload.source.spans[-1].codec and payload.weight >= _SPOOL_FROM
        return not is_large_file
    is_whole = payload.kind in DEVICE_CONTAINERS or (payload.kind is None and bool(payload.members))
    return is_whole and payload.weight <= _LARGEST_WHOLE


def _weight(payload: Payload, input_size: int, reader: PayloadReader) -> int:
    size = reader.weight_of(payload) if payload.source.spans else input_size
    return _TASK_WEIGHT + size * (_FATBIN_RATIO if payload.kind is Kind.FATBIN else 1)


def _batches(steps: Iterable[_ReadStep], reader: PayloadReader) -> Iterator[_Batch]:
    batch, weight = list[_ReadStep](), 0
    for step in steps:
        work = step.work
        last = (
            batch[-1].work
            if batch and batch[-1].assembly is step.assembly and batch[-1].spools == step.spools
            else None
        )
        if isinstance(work, _Task) and isinstance(last, _Task):
            last.payloads.extend(work.payloads)
        else:
            batch.append(step)
        if isinstance(work, _Task):
            weight += _weight(work.payloads[0], work.input_size, reader)
        if weight >= _BATCH_WEIGHT or len(batch) >= _BATCH_STEPS:
            yield _Batch(batch, weight)
            batch, weight = [], 0
    yield _Batch(batch, weight)


def _started(batches: Iterator[_Batch], new_reader: Callable[[], PayloadReader], jobs: int) -> Iterator[_Started]:
    """Start the batches, and yield each in order with a function that returns its results."""
    first, weight = list[_Batch](), 0
    while jobs > 1 and (weight < _POOL_FROM or len(first) < 2) and (batch := next(batches, None)):
        first.append(batch)
        weight += batch.weight
    if weight < _POOL_FROM or sum(bool(batch.tasks) for batch in first) < 2:
        reader = new_reader()
        yield from ((batch, partial(_read_here, reader, batch.tasks)) for batch in chain(first, batches))
        return
    from .workers import Pool

    pool = Pool(jobs, new_reader)
    running: deque[_Started] = deque()
    try:
        for window in _windows(chain(first, batches), _BATCHES_AHEAD_PER_JOB * jobs):
            # The heaviest start first, or the last large image would be read with the other workers idle.
            order = sorted(range(len(window)), key=lambda index: -(window[index].weight // _BATCH_WEIGHT))
            results = {index: pool.submit(window[index].tasks) for index in order}
            running += ((batch, results[index]) for index, batch in enumerate(window))
            while len(running) > len(window):
                yield running.popleft()
        pool.wind_down()
        while running:
            yield running.popleft()
    finally:
        pool.close()


def _windows(batches: Iterable[_Batch], size: int) -> Iterator[list[_Batch]]:
    """Group the batches into lists of at most `size` that are submitted together.

    The first lists have few parts, because a flood of damaged parts is noticed only in the results.
    """
    window, parts, most_parts = list[_Batch](), 0, 2 * _BATCH_STEPS
    for batch in batches:
        window.append(batch)
        parts += sum(len(task.payloads) for task in batch.tasks)
        if len(window) == size or parts >= most_parts:
            yield window
            window, parts, most_parts = [], 0, min(2 * most_parts, size * _BATCH_STEPS)
    yield window


def _read_here(reader: PayloadReader, tasks: list[_Task]) -> list[PayloadContents]:
    return [reader.read_parts(*task) for task in tasks]


def _is_damaged(found: ReadImage) -> bool:
    return found.image.problem is not None and found.image.problem.kind in (
        ProblemKind.DAMAGED,
        ProblemKind.INTERNAL,
    )
