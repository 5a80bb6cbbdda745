"""Reads LLVM IR text: one module, or several that clang bundled between comments. Only device modules are images."""

import re
from collections.abc import Iterator

from ...binary.cursor import text_of
from ...errors import Problem, ProblemKind
from ...formats import triples
from ..kinds import Kind
from ..payload import Payload, Span
from .host_sections import holds_containers
from .source_file import llvm_constants
from .targets import bundle_label

_BUNDLE_MARK = re.compile(rb"; __CLANG_OFFLOAD_BUNDLE____(START|END)__ (\S*+)")
_LINE_START = rb"(?:(?<=[\r\n])|\A(?:\xef\xbb\xbf)?)[ \t]*+"
_TRIPLE = re.compile(_LINE_START + rb'target\s++triple\s*+=\s*+"([^"]++)"')
# A test case often leaves its triple to the command line.
_FOR_A_DEVICE = re.compile(_LINE_START + rb"(?:define\s[^@]{0,256}\b(?:amdgpu|ptx|spir)_\w+\s|!nvvm\.annotations\b)")
_BYTES_IN_A_SECTION = re.compile(rb' c"[^"]*+",\s*+section\s*+"([^"]*+)"')
_IN_A_CONSTANT = Problem(
    ProblemKind.OPAQUE, "host IR as text holds device code in a constant", "assemble it with `llvm-as`, and audit that"
)


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield each device module, and what the constants of each host module hold."""
    marks = list(_BUNDLE_MARK.finditer(data))
    if not marks:
        yield from _module(data, parent.child("", Span(0, len(data))))
    ends = [*(mark.start() for mark in marks[1:]), len(data)]
    for index, (mark, end) in enumerate(pair for pair in zip(marks, ends, strict=False) if pair[0][1] == b"START"):
        entry = parent.child(f"[{index}]", Span(mark.end(), end - mark.end()), label=bundle_label(text_of(mark[2])))
        yield from _module(data[mark.end() : end], entry)


def _module(text: memoryview, payload: Payload) -> Iterator[Payload]:
    triple = _TRIPLE.search(text)
    if payload.label or (triples.is_device(text_of(triple[1])) if triple else _FOR_A_DEVICE.search(text)):
        yield payload._replace(kind=Kind.LLVM_TEXT)
    elif any(holds_containers(text_of(found[1])) for found in _BYTES_IN_A_SECTION.finditer(text)):
        yield payload._replace(problem=_IN_A_CONSTANT)
    else:
        yield from llvm_constants(text, payload)
