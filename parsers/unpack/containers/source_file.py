"""Finds device code in the literals of a source file, as from `xxd -i`, `bin2c`, `.fatbin.c` or PTX in a string."""

import re
from collections.abc import Iterator

import stringzilla

from ...binary import literals
from ...binary.codecs import Codec, decompress_chunks
from ...binary.search import occurrences
from ...limits import Limits
from ..kinds import Kind
from ..payload import EntryLabel, Payload, Span
from .magics import ALL_MAGICS
from .scan import starts

_FROM_FIRST_COMMA, _FIRST_NUMBER = re.compile(literals.FROM_FIRST_COMMA), re.compile(literals.FIRST_NUMBER)
_FROM_DIRECTIVE, _DIRECTIVES = re.compile(literals.FROM_DIRECTIVE), (b".byte", b".short", b".word", b".long", b".quad")
_STRINGS = re.compile(literals.STRINGS)
_ESCAPED_BYTES = re.compile(rb"\\(?:x[0-9A-Fa-f]{2}|[0-7]{3})(?:\\(?:x[0-9A-Fa-f]{2}|[0-7]{3}))++")
_PTX_VERSION = re.compile(rb"\.version(?:\s|\\t)++\d++\.\d++[ \t]*+(\r?\n)?")
_LAST_QUOTES = [re.compile(rb"(?s).*(?<!\\)" + quote) for quote in (b'"', b"'")]
_ADDS_A_ZERO = re.compile(rb"\.(?:asciz|string)\s++\Z")
# This matches the opening of a multi-line literal in Python, C++, Rust or Go. Markdown's three backticks open a
# quotation instead.
_OPENS_LINES = re.compile(rb"""(?:"|'''|R"\w*\(|[^`]`)\\?(?:\s++|//[^\n]*+)*+\Z""")
# These start an ELF file, a fatbin, SPIR-V, an offload bundle, bitcode, nvcc's PTX, gzip and zstd.
_BASE64_STARTS = (b"f0VMRg", b"UO1Vug", b"AwIjBw", b"X19DTEFO", b"QkPA3j", b"Ly8KLy8gR2Vu", b"H4sI", b"KLUv/")
_BASE64 = re.compile(rb"(?:[A-Za-z0-9+/]{4}(?:\r?\n)?+){32,}+(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?")
_CLOSES_A_QUOTATION = re.compile(rb"""\s*+(?:```|~~~|["']|\*/|</|\\end|@end|----)""")
_NOTHING_MORE = re.compile(rb"\s*+\Z")
_LLVM_STRING = re.compile(rb' c"([^"]{64,}+)"')
_LLVM_NUMBERS = re.compile(rb"\[(i\d\d? -?\d++(?:, i\d\d? -?\d++){15,}+)\]")
_LONGEST_NUMBER, _LONGEST_BANNER, _SHORTEST = 32, 1024, 64


def payloads(data: memoryview, parent: Payload, with_base64: bool = True) -> Iterator[Payload]:
    """Yield each literal in which the scan finds something, at the place `line N`."""
    return _with_code(data, parent, [*_arrays(data), *_strings(data), *(_base64(data) if with_base64 else ())])


def llvm_constants(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield each constant of LLVM IR text in which the scan finds something."""
    forms = ((_LLVM_STRING, Codec.LLVM_STRING), (_LLVM_NUMBERS, Codec.NUMBERS))
    spans = [Span(found.start(1), len(found[1]), codec) for form, codec in forms for found in form.finditer(data)]
    return _with_code(data, parent, spans)


def _with_code(data: memoryview, parent: Payload, spans: list[Span]) -> Iterator[Payload]:
    line, counted, end = 1, 0, 0
    for span in sorted(spans, key=lambda span: span.offset):
        if span.offset >= end and span.size >= _SHORTEST and (not span.codec or _has_match(data, span)):
            line += stringzilla.count(data[: span.offset], b"\n", counted)
            counted, end = span.offset, span.offset + span.size
            kind, label = (Kind.STREAM_CONTENT, None) if span.codec else (Kind.PTX, EntryLabel())
            yield parent.child(f"line {line}", span, kind, label)


def _has_match(data: memoryview, span: Span) -> bool:
    """Return whether the decoded literal holds a match. Millions of other literals would reach the entry limit."""
    assert span.codec
    content = b"".join(decompress_chunks(span.codec, data[span.offset : span.offset + span.size], None, Limits()))
    return next(starts(memoryview(content), 0, ALL_MAGICS), None) is not None


def _arrays(data: memoryview) -> Iterator[Span]:
    if any(stringzilla.find(data, directive) >= 0 for directive in _DIRECTIVES):
        yield from (Span(found.start(), len(found[0]), Codec.NUMBERS) for found in _FROM_DIRECTIVE.finditer(data))
    for rest in _FROM_FIRST_COMMA.finditer(data):
        first = _FIRST_NUMBER.search(data, max(0, rest.start() - _LONGEST_NUMBER), rest.start())
        start = (first or rest).start()
        yield Span(start, rest.end() - start, Codec.NUMBERS)


def _strings(data: memoryview) -> Iterator[Span]:
    versions = filter(None, (_PTX_VERSION.match(data, at) for at in occurrences(data, b".version")))
    end = 0
    for sign in sorted([*versions, *_ESCAPED_BYTES.finditer(data)], key=re.Match.start):
        at, before = sign.start(), max(end, sign.start() - _LONGEST_BANNER)
        if at < end:
            continue
        if sign.lastindex:  # The line really ends there, so the text of the module lies in the file as it is.
            from ...formats.ptx.embedded import embedded_range

            opening = _OPENS_LINES.search(data, before, at)
            module = embedded_range(data, at, opening.start() + _opening_size(opening[0]) if opening else end)
            if module and (opening or not _is_quotation(data, at, module.stop)):
                end = module.stop
                yield Span(module.start, len(module))
        elif span := _strings_around(data, at, before):
            end = span.offset + span.size
            yield span


def _is_quotation(data: memoryview, version: int, end: int) -> bool:
    """Return whether a module outside any literal is set off as in a manual: fenced, or indented amid other text."""
    if _NOTHING_MORE.match(data, end):
        return False
    return bytes(data[version - 1 : version]) in (b" ", b"\t") or _CLOSES_A_QUOTATION.match(data, end) is not None


def _strings_around(data: memoryview, at: int, floor: int) -> Span | None:
    """Return the literal that holds this offset, with those that follow it. Either kind of quote can lie inside it."""
    quotes = filter(None, (last.match(data, floor, at) for last in _LAST_QUOTES))
    runs = filter(None, (_STRINGS.match(data, quote.end() - 1) for quote in quotes))
    run = max(runs, key=re.Match.end, default=None)
    if run is None or run.end() <= at:
        return None
    start = (_ADDS_A_ZERO.search(data, max(floor, run.start() - _LONGEST_NUMBER), run.start()) or run).start()
    return Span(start, run.end() - start, Codec.STRINGS)


def _opening_size(opening: bytes) -> int:
    """Return the size of the quotes before the comments that start a module."""
    return len(opening.partition(b"//")[0])


def _base64(data: memoryview) -> Iterator[Span]:
    for magic in _BASE64_STARTS:
        end = 0
        for at in occurrences(data, magic):
            if at >= end and (block := _BASE64.match(data, at)):
                end = block.end()
                yield Span(at, end - at, Codec.BASE64)
