"""Reads the payloads of an input: first each device image, and then the host file that contains them."""

from collections.abc import Callable, Iterable, Mapping
from itertools import takewhile
from typing import NamedTuple

from .binary.changes import CHANGED, zeroed_count
from .binary.codecs import Codec
from .context import ReadContext
from .errors import OverLimit, Problem, ProblemKind, ReadError, problem_of
from .images import open_view
from .images.debug_parts import DebugCost
from .images.fast_paths import cubin_without_debug
from .images.summarize import summarize
from .images.view import DebugView
from .images.visitor import SelectiveVisitor
from .limits import Limits, ResourceMeter, ResourceUsage
from .model import Format, Host, HostUnit, Image, Level, ReadOptions
from .unpack.kinds import HOSTS, IMAGES, Kind
from .unpack.loader import Loader
from .unpack.payload import NO_LABEL, ByteSource, EntryLabel, Payload
from .unpack.sibling_members import SiblingMembers
from .unpack.walk import ContainerWalk, MemberFilter

# Below this, the first piece of a stream is most of the cubin, and nothing is saved by stopping early.
SMALLEST_FOR_PREFIX = 256 << 10
_SKIPPED = Problem(ProblemKind.OPAQUE, "it was not read, as the filters leave it out")

LabelFilter = Callable[[EntryLabel], bool]  # It selects the images that the caller would drop anyway.


class ReadImage(NamedTuple):
    """A device image that has been read, with its location and the host code that it belongs to."""

    payload: Payload
    image: Image
    host: Host | None = None
    units: tuple[HostUnit, ...] = ()
    answer: object = None  # This is the visitor's result, if there is a visitor and the image can be read.
    # This is below 1 if the image is compressed. It is computed only for an image with debug data.
    compression_ratio: float = 1.0
    debug_cost: DebugCost = DebugCost()


class PayloadContents(NamedTuple):
    """The images, host files and links that were found inside one payload."""

    images: list[ReadImage]
    hosts: list[tuple[Payload, Host]]
    links: list[Payload]  # The members that were excluded are among these, marked, since they have no content either.
    kind: Kind | None = None  # This is the kind of the payload itself, after any decompression.
    used: ResourceUsage = ResourceUsage()  # This is how much of the limits the payload used.


class PayloadReader:
    """A reader that walks payloads and summarizes the images and host files in them."""

    def __init__(
        self,
        limits: Limits,
        read_options: ReadOptions,
        skips: LabelFilter | None = None,
        excludes: MemberFilter | None = None,
    ) -> None:
        self.excludes = excludes
        self.loader = Loader(limits)
        self._neighbours = SiblingMembers(self.loader)
        self._read_options = read_options
        self._skips = skips if read_options.shortcuts else None
        visitor = read_options.visitor if read_options.shortcuts else None
        self._selective = visitor if isinstance(visitor, SelectiveVisitor) else None

    def read(self, root: Payload, input_size: int) -> PayloadContents:
        """Return everything that is found inside `root`."""
        return self.read_parts([root], input_size)

    def read_parts(
        self, roots: Iterable[Payload], input_size: int, unpacked_at: Mapping[ByteSource, str] | None = None
    ) -> PayloadContents:
        """Return everything that is found inside these parts of one input, as far as the limits allow."""
        self.loader.unpacked_at = unpacked_at or {}
        contents = PayloadContents([], [], [])
        zeroed = zeroed_count()
        walk = ContainerWalk(self.loader, input_size, hold=self._stays_packed, excludes=self.excludes)
        # Sections are counted separately, because a reader may ignore an `OverLimit` and the walk must never stop
        # silently.
        sections = ResourceMeter(self.loader.limits, input_size)
        for root in takewhile(lambda _: not walk.meter.spent, roots):
            for payload in [root] if self._stays_packed(root) else walk(root):
                before = len(contents.images)
                # A skipped image keeps its place, so that the others keep their ids.
                if self._is_skipped(payload):
                    self.add(payload._replace(problem=_SKIPPED), contents)
                elif payload.kind or payload.problem or payload.is_name_only:
                    self.add(payload, contents, sections)
                elif self._may_read_prefix(payload) and (view := self._read_prefix(payload)):
                    contents.images.append(self._read_image(payload, view))
                else:
                    for inner in walk.open(payload):
                        self.add(inner, contents, sections)
                count_unread(contents, before, walk.meter)
            self.loader.release()
        if zeroed_count() > zeroed:  # The input, or a file that it refers to, was truncated.
            contents.images.append(error_record(CHANGED))
        used = walk.meter.used._replace(unpacked=max(walk.meter.used.unpacked, sections.used.unpacked))
        return contents._replace(kind=walk.first_kind, used=used)

    def weight_of(self, payload: Payload) -> int:
        """Estimate how many bytes this reader will touch.

        Starting workers that have nothing to do costs a lookup 0.2 s.
        """
        return 0 if self._is_skipped(payload) else payload.weight

    def add(self, payload: Payload, contents: PayloadContents, meter: ResourceMeter | None = None) -> None:
        """Read one item of a walk into `contents`, which holds the items before it."""
        if payload.is_name_only:
            contents.links.append(payload)
            return
        if payload.problem:
            contents.images.append(ReadImage(payload, unknown_image(payload)._replace(digest=self._digest(payload))))
            return
        assert payload.kind is not None
        try:
            data = self.loader.load(payload.source)
            limits = self.loader.limits_for(len(data))._replace(meter=meter)
            label = payload.label or NO_LABEL
            context = ReadContext(
                read_options=self._read_options.for_target(label.arch, label.target_id),
                limits=limits,
                label=label,
                input_path=payload.source.path,
                payload=payload,
                neighbours=self._neighbours,
            )
            if payload.kind in HOSTS:
                self._add_host(payload.kind, payload, data, context, contents)
            else:
                contents.images.append(self._read_image(payload, self._view(payload.kind, data, context)))
        except Exception as error:
            payload = payload._replace(problem=problem_of(error))
            contents.images.append(ReadImage(payload, unknown_image(payload)))
        self.loader.release()

    def _view(self, kind: Kind, data: memoryview, context: ReadContext) -> DebugView:
        options = context.read_options
        if kind is Kind.CUBIN and options.shortcuts and not (options.deep or options.needs_addresses):
            view = cubin_without_debug.read(data, context.label)
            if view and not self._needs_code(view):
                return view
        return open_view(kind, data, context)

    def _needs_code(self, view: DebugView) -> bool:
        """Return whether the visitor asks for the image. It then needs the code, which a fast path does not read."""
        return bool(self._selective and self._selective.applies_to(view))

    def _digest(self, payload: Payload) -> str | None:
        """Return the SHA-256 of a sound image in a known private format, and None for anything else."""
        is_private = payload.problem and payload.problem.kind is ProblemKind.OPAQUE and payload.problem != _SKIPPED
        if not (is_private and payload.label and payload.label.format is not Format.UNKNOWN):
            return None
        import hashlib

        try:
            return hashlib.sha256(self.loader.load(payload.source)).hexdigest()
        except ReadError:
            return None

    def _read_image(self, payload: Payload, view: DebugView) -> ReadImage:
        if self._selective and not self._selective.applies_to(view):
            view = view.symbol_summary()
        image = summarize(view)
        # The content decides which visitor is called, since a label can be wrong.
        labelled = (payload.label or NO_LABEL).target_id
        visitor = self._read_options.for_target(image.arch, image.target_id, labelled).visitor
        answer = visitor(view) if visitor and not image.problem else None
        if not image.debug_bytes or self._selective:  # A lookup reports no sizes.
            return ReadImage(payload, image, answer=answer)
        from .images.debug_cost import debug_cost

        source = payload.source
        return ReadImage(
            payload=payload,
            image=image,
            answer=answer,
            compression_ratio=self.loader.compression_ratio(source),
            debug_cost=debug_cost(image, view.debug_extents(), self.loader.load(source), source, self.loader),
        )

    def _add_host(
        self, kind: Kind, payload: Payload, data: memoryview, context: ReadContext, contents: PayloadContents
    ) -> None:
        from .host import read_host
        from .host.nvcc_names import with_real_name
        from .host.unit_mapping import HostedImage

        images = contents.images
        own = _inside(payload, images)
        placed = {i: HostedImage(images[i].image, at) for i in own if (at := images[i].payload.placement)}
        try:
            host, units = read_host(kind, data, list(placed.values()), context)
        except ReadError:
            if len(placed) < len(own):
                return  # The walk has reported this damage already.
            raise
        # A reference to external code was followed.
        if any(images[index].payload.members != payload.members for index in own):
            host = host._replace(external_code=None)
        contents.hosts.append((payload, host))
        for index, host_units in zip(placed, units, strict=True):
            found = images[index]
            named = with_real_name(host_units, found.image, (found.payload.label or NO_LABEL).source)
            images[index] = found._replace(host=host, units=named)

    def _stays_packed(self, payload: Payload) -> bool:
        return self._is_skipped(payload) or self._may_read_prefix(payload)

    def _is_skipped(self, payload: Payload) -> bool:
        if not self._skips or not payload.label or payload.problem:
            return False
        is_one_image = payload.kind in IMAGES if payload.kind else payload.label.format is not Format.UNKNOWN
        return is_one_image and self._skips(payload.label)

    def _may_read_prefix(self, payload: Payload) -> bool:
        if not (payload.label and _is_large_zstd_cubin(payload)):
            return False
        options = self._read_options.for_target(payload.label.arch, payload.label.target_id)
        return options.may_shortcut and not options.needs_addresses

    def _read_prefix(self, payload: Payload) -> DebugView | None:
        from .images.fast_paths import cubin_prefix

        view = cubin_prefix.read(self.loader, payload)
        self.loader.release()
        return None if view and self._needs_code(view) else view


def _is_large_zstd_cubin(payload: Payload) -> bool:
    """Return whether the payload is labelled as a large cubin in zstd and has not been opened yet.

    LZ4 is left out, because it unpacks a whole cubin in the time that finding the end of its names takes.
    """
    if payload.label is None or payload.label.format is not Format.CUBIN or payload.kind or payload.problem:
        return False
    span = payload.source.spans[-1]
    return span.codec is Codec.ZSTD and (span.unpacked or 0) >= SMALLEST_FOR_PREFIX


def count_unread(contents: PayloadContents, first: int, meter: ResourceMeter) -> None:
    """Charge `meter` for the unreadable images from index `first` on."""
    unread = len([found for found in contents.images[first:] if is_unread(found.image)])
    if unread and not meter.spent:
        charge_usage(contents, ResourceUsage(unread=unread), meter)


def is_unread(image: Image) -> bool:
    """Return whether the image counts towards the limit on unreadable parts.

    Images in a known private format do not count, because a library can hold thousands of them.
    """
    return image.problem is not None and (
        image.problem.kind is not ProblemKind.OPAQUE or image.format is Format.UNKNOWN
    )


def charge_usage(contents: PayloadContents, usage: ResourceUsage, meter: ResourceMeter) -> None:
    """Add `usage` to `meter`. If that exceeds a limit, record in `contents` why the reading ends."""
    try:
        meter.add(*usage)
    except OverLimit as error:
        if not any(found.image.problem == error.problem and not found.payload.depth for found in contents.images):
            contents.images.append(error_record(error.problem))


def error_record(problem: Problem) -> ReadImage:
    """Return a placeholder image that reports a problem with the input as a whole."""
    whole = Payload(ByteSource(""), problem=problem)
    return ReadImage(whole, unknown_image(whole))


def _inside(host: Payload, images: list[ReadImage]) -> list[int]:
    """Return the indexes of the latest images that belong to this host.

    An archive that is appended to the host holds separate files, whose images are left out.
    """
    own = []
    for index in reversed(range(len(images))):
        payload = images[index].payload
        is_same_file = payload.packaged == host.packaged
        if payload.members[: len(host.members)] != host.members or (is_same_file and images[index].host):
            break
        if is_same_file:
            own.append(index)
    return own[::-1]


def unknown_image(payload: Payload) -> Image:
    """Return an image of unknown level for a payload that could not be read."""
    label = payload.label or NO_LABEL
    image_format = payload.kind.row.format if payload.kind and payload.kind in IMAGES else label.format
    size = (payload.source.spans[-1].size if payload.source.spans else 0) if payload.label else 0
    return Image(
        format=image_format,
        level=Level.UNKNOWN,
        arch=label.arch,
        target_id=label.target_id,
        size=size,
        problem=payload.problem,
    )
