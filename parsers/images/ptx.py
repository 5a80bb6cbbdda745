"""PTX: `.loc` gives a function lines, and the DWARF in `.section` blocks says whether there is more."""

import re
from collections.abc import Iterator

from ..binary.cursor import text_of
from ..context import Context
from ..errors import ReadError
from ..formats.ptx.text import BOM, GCC_BANNER, Body, Text, number
from ..model import Embedded, Format, FunctionDetail, Image, Level
from ..paths import absolute_folders, main_source
from ..provenance import Stamp, Writer
from .cubin import asks_unoptimized
from .shortcuts import closing_brace
from .summarize import Function, distinct, summarize, with_lines

_TARGET = re.compile(rb"\.target\s++(\w++(?:\s*+,\s*+\w++)*+)")
_LOC = re.compile(rb"\.loc\s++(\d\w{0,33}+)\s++(\d\w{0,33}+)[^\r\n;.]*+")
_WHOLE_LOC = re.compile(_LOC.pattern.replace(b"(", b"(?:"))
_LOC_WITH_LINE = re.compile(rb"\.loc\s++\d\w*+\s++(?:0[xXbB])?+0*+[1-9a-fA-F]")
_FILE = re.compile(rb'\.file\s++(\d\w{0,33}+)\s*+(" *+")(?:\s*+(" *+"))?')
_RELEASE = re.compile(rb"Cuda compilation tools, release [\d.]+, V([\d.]+)")
_STUB_BODY = "$impl"  # GCC's OpenMP entry only sets up a stack and calls this


def read(data: memoryview, context: Context) -> Image:
    raw = without_padding(data)
    text = Text(raw)
    if (nul := text.code.find(b"\0")) >= 0:
        raise ReadError("expected text, found a NUL byte", nul, "PTX")
    text.check_complete(not (context.detail.may_shortcut and closing_brace.ends_whole(text.code, context.label)))
    target = _TARGET.search(text.code)
    words = text_of(target[1]).replace(",", " ").split() if target else []
    arch = next((word for word in words if re.fullmatch(r"(?:sm|compute)_\d+[a-z]?", word)), None)
    if arch is None:
        raise ReadError("expected a .target with an sm_ number", 0, "PTX")
    is_debug = "debug" in words
    files = _files(text)
    has_locs = text.has(_LOC, b".loc")
    if has_locs and not files:
        raise ReadError("expected a .file for the .loc directives", len(raw), "PTX")
    blocks = text.bodies(with_sections=has_locs or is_debug)
    bodies = [body for body in blocks if body.directive != b".section"]
    sections = [body for body in blocks if body.directive == b".section"]

    dwarf = None
    if is_debug and any(section.name == ".debug_info" for section in sections):  # without `debug` ptxas drops it
        from .ptx_dwarf import read_sections

        dwarf = read_sections(text, sections, bodies, context)
    level = dwarf.level if dwarf else Level.LINE_DIRECTIVES
    source = (dwarf and dwarf.source) or main_source(files.values())
    lined = {body.name for body in bodies if has_locs and _has_lines(text.code, body)}
    functions = (
        Function(
            name, directive == b".entry", *((level, source) if {name, name + _STUB_BODY} & lined else (Level.NONE,))
        )
        for directive, name, _, _ in bodies
    )
    image = summarize(Format.PTX, functions)._replace(
        arch=arch.replace("compute_", "sm_"),
        size=len(raw),
        debug_bytes=_debug_bytes(text, sections) if has_locs or sections else 0,
        optimized=not (is_debug or asks_unoptimized(context.label.recorded)),
        producers=distinct([dwarf and dwarf.producer]),
        stamps=_stamps(bytes(raw[:512]).removeprefix(BOM)),
        recorded=(dwarf.recorded,) if dwarf and dwarf.recorded else (),
        absolute_paths=absolute_folders(files.values(), distinct([dwarf and dwarf.folder])),
        embedded_text=(Embedded.SOURCE_TEXT,) if text.quotes_source else (),
    )
    if context.detail.deep:
        variables = dwarf.variables if dwarf else {}
        details = {body.name: FunctionDetail(_coverage(text.code, body), variables.get(body.name)) for body in bodies}
        image = image._replace(details=details)
    if context.detail.every_line:
        lines = {body.name: set(_lines(text.code, body, files)) for body in bodies if body.name in lined}
        image = with_lines(image, lines, context.detail)
    return image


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


def _lines(code: bytearray, body: Body, files: dict[int, str]) -> Iterator[tuple[str, int]]:
    for file, line in set(_LOC.findall(code, body.start, code.rfind(b"}", body.start, body.end))):
        if number(line) and number(file) in files:
            yield files[number(file)], number(line)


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
