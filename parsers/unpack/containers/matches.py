"""Decides whether a magic that the scan found starts an image, a container or a stream, and where that ends."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import stringzilla

from ...binary.cursor import text_of
from ...errors import ReadError
from ...formats import elf
from ...formats.signatures import BITCODE_MAGIC
from ...limits import MIB
from ..kinds import DEVICE_CONTAINERS, HOSTS, Kind, device_container_at, identify
from ..payload import EntryLabel, Span
from . import encoded_text, streams
from .magics import LLVM_TEXT_MARK, PTX_MARK, SCANNED

# A stray magic costs 1, and a candidate that fails only after its contents were read costs more.
_FALSE_START_BUDGET, _FRAGMENT_COST, _UNKNOWN_END_COST, _FAILED_READ_COST = 500_000, 32, 100, 4_000
_FAILED_STREAM_COST, _UNPACKED_PER_COST = 32, 4096
_BYTES_PER_CHANCE = 256  # Large data earns one more false start for each, since short magics occur in it by chance.


class MagicMatch(NamedTuple):
    """An image, container or compressed stream that the scan found and validated."""

    offset: int
    size: int
    kind: Kind
    stream: Span | None = None  # For compressed bytes, this says how to unpack them. It counts from `offset`.

    @property
    def label(self) -> EntryLabel | None:
        """The label for device code, or None for a stream or a host, which can hold anything."""
        return None if self.stream or self.kind in HOSTS else EntryLabel()

    def span(self, offset: int) -> Span:
        """Return the span of the content, given that the match starts at `offset`."""
        return self.stream._replace(offset=offset + self.stream.offset) if self.stream else Span(offset, self.size)


def container_at(data: memoryview, at: int) -> MagicMatch | None:
    """Return the device container that starts at this offset, or None."""
    kind = device_container_at(data, at)
    if kind is None:
        return None
    reader, rest = kind.module, data[at:]
    is_plausible = False
    try:
        is_plausible = reader.is_plausible(rest)
        size = (reader.extent(rest) or 0) if is_plausible else 0
    except ReadError:
        size = 0
    return MagicMatch(at, size if size <= len(rest) else 0, kind) if is_plausible else None


def _text_match(at: int, text: Span | None) -> MagicMatch | None:
    """Return a match that covers only the mark, since text without a terminator runs on into its neighbours."""
    return MagicMatch(at, len(encoded_text.UTF16_PTX_MARK), Kind.STREAM_CONTENT, text) if text else None


class Validator:
    """A checker of candidates that gives up after many false ones, as each can cost a pass over the remaining data."""

    def __init__(self, data: memoryview, holds_images: Callable[[memoryview], bool]) -> None:
        self._data = data
        self._holds_images = holds_images  # This tells whether a host's bitcode is worth reading.
        self._budget = _FALSE_START_BUDGET + len(data) // _BYTES_PER_CHANCE

    def check(self, at: int, magic: bytes, floor: int) -> MagicMatch | None:
        """Return the match for the magic at `at`, or None if it is false.

        A match of text starts no earlier than `floor`.
        """
        if magic in streams.CODECS or magic in streams.WEAK_CODECS:
            match = self._stream(at, magic)
        elif magic == encoded_text.PICKLED_BYTES_MARK:
            span = encoded_text.pickled_bytes(self._data, at)
            match = MagicMatch(at, span.size, Kind.STREAM_CONTENT, span)
        elif magic == encoded_text.UTF16_PTX_MARK:
            match = _text_match(at, encoded_text.utf16_ptx(self._data, at))
        elif magic == BITCODE_MAGIC:
            match = self._bitcode(at)
        elif magic == elf.MAGIC:
            match = self._device_elf(at)
        elif magic == LLVM_TEXT_MARK:
            match = self._llvm_text(at, floor)
        elif magic == PTX_MARK:
            match = self._ptx(at, floor)
        elif SCANNED[magic] in DEVICE_CONTAINERS:
            match = container_at(self._data, at)
        else:
            match = self._measured(at, SCANNED[magic])
        if match is None:
            self._budget -= magic not in streams.WEAK_CODECS  # Ordinary data holds any number of these.
        elif not match.size:
            self._budget -= _UNKNOWN_END_COST
        if self._budget < 0:
            raise ReadError("holds too many false starts of device code to be searched to the end", at)
        return match

    def _device_elf(self, at: int) -> MagicMatch | None:
        rest = self._data[at:]
        try:
            kind, image = identify(rest), elf.Elf(rest)
        except ReadError:
            return None
        header = image.header
        sizes = (64, 64) if header.is_64 else (52, 40)
        if not kind.row.scanned or (header.ehsize, header.shentsize) != sizes or header.shoff < header.ehsize:
            return None
        with suppress(ReadError):
            if image.sections:
                return MagicMatch(at, image.extent(), kind)
        self._budget -= _FAILED_READ_COST
        return MagicMatch(at, 0, kind) if header.shnum else None

    def _measured(self, at: int, kind: Kind) -> MagicMatch | None:
        rest = self._data[at:]
        if not kind.layout.is_plausible(rest):
            return None
        with suppress(ReadError):
            if (size := kind.layout.embedded_size(rest)) is not None:
                return MagicMatch(at, size, kind)
        self._budget -= _FAILED_READ_COST
        return None

    def _ptx(self, at: int, floor: int) -> MagicMatch | None:
        data = self._data
        if not re.match(rb"\.version\s+\d+\.\d", data[at : at + 32]):
            return None
        if line := encoded_text.pickled_ptx(data, at):
            return MagicMatch(at, line.size, Kind.STREAM_CONTENT, line)
        from ...formats.ptx.embedded import embedded_range

        if found := embedded_range(data, at, floor):
            return MagicMatch(found.start, len(found), Kind.PTX)
        self._charge_for_fragment(at)
        return None

    def _llvm_text(self, at: int, floor: int) -> MagicMatch | None:
        from ...formats import triples

        if not triples.is_device(text_of(self._data[at + len(LLVM_TEXT_MARK) + 1 :][:16])):
            return None
        from ...formats.llvm_text.embedded import embedded_range

        if found := embedded_range(self._data, at, floor):
            return MagicMatch(found.start, len(found), Kind.LLVM_TEXT)
        self._charge_for_fragment(at)
        return None

    def _charge_for_fragment(self, at: int) -> None:
        """Charge the budget for text that was no module. An open comment or brace is followed up to the next NUL."""
        terminator = stringzilla.find(self._data, b"\0", at)
        size = (len(self._data) if terminator < 0 else terminator) - at
        self._budget -= min(_FAILED_READ_COST, _FRAGMENT_COST + size // 64)

    def _bitcode(self, at: int) -> MagicMatch | None:
        from ...formats.bitcode.layout import embedded_size
        from ...formats.bitcode.target import is_for_a_device

        size = embedded_size(self._data[at:])
        if size is None:
            return None
        module = self._data[at : at + size]
        try:
            if is_for_a_device(module):
                return MagicMatch(at, size, Kind.BITCODE)
        except ReadError:
            self._budget -= _FAILED_READ_COST
            return None
        self._budget -= size // _BYTES_PER_CHANCE
        return MagicMatch(at, size, Kind.HOST_BITCODE) if self._holds_images(module) else None

    def _stream(self, at: int, magic: bytes) -> MagicMatch | None:
        if not streams.is_plausible(self._data, at, magic):
            return None
        span, end, unpacked = streams.try_stream(self._data, at, magic)
        if span:
            return MagicMatch(at, end - at, Kind.STREAM_CONTENT, span._replace(offset=span.offset - at))
        if unpacked >= MIB:  # It holds nothing, but what it unpacked before it failed counts against the limits.
            return MagicMatch(at, len(magic), Kind.STREAM_CONTENT, Span(0, 0, unpacked=unpacked))
        self._budget -= _FAILED_STREAM_COST + unpacked // _UNPACKED_PER_COST
        return None
