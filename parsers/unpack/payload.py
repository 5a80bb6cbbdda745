"""References to bytes inside an input: small, picklable, and enough to reopen those bytes in another process."""

import posixpath
from typing import NamedTuple

from ..binary.codecs import Codec
from ..errors import Problem
from ..model import Format
from ..provenance import ProgrammingModel, RecordedOptions, ToolVersion
from ..sentences import FilePath, sentence
from .kinds import Kind


def from_root(member: str) -> str:
    """One spelling for `a/b`, `./a/b`, `/a/b` and `a/c/../b`."""
    return posixpath.normpath(member).lstrip("/")


class Span(NamedTuple):
    """One step from the outer bytes to the inner: a slice, then optionally a decoding."""

    offset: int
    size: int
    codec: Codec | None = None
    unpacked: int | None = None  # the size that the container declares
    crc: int | None = None
    shift: int = 0  # bits to drop from the front, for bytes inside a bitstream
    salvage: bool = False  # take what an incomplete stream has
    lost_zeros: int = 0  # bytes to put back at the end
    is_7_bit: bool = False  # after the shift, each seven bits are one character

    @property
    def is_slice(self) -> bool:
        return self.codec is None and self.crc is None and not (self.shift or self.lost_zeros or self.is_7_bit)


class ByteSource(NamedTuple):
    path: str
    spans: tuple[Span, ...] = ()

    def within(self, span: Span) -> "ByteSource":
        spans = self.spans
        if spans and spans[-1].is_slice:
            spans, span = spans[:-1], Span._make((spans[-1].offset + span.offset, *span[1:]))
        return ByteSource._make((self.path, (*spans, span)))

    def up_to(self, index: int) -> "ByteSource":
        """With the span at `index` as its last."""
        return self if index == len(self.spans) - 1 else ByteSource(self.path, self.spans[: index + 1])

    def lies_in(self, outer: "ByteSource") -> bool:
        return self.path == outer.path and self.spans[: len(outer.spans)] == outer.spans

    @property
    def layers(self) -> int:
        """How many times it is compressed."""
        return len([span for span in self.spans if span.codec])

    @property
    def is_stream(self) -> bool:
        """It is unpacked in the last step, to a size that nothing declares."""
        return bool(self.spans and self.spans[-1].codec and self.spans[-1].unpacked is None)


class EntryLabel(NamedTuple):
    """What a device container says of an entry. It never decides a level, and the content overrides it."""

    promised: bool = False  # the entry's kind is a known one, so unrecognised bytes are damage
    format: Format = Format.UNKNOWN
    arch: str | None = None
    target_id: str | None = None
    triple: str | None = None
    model: ProgrammingModel | None = None
    source: str | None = None
    recorded: tuple[RecordedOptions, ...] = ()
    kernels: tuple[str, ...] = ()  # for CPU images, whose kernels bear no mark
    embedded: bool = False
    tool_versions: tuple[ToolVersion, ...] = ()


NO_LABEL = EntryLabel()


class Placement(NamedTuple):
    """Where in its host file a payload's outermost container lies."""

    offset: int
    registered: bool = False  # the host's own compiler put it there, as opposed to data found by the scan
    relocatable: bool = False  # an input of the device link


class Payload(NamedTuple):
    source: ByteSource
    kind: Kind | None = None  # None until the bytes have been looked at
    members: tuple[str, ...] = ()  # the names on the way through archives
    packaged: int = 0  # how many of those are zip or tar members, which count as files of their own
    location: str = ""  # the place inside the last member
    depth: int = 0
    label: EntryLabel | None = None  # set inside device containers
    placement: Placement | None = None
    problem: Problem | None = None
    package: "Payload | None" = None  # the archive that the last packaged member is in
    leads_to: str | None = None  # for a member that is a link: its target, from the root of that archive
    is_named: bool = False  # it is a file that was given on the command line

    def child(
        self,
        step: str,
        span: Span,
        kind: Kind | None = None,
        label: EntryLabel | None = None,
        placement: Placement | None = None,
        problem: Problem | None = None,
    ) -> "Payload":
        return Payload(
            self.source.within(span),
            kind,
            self.members,
            self.packaged,
            self.location + step,
            self.depth + 1,
            label or self.label,
            placement or self.placement,
            problem,
            self.package,
        )

    def broken(self, step: str, offset: int, problem: Problem, label: EntryLabel | None = None) -> "Payload":
        """A child that stands for something which cannot be read, so that it is reported and not lost."""
        return self.child(step, Span(offset, 0), label=label, problem=problem)

    def member(self, name: str, span: Span, packaged: bool = False) -> "Payload":
        if self.label:  # an archive of device binaries is part of its host
            return self.child(sentence("({})", FilePath(name)), span)
        members = (*self.members, name)
        member = self.child("", span)._replace(members=members)
        return member._replace(packaged=len(members), package=self) if packaged else member

    def link(self, name: str, target: str, is_symbolic: bool = True) -> "Payload":
        """A member that is one more name for a member or a folder."""
        target = posixpath.join(posixpath.dirname(name), target) if is_symbolic else target
        return self.member(name, Span(0, 0), packaged=True)._replace(leads_to=from_root(target))

    @property
    def ships(self) -> bool:
        """Return whether it was named or lies in another file. Sources and history in a folder are not the product."""
        return self.is_named or bool(self.members) or self.source.layers > 0

    @property
    def weight(self) -> int:
        """Roughly how many bytes reading this will touch."""
        if not self.source.spans:
            return 0
        last = self.source.spans[-1]
        return last.unpacked or last.size * (4 if last.codec else 1)
