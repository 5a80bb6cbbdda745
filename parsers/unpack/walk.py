"""Walks containers, to any depth, and yields the one stream of payloads that every command consumes."""

from collections.abc import Callable, Iterator
from functools import partial

from ..errors import IncompleteStream, Problem, ProblemKind, problem_of
from ..formats.signatures import is_text
from ..limits import ResourceMeter
from .containers.unclaimed_bytes import image_and_rest, image_size
from .kinds import HOSTS, IMAGES, Kind, KindGroup, identify
from .loader import Loader
from .payload import ByteSource, Payload, Span

# Reading an entry's header makes the pages after it resident too. That is up to 2 MB where the system has read the
# file ahead in large pieces.
_LEAST_RESIDENT, _MOST_RESIDENT = 128 << 10, 2 << 20
_RESIDENT_PER_RELEASE = 8 << 20

MemberFilter = Callable[[Payload], bool]  # It selects the members of packages that are not to be read.


def hold_nothing(payload: Payload) -> bool:
    """Return False, so that a walk opens every payload."""
    return False


class ContainerWalk:
    """A walk over the payloads inside one input, in file order.

    It yields images, links, payloads that carry a problem, and each host after its contents. A payload for which `hold`
    is true is yielded unopened, and can be walked later by this walk or by one in another process. A member of a
    package for which `excludes` is true is yielded unopened too, and marked.
    """

    def __init__(
        self,
        loader: Loader,
        input_size: int,
        hold: Callable[[Payload], bool] = hold_nothing,
        excludes: MemberFilter | None = None,
    ) -> None:
        self._excludes = excludes
        self._loader = loader
        self.meter = ResourceMeter(loader.limits, input_size)
        self._hold = hold
        self._unreleased = 0
        self._block: tuple[Span, ...] = ()
        self.first_kind: Kind | None = None  # This is the kind of the input, behind any compression.

    def __call__(self, root: Payload) -> Iterator[Payload]:
        return self._walk(root, self._hold)

    def open(self, held: Payload) -> Iterator[Payload]:
        """Yield everything inside a payload that was held, counted against the same limits."""
        return self._walk(held, hold_nothing)

    def _walk(self, root: Payload, hold: Callable[[Payload], bool]) -> Iterator[Payload]:
        stack: list[tuple[Payload, Iterator[Payload]]] = []
        yield from self._enter(root, stack)
        while stack and not self.meter.spent:
            parent, children = stack[-1]
            try:
                child = next(children, None)
                if child is not None and self._excludes and child.packaged > parent.packaged and self._excludes(child):
                    self.meter.count_entry(child.depth, is_nested=False)
                    child = child._replace(is_excluded=True, problem=None)
                elif child is not None:
                    self._count(child, parent)
            except Exception as error:
                yield self._failed(parent, error)
                child = None
            if child is None:
                stack.pop()
                if parent.kind in HOSTS:
                    yield parent
            elif child.problem or child.is_name_only or hold(child):
                yield child
            else:
                yield from self._enter(child, stack)

    def _failed(self, payload: Payload, error: Exception) -> Payload:
        """Return the payload with the error as its problem.

        If a limit has ended the walk, return the whole input instead, so that no exemption or filter for one part can
        hide that the rest is unread.
        """
        unread = Payload(ByteSource(payload.source.path)) if self.meter.spent else payload
        return unread._replace(problem=problem_of(error))

    def _count(self, child: Payload, parent: Payload) -> None:
        spans = child.source.spans
        is_nested = len(spans) > 1 and child.source.layers > 1
        self.meter.count_entry(child.depth, is_nested)
        if spans and spans[-1].unpacked:
            self._count_declared(spans[-1], is_nested)
        elif len(spans) > 1 and spans[-2].unpacked:
            # The images of a fatbin group are slices of one compressed block, which is no payload itself.
            block = spans[:-1]
            if block not in (self._block, parent.source.spans[: len(block)]):
                self._block = block
                self._count_declared(spans[-2], is_nested)
        self._unreleased += min(max(spans[-1].size if spans else 0, _LEAST_RESIDENT), _MOST_RESIDENT)
        if self._unreleased >= _RESIDENT_PER_RELEASE:
            self._unreleased = 0
            self._loader.release(always=True)

    def _count_declared(self, span: Span, is_nested: bool) -> None:
        # One that is too large by itself is refused by itself, and its neighbours are still read.
        if span.unpacked and span.unpacked <= self._loader.limits.unpacked_bound(span.size):
            self.meter.count_unpacked(span.unpacked, is_nested)

    def _enter(self, payload: Payload, stack: list[tuple[Payload, Iterator[Payload]]]) -> Iterator[Payload]:
        """Identify a payload, and yield it if it is an image or unreadable.

        Push the contents of a container on `stack`.
        """
        spans = payload.source.spans
        is_undeclared = payload.source.is_stream
        count_size = partial(self.meter.count_unpacked, is_nested=payload.source.layers > 1) if is_undeclared else None
        try:
            data = self._loader.load(payload.source, count_size)
            kind = payload.kind or identify(data, in_device_container=payload.label is not None)
            size = len(data) if payload.kind else image_size(kind, data)
        except Exception as error:
            yield self._failed(payload, error)
            if isinstance(error, IncompleteStream) and is_undeclared and not payload.label and not spans[-1].salvage:
                source = ByteSource(payload.source.path, (*spans[:-1], spans[-1]._replace(salvage=True)))
                # A truncated .tar.gz still has whole members.
                yield from self._enter(payload._replace(source=source), stack)
            return
        if is_new := payload.kind is None:
            payload = payload._replace(kind=kind)
        if self.first_kind in (None, Kind.COMPRESSED):
            self.first_kind = kind
        if payload.label and (kind is Kind.OTHER or kind in HOSTS):
            yield payload._replace(problem=_not_an_image(data, payload.label.promised))
        elif size < len(data):
            stack.append((payload, image_and_rest(data, payload, size)))
        elif kind in IMAGES:
            yield payload
            if kind is Kind.CPU_ELF and is_new:  # It can be the host of further images.
                stack.append((payload, Kind.HOST_ELF.module.unpack(data, payload)))
        elif kind.row.group is KindGroup.REFERENCE:
            stack.append((payload, kind.module.follow(data, payload, self._loader.load)))
        else:
            stack.append((payload, kind.module.unpack(data, payload)))


def _not_an_image(data: memoryview, promised: bool) -> Problem:
    found = f"the bytes {bytes(data[:8]).hex(' ')}" if data else "an empty entry"
    if promised and not (data and is_text(data)):
        return Problem(ProblemKind.DAMAGED, f"at offset 0x0: expected a device image, found {found}")
    return Problem(ProblemKind.OPAQUE, f"an entry of no known format, which starts with {found}")
