"""PTX: `.loc` gives a function lines, and the DWARF in `.section` blocks says whether there is more."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from ..binary.cursor import text_of
from ..context import Context
from ..errors import ReadError
from ..formats.ptx.text import BOM, GCC_BANNER, Body, Text, number
from ..model import Embedded, Format, Image, Level, Variables
from ..paths import absolute_folders, main_source
from ..provenance import Stamp, Writer
from .cubin import asks_unoptimized
from .shortcuts import closing_brace
from .summarize import distinct
from .view import CompileUnit, DebugView, Function, Row, SourceFile

if TYPE_CHECKING:
    from .ptx_dwarf import PtxDwarf

_TARGET = re.compile(rb"\.target\s++(\w++(?:\s*+,\s*+\w++)*+)")
_LOC = re.compile(rb"\.loc\s++(\d\w{0,33}+)\s++(\d\w{0,33}+)[^\r\n;.]*+")
_WHOLE_LOC = re.compile(_LOC.pattern.replace(b"(", b"(?:"))
_LOC_WITH_LINE = re.compile(rb"\.loc\s++\d\w*+\s++(?:0[xXbB])?+0*+[1-9a-fA-F]")
_FILE = re.compile(rb'\.file\s++(\d\w{0,33}+)\s*+(" *+")(?:\s*+(" *+"))?')
_RELEASE = re.compile(rb"Cuda compilation tools, release [\d.]+, V([\d.]+)")
_STUB_BODY = "$impl"  # GCC's OpenMP entry only sets up a stack and calls this


def view(data: memoryview, context: Context) -> DebugView:
    return _PtxView(without_padding(data), context)


class _PtxView(DebugView):
    def __init__(self, raw: memoryview, context: Context) -> None:
        self._raw, self._context = raw, context
        self._text = text = Text(raw)
        if (nul := text.code.find(b"\0")) >= 0:
            raise ReadError("expected text, found a NUL byte", nul, "PTX")
        text.check_complete(not (context.detail.may_shortcut and closing_brace.ends_whole(text.code, context.label)))
        self._arch, self._is_debug = _target(text)
        self._files = _files(text)
        self._has_locs = text.has(_LOC, b".loc")
        if self._has_locs and not self._files:
            raise ReadError("expected a .file for the .loc directives", len(raw), "PTX")
        blocks = text.bodies(with_sections=self._has_locs or self._is_debug)
        self._bodies = [body for body in blocks if body.directive != b".section"]
        self._sections = [body for body in blocks if body.directive == b".section"]

    def facts(self) -> Image:
        text, unit = self._text, self._unit
        return Image(
            Format.PTX,
            arch=self._arch,
            size=len(self._raw),
            debug_bytes=_debug_bytes(text, self._sections) if self._has_locs or self._sections else 0,
            optimized=not (self._is_debug or asks_unoptimized(self._context.label.recorded)),
            producers=distinct([unit.producer]),
            stamps=_stamps(bytes(self._raw[:512]).removeprefix(BOM)),
            recorded=(unit.recorded,) if unit.recorded else (),
            absolute_paths=absolute_folders(self._files.values(), distinct([unit.folder])),
            embedded_text=(Embedded.SOURCE_TEXT,) if text.quotes_source else (),
        )

    def functions(self) -> list[Function]:
        lined = {body.name for body in self._bodies if self._has_locs and _has_lines(self._text.code, body)}
        level, source = self._unit.level, self._unit.source or main_source(self._files.values())
        return [
            Function(name, directive == b".entry", level, source)
            if name in lined or name + _STUB_BODY in lined
            else Function(name, directive == b".entry", Level.NONE)
            for directive, name, _, _ in self._bodies
        ]

    def units(self) -> list[CompileUnit]:
        return self._dwarf.units() if self._dwarf else []

    def files(self) -> list[SourceFile]:
        return list(map(SourceFile, distinct(self._files.values())))

    def rows(self, function: Function) -> list[Row]:
        return sorted(_rows(self._text.code, self._by_name[function.name], self._files))

    def line_coverage(self, function: Function) -> float:
        return _coverage(self._text.code, self._by_name[function.name])

    def variables(self, function: Function) -> Variables | None:
        return self._dwarf.variables.get(function.name) if self._dwarf else None

    @cached_property
    def _by_name(self) -> dict[str, Body]:
        return {body.name: body for body in self._bodies}

    @cached_property
    def _dwarf(self) -> "PtxDwarf | None":
        # Without `debug` in the target, ptxas drops it.
        if not self._is_debug or not any(section.name == ".debug_info" for section in self._sections):
            return None
        from .ptx_dwarf import PtxDwarf

        return PtxDwarf(self._text, self._sections, self._bodies, self._context)

    @cached_property
    def _unit(self) -> CompileUnit:
        """The fullest, as all share the one line table that ptxas makes."""
        return max(self.units(), key=lambda unit: unit.level, default=CompileUnit(Level.LINE_DIRECTIVES))


def _target(text: Text) -> tuple[str, bool]:
    """The processor, and whether the target says `debug`."""
    target = _TARGET.search(text.code)
    words = text_of(target[1]).replace(",", " ").split() if target else []
    arch = next((word for word in words if re.fullmatch(r"(?:sm|compute)_\d+[a-z]?", word)), None)
    if arch is None:
        raise ReadError("expected a .target with an sm_ number", 0, "PTX")
    return arch.replace("compute_", "sm_"), "debug" in words


def without_padding(data: memoryview) -> memoryview:
    """The text without the NUL bytes that end it in a fatbin."""
    size = len(data)
    while size and (tail := bytes(data[max(0, size - 4096) : size])).endswith(b"\0"):
        size -= len(tail) - len(tail.rstrip(b"\0"))
    return data[:size]


def _files(text: Text) -> dict[int, str]:
    files = {}
    for found in _FILE.finditer(text.code) if text.strings else ():
        parts = (text.strings.get(found.start(group), b"") for group in (2, 3) if found[group])
        files[number(found[1])] = text_of(_unescape(b"/".join(parts)))
    return files


def _unescape(string: bytes) -> bytes:
    return re.sub(rb'\\([0-3][0-7]{2}|["\\])', lambda m: bytes([int(m[1], 8)]) if m[1].isdigit() else m[1], string)


def _has_lines(code: bytearray, body: Body) -> bool:
    found = _LOC_WITH_LINE.search(code, body.start, body.end)
    # The search runs on to the next definition, so the directive may lie after the closing brace.
    before = code[body.start : found.start()] if found else b""
    return before.count(b"{") > before.count(b"}")


def _rows(code: bytearray, body: Body, files: dict[int, str]) -> Iterator[Row]:
    for file, line in set(_LOC.findall(code, body.start, code.rfind(b"}", body.start, body.end))):
        if number(line) and number(file) in files:
            yield Row(0, files[number(file)], number(line))


def _coverage(code: bytearray, body: Body) -> float:
    """The share of instructions that follow a `.loc` with a line."""
    parts = _LOC.split(code[body.start : code.rfind(b"}", body.start, body.end)])
    counts = [
        part.count(b";") - len(re.findall(rb"(?:^|[\s{;])\.\w[^;]*+;", part[: part.rfind(b";") + 1]))
        for part in parts[::3]
    ]
    covered = sum(count for count, line in zip(counts[1:], parts[2::3], strict=True) if number(line))
    return covered / max(1, sum(counts))


def _debug_bytes(text: Text, sections: list[Body]) -> int:
    directives = sum(map(len, _WHOLE_LOC.findall(text.code)))
    blocks = (text.code.find(b"}", body.start, body.end) - body.start for body in sections if "debug" in body.name)
    return directives + sum(max(0, size) for size in blocks)


def _stamps(banner: bytes) -> tuple[Stamp, ...]:
    if banner.startswith(GCC_BANNER):
        return (Stamp(Writer.GCC),)
    if release := _RELEASE.search(banner):
        return (Stamp(Writer.NVCC, text_of(release[1])),)
    return (Stamp(Writer.LLVM_NVPTX),) if b"Generated by LLVM NVPTX Back-End" in banner else ()
