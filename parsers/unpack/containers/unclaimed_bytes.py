"""Searches bytes that no table accounts for: after the end of a file, or between the members of an archive."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ...binary.cursor import skip_zeros
from ...binary.search import occurrences
from ...errors import Problem, ProblemKind, ReadError
from ...formats import elf, package_signatures, signatures
from ..kinds import IMAGES, Kind, identify
from ..payload import Payload, Span
from .scan import scan

APPENDED = "(appended)"
_skip_padding = re.compile(rb"[\0\r\n]*+").match
_LONGEST_HEADER = 4096  # An installer can put a header of its own before its archive.
_TEXTS = (Kind.PTX, Kind.LLVM_TEXT_FILES)
_TAR_MARK, _TAR_MARK_AT = b"ustar", 257


def image_size(kind: Kind, data: memoryview) -> int:
    """Return where the image ends if more than padding follows, or else `len(data)`. Its reader reports damage."""
    end = len(data)
    with suppress(ReadError):
        if kind.row.scanned and kind.row.magics == (elf.MAGIC,):
            image = elf.Elf(data)
            end = image.extent() if _has_more(data, image.tables_end) and image.header.shoff else end
        elif kind.row.layout:
            end = kind.layout.embedded_size(data) or end
            if kind is Kind.SPIRV and _kind_at(data, skip_zeros(data, end)) is Kind.OTHER:
                return len(data)  # Instructions may follow the last function.
        elif kind in _TEXTS and (found := file_after_text(data)) is not None:
            end = found
        if kind is Kind.PTX:
            end = _first_ptx_module(data[:end])
    return end if _has_more(data, end) else len(data)


def _first_ptx_module(text: memoryview) -> int:
    """Return the size of the first module where `cat` has joined several, and otherwise that of the whole text."""
    versions = list(islice(occurrences(text, b".version"), 2))
    if len(versions) == 2:
        from ...formats.ptx.embedded import embedded_range

        first = embedded_range(text, versions[0], 0)
        if first and signatures.is_ptx(text[first.stop :]):
            return first.stop
    return len(text)


def _has_more(data: memoryview, end: int) -> bool:
    return end < len(data) and _after_padding(data, end) < len(data)


def image_and_rest(data: memoryview, parent: Payload, size: int) -> Iterator[Payload]:
    """Yield the image in the first `size` bytes, and then whatever follows it."""
    yield parent.child("", Span(0, size), parent.kind)
    yield from after_image(data, parent, size)


def after_image(data: memoryview, parent: Payload, start: int) -> Iterator[Payload]:
    """Yield what follows an image. No tool puts anything there, so unrecognised bytes are reported as unread."""
    while (start := _after_padding(data, start)) < len(data):
        kind, step = _kind_at(data, start), f"+{start:#x}"
        if kind in IMAGES:
            size = image_size(kind, data[start:])
            yield parent.child(step, Span(start, size), kind)
            start += size
            continue
        rest = Span(start, len(data) - start)
        if kind is Kind.DEVICE_RUN:
            yield parent.child(step, rest)
        elif kind is not Kind.OTHER:
            yield parent.member(APPENDED, rest, packaged=True)
        else:
            reason = f"{rest.size:,} bytes of no known format follow the image"
            yield parent.child(
                step, rest, problem=Problem(ProblemKind.OPAQUE, reason, "write the image by itself again")
            )
            yield from scan(data, parent, start, len(data), origin=0)
        return


def unclaimed(data: memoryview, parent: Payload, start: int, end: int, name: str = APPENDED) -> Iterator[Payload]:
    """Yield the files and device code between `start` and `end`.

    Installers keep their archive in such bytes. Signatures are common too, so unrecognised bytes are scanned as a data
    file is, and are not reported.
    """
    data = data[:end]
    if start >= end:
        return
    packed = next(_files_near(data, start), None)
    yield from scan(data, parent, start, end if packed is None else packed, name)
    if packed is not None:
        yield parent.member(name, Span(packed, len(data) - packed), packaged=True)


def file_after_text(data: memoryview) -> int | None:
    """Return the offset of a binary file that follows text, or None if there is none.

    It is a line near the first NUL at which a known kind of file starts, or else the first byte after the NULs.
    """
    nul = signatures.first_nul(data)
    if nul is None:
        return None
    first = max(0, nul - _LONGEST_HEADER)
    after = skip_zeros(data, nul)
    if after == len(data) and signatures.is_text(data[first:nul]):
        return None
    lines = [first + found.end() for found in re.finditer(rb"\n", data[first:nul])]
    # A zip header can hold a line feed, and what follows that still ends as a zip file does.
    lines.sort(key=lambda at: bytes(data[at : at + 4]) == b"PK\x03\x04")
    starts = (at for at in reversed(lines) if _starts_a_file(_kind_at(data, at)))
    return next(starts, after if after < len(data) else None)


def _starts_a_file(kind: Kind) -> bool:
    return kind not in (Kind.OTHER, Kind.SCRIPT, *_TEXTS) and not kind.row.is_source


def _files_near(data: memoryview, start: int) -> Iterator[int]:
    """Yield the offsets, near `start`, of files that the scan would not find."""
    first = _after_padding(data, start)
    head = bytes(data[first : first + _LONGEST_HEADER])
    magics = {
        *package_signatures.CODEC_MAGICS,
        *(magic for kind in Kind for magic in kind.row.magics if len(magic) >= 4),
    }
    places = {at for magic in magics if (at := head.find(magic)) >= 0}
    if (mark := head.find(_TAR_MARK)) >= _TAR_MARK_AT:
        places.add(mark - _TAR_MARK_AT)
    for at in sorted({0, *places}):
        kind = _kind_at(data, first + at)
        if kind is Kind.DEVICE_RUN or kind.row.scanned:
            break
        if _starts_a_file(kind):
            yield first + at


def _kind_at(data: memoryview, offset: int) -> Kind:
    try:
        return identify(data[offset:])
    except ReadError:
        return Kind.OTHER


def _after_padding(data: memoryview, offset: int) -> int:
    padding = _skip_padding(data, offset)
    return padding.end() if padding else offset
