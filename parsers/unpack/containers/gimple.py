"""Searches the initial values of variables in a GCC `-flto` object, in which each section is a compressed stream."""

import re
from collections.abc import Iterator

from ...binary.codecs import ZSTD_MAGIC, Codec, decompress_chunks
from ...binary.cursor import Cursor
from ...binary.literals import packed
from ...errors import Problem, ProblemKind
from ...formats import elf
from ...limits import MIB, Limits
from ..kinds import Kind
from ..payload import Payload, Placement, Span
from .headers import has_header
from .magics import ALL_MAGICS
from .scan import starts
from .streams import ZLIB_HEADERS

_NUMBER = rb"[\x80-\xff]{0,9}+[\0-\x7f]"
# An integer constant is its tags, its type, and one or two signed LEB128 numbers, of which the first is the value.
_CONSTANT = re.compile(rb"\x05\x01\x06%s(?:\x01(%s)|\x02(%s)%s)" % (_NUMBER, _NUMBER, _NUMBER, _NUMBER))
_HEADER_SIZE, _FEWEST_CONSTANTS = 12, 16
_FIRST_OWN_NODE = 128  # The nodes that every object shares, and that an array can refer to, have lower numbers.
_IN_AN_ARRAY = Problem(
    ProblemKind.OPAQUE,
    "an array of a -flto object holds device code, in GCC's private form",
    "audit the linked file, or compile with -ffat-lto-objects",
)


def is_slim(host: elf.Elf) -> bool:
    """Return whether the variables are only in the IR. A fat object has them in its data sections too."""
    return any(b"__gnu_lto_slim\0" in bytes(host.contents(s)) for s in host.sections if s.name == ".strtab")


def payloads(host: elf.Elf, parent: Payload) -> Iterator[Payload]:
    """Yield the LTO sections that may hold device code. Code in an array is reported as unreadable."""
    for section in host.sections:
        data = host.contents(section) if section.name.startswith(".gnu.lto_") else memoryview(b"")
        codec = Codec.ZSTD if data[:4] == ZSTD_MAGIC else Codec.ZLIB if bytes(data[:2]) in ZLIB_HEADERS else None
        if codec is None:
            continue
        content = memoryview(b"".join(decompress_chunks(codec, data, None, Limits())))
        span, placement = Span(section.offset, section.size, codec), Placement(section.offset)
        if any(has_header(memoryview(elements)) for elements in _arrays(content)):
            yield parent.child(section.name, span._replace(codec=None), placement=placement, problem=_IN_AN_ARRAY)
        elif len(content) >= MIB or next(starts(content, 0, ALL_MAGICS), None):
            # A string lies in the stream as it is. A large stream is handed on so that it counts against the limits.
            yield parent.child(section.name, span, Kind.STREAM_CONTENT, placement=placement)


def _arrays(content: memoryview) -> Iterator[bytes]:
    """Yield two readings of an array, of which one has its elements, and the other their indexes.

    GCC first writes each distinct constant as a node, and then the array as pairs of node numbers. A few small
    constants are shared nodes and come out as zeros, so this is enough to recognise an image but not to read it.
    """
    constants, offset = [], _HEADER_SIZE
    while constant := _CONSTANT.match(content, offset):
        constants.append(Cursor(constant[1] or constant[2], "GIMPLE constant").sleb())
        offset = constant.end()
    if len(constants) >= _FEWEST_CONSTANTS:
        nodes = [Cursor(number, "GIMPLE node").uleb() for number in re.findall(_NUMBER, content[offset:])]
        first = min((node for node in nodes if node >= _FIRST_OWN_NODE), default=0)
        values = dict(enumerate(constants, first))
        yield from (packed([values.get(node, 0) for node in nodes[parity::2]]) for parity in (0, 1))
