"""Defines references to bytes inside an input. They are small and picklable, so another process can reopen them."""

import posixpath
from typing import NamedTuple

from ..binary.codecs import Codec
from ..errors import Problem
from ..model import Format
from ..provenance import ProgrammingModel, RecordedOptions, ToolVersion
from ..sentences import FilePath, sentence
from .kinds import Kind


def from_root(member: str) -> str:
    """Return the same spelling for `a/b`, `./a/b`, `/a/b` and `a/c/../b`."""
    return posixpath.normpath(member).lstrip("/")


class Span(NamedTuple):
    """One step from the outer bytes to the inner: a slice, then optionally a decoding."""

    offset: int
    size: int
    codec: Codec | None = None
    unpacked: int | None = None  # The container declares this size after decoding.
    crc: int | None = None
    shift: int = 0  # This many bits are dropped from the front, for bytes inside a bitstream.
    salvage: bool = False  # An incomplete stream gives what it has, without an error.
    lost_zeros: int = 0  # This many zero bytes are put back at the end.
    is_7_bit: bool = False  # After the shift, each seven bits are one character.

    @property
    def is_slice(self) -> bool:
        """Whether the inner bytes are a plain slice of the outer ones, with nothing to decode or check."""
        return self.codec is None and self.crc is None and not (self.shift or self.lost_zeros or self.is_7_bit)


class ByteSource(NamedTuple):
    """A file, and the spans that lead from its bytes to those of a payload."""

    path: str
    spans: tuple[Span, ...] = ()

    def within(self, span: Span) -> "ByteSource":
        """Return the source of `span` inside these bytes, merged with the last span if that is a plain slice."""
        spans = self.spans
        if spans and spans[-1].is_slice:
            spans, span = spans[:-1], Span._make((spans[-1].offset + span.offset, *span[1:]))
        return ByteSource._make((self.path, (*spans, span)))

    def up_to(self, index: int) -> "ByteSource":
        """Return the source whose last span is the one at `index`."""
        return self if index == len(self.spans) - 1 else ByteSource(self.path, self.spans[: index + 1])

    def lies_in(self, outer: "ByteSource") -> bool:
        """Return whether this source is `outer` or continues it with further spans."""
        return self.path == outer.path and self.spans[: len(outer.spans)] == outer.spans

    @property
    def layers(self) -> int:
        """The number of times that the bytes are compressed."""
        return len([span for span in self.spans if span.codec])

    @property
    def is_stream(self) -> bool:
        """Whether the last span decompresses to a size that no container declares."""
        return bool(self.spans and self.spans[-1].codec and self.spans[-1].unpacked is None)


class EntryLabel(NamedTuple):
    """What a device container says of an entry. It never decides a level, and the content overrides it."""

    promised: bool = False  # The entry's kind is a known one, so unrecognised bytes are damage.
    format: Format = Format.UNKNOWN
    arch: str | None = None
    target_id: str | None = None
    triple: str | None = None
    model: ProgrammingModel | None = None
    source: str | None = None
    recorded: tuple[RecordedOptions, ...] = ()
    kernels: tuple[str, ...] = ()  # This names the kernels of a CPU image, which does not mark them.
    embedded: bool = False
    tool_versions: tuple[ToolVersion, ...] = ()


NO_LABEL = EntryLabel()


class Placement(NamedTuple):
    """The position in the host file of a payload's outermost container."""

    offset: int
    registered: bool = False  # The host's own compiler put it there, unlike data that the scan found.
    relocatable: bool = False  # It is an input of the device link.


class Payload(NamedTuple):
    """Some bytes inside an input, with what the containers around them say about them."""

    source: ByteSource
    kind: Kind | None = None  # This is None until the bytes have been identified.
    members: tuple[str, ...] = ()  # These name the archive members that lead here, outermost first.
    packaged: int = 0  # The first so many members lead to a package member, which counts as a file of its own.
    location: str = ""  # This is the position inside the last member.
    depth: int = 0
    label: EntryLabel | None = None  # This is set inside device containers.
    placement: Placement | None = None
    problem: Problem | None = None
    package: "Payload | None" = None  # This archive holds the last packaged member.
    leads_to: str | None = None  # For a link, this is its target, from the root of that archive.
    is_named: bool = False  # It is a file that was given on the command line.
    is_excluded: bool = False  # It is a member of a package that the caller does not want to be read.

    def child(
        self,
        step: str,
        span: Span,
        kind: Kind | None = None,
        label: EntryLabel | None = None,
        placement: Placement | None = None,
        problem: Problem | None = None,
    ) -> "Payload":
        """Return a payload inside this one, with `step` added to its location. It inherits the label and placement."""
        return Payload(
            source=self.source.within(span),
            kind=kind,
            members=self.members,
            packaged=self.packaged,
            location=self.location + step,
            depth=self.depth + 1,
            label=label or self.label,
            placement=placement or self.placement,
            problem=problem,
            package=self.package,
        )

    def broken(self, step: str, offset: int, problem: Problem, label: EntryLabel | None = None) -> "Payload":
        """Return a child that represents something unreadable, so that it is reported and not lost."""
        return self.child(step, Span(offset, 0), label=label, problem=problem)

    def member(self, name: str, span: Span, packaged: bool = False) -> "Payload":
        """Return the payload for an archive member. A `packaged` member counts as a file of its own."""
        if self.label:  # An archive of device binaries is part of its host.
            return self.child(sentence("({})", FilePath(name)), span)
        members = (*self.members, name)
        member = self.child("", span)._replace(members=members)
        return member._replace(packaged=len(members), package=self) if packaged else member

    def link(self, name: str, target: str, is_symbolic: bool = True) -> "Payload":
        """Return a member that is a link to another member or to a folder."""
        target = posixpath.join(posixpath.dirname(name), target) if is_symbolic else target
        return self.member(name, Span(0, 0), packaged=True)._replace(leads_to=from_root(target))

    @property
    def is_name_only(self) -> bool:
        """Whether it has nothing to read, being a link or an excluded member."""
        return self.is_excluded or self.leads_to is not None

    @property
    def ships(self) -> bool:
        """Whether it was named or lies in another file. Sources and history in a folder are not the product."""
        return self.is_named or bool(self.members) or self.source.layers > 0

    @property
    def weight(self) -> int:
        """A rough count of the bytes that reading this payload will touch."""
        if not self.source.spans:
            return 0
        last = self.source.spans[-1]
        return last.unpacked or last.size * (4 if last.codec else 1)
