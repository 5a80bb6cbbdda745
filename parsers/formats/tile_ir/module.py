"""Reads the functions of a Tile IR module and the debug attribute of each operation. Bodies are left undecoded."""

from collections.abc import Iterator
from typing import NamedTuple

from ...binary.cursor import Cursor, text_of
from ...errors import ReadError, Unsupported
from . import sections
from .sections import items, numbers, ranges

_IS_KERNEL, _HAS_HINTS = 2, 4
_WITH_ARGUMENT_ATTRIBUTES = (13, 5)  # From this version on, every kernel has hints even without the flag.
_INTEGER, _BOOL, _TYPE, _STRING, _ARRAY, _DICTIONARY, _OPTIMIZATION_HINTS = 1, 3, 4, 5, 6, 10, 11
_NUMBERS_AFTER_TAG = {_INTEGER: 2, _BOOL: 1, _TYPE: 1, _STRING: 1}
_DEEPEST_ATTRIBUTE = 16


# Debug attributes refer to each other by number, from 1, and 0 is none. A name is the number of a string, from 0.
class TileCompileUnit(NamedTuple):
    """The debug attribute of a compile unit."""

    file: int


class TileFile(NamedTuple):
    """The debug attribute of a source file."""

    name: int
    directory: int


class TileLexicalBlock(NamedTuple):
    """The debug attribute of a nested scope."""

    scope: int


class TileLocation(NamedTuple):
    """The debug attribute of a source position."""

    scope: int
    file_name: int
    line: int
    column: int


class TileSubprogram(NamedTuple):
    """The debug attribute of a function."""

    file: int
    line: int
    name: int
    linkage_name: int
    unit: int


class TileCallSite(NamedTuple):
    """The debug attribute that pairs a location in an inlined function with the location of its call."""

    callee: int
    caller: int


Attribute = TileCompileUnit | TileFile | TileLexicalBlock | TileLocation | TileSubprogram | TileCallSite
_BY_TAG: dict[int, type[Attribute]] = {
    1: TileCompileUnit,
    2: TileFile,
    3: TileLexicalBlock,
    4: TileLocation,
    5: TileSubprogram,
    6: TileCallSite,
}


class TileFunction(NamedTuple):
    """A function, with the numbers of its debug attributes."""

    name: str
    is_kernel: bool
    location: int
    operations: list[int]  # This holds the location of each operation.


class TileModule:
    """A Tile IR module whose strings, functions and debug attributes have been read."""

    def __init__(self, data: memoryview) -> None:
        self.version = sections.read_version(data)
        self._sections, self.size = sections.read_sections(data)
        self._strings = [text_of(item) for item in items(self._cursor(sections.STRINGS, "strings"))]
        has_producer = sections.PRODUCER in self._sections
        self.producer = self.string(self._cursor(sections.PRODUCER, "producer").uleb()) if has_producer else ""
        self.debug_bytes = len(self._sections.get(sections.DEBUG, b""))
        self._locations: list[list[int]] = []
        self.attributes: dict[int, Attribute] = {}
        if self.debug_bytes:
            self._read_debug(self._cursor(sections.DEBUG, "debug"))
        self.functions = list(self._functions(self._cursor(sections.FUNCTIONS, "functions")))

    def string(self, number: int) -> str:
        """Return the string with this number, or raise a `ReadError` if there is none."""
        if number >= len(self._strings):
            raise ReadError(
                f"expected a string's number below {len(self._strings):,}, found {number:,}", part="Tile IR"
            )
        return self._strings[number]

    def _cursor(self, section: int, name: str) -> Cursor:
        if section not in self._sections:
            raise ReadError(f"expected a section of {name}", self.size, "Tile IR")
        return Cursor(self._sections[section], f"Tile IR {name} section")

    def _read_debug(self, cursor: Cursor) -> None:
        starts, locations = numbers(cursor, 4), numbers(cursor, 8)
        self._locations = [locations[start:end] for start, end in ranges(cursor, starts, len(locations))]
        for number, item in enumerate(items(cursor), 1):
            fields = Cursor(item, f"Tile IR debug attribute {number}")
            if tag := fields.uleb():
                if tag not in _BY_TAG:
                    raise Unsupported(f"the Tile IR debug attribute {tag} is not a known one")
                kind = _BY_TAG[tag]
                self.attributes[number] = kind(*(fields.uleb() for _ in kind._fields))

    def _functions(self, cursor: Cursor) -> Iterator[TileFunction]:
        is_recent = self.version >= _WITH_ARGUMENT_ATTRIBUTES
        unused = dict(enumerate(self._locations, 1))
        for _ in range(cursor.uleb()):
            name, _signature, flags, debug = cursor.uleb(), cursor.uleb(), cursor.byte(), cursor.uleb()
            if flags & _IS_KERNEL and (is_recent or flags & _HAS_HINTS):
                _skip_attribute(cursor)
            if is_recent:
                _skip_attribute(cursor)
            cursor.skip(cursor.uleb())
            if debug and self.debug_bytes and debug not in unused:
                raise cursor.error(f"expected a list of locations that is the function's own, found number {debug:,}")
            own, *operations = unused.pop(debug, None) or [0]
            yield TileFunction(self.string(name), bool(flags & _IS_KERNEL), own, operations)
        if bytes(cursor.take(cursor.end - cursor.offset)).strip(sections.PADDING):
            raise cursor.error("expected the section to end with its last function")


def _skip_attribute(cursor: Cursor, depth: int = 0) -> None:
    """Step over one attribute. Hints have no length, so the next function is found only by decoding them."""
    tag = cursor.uleb()
    if depth > _DEEPEST_ATTRIBUTE:
        raise cursor.error(f"expected attributes that nest at most {_DEEPEST_ATTRIBUTE} deep")
    if tag in _NUMBERS_AFTER_TAG:
        for _ in range(_NUMBERS_AFTER_TAG[tag]):
            cursor.uleb()
    elif tag in (_ARRAY, _DICTIONARY, _OPTIMIZATION_HINTS):
        for _ in range(cursor.uleb()):
            if tag != _ARRAY:
                cursor.uleb()  # This skips the key.
            _skip_attribute(cursor, depth + 1)
    else:
        raise Unsupported(f"a Tile IR function has the attribute {tag}, which is not a known one")
