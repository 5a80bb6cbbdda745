"""What an LLVM module says about its debug info, in the terms that its bitcode and its text share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

from ..binary.cursor import Bytes

Reference = int | bytes  # to a node, in a form that only its module understands; false for none


class EmissionKind(IntEnum):
    NoDebug = 0
    FullDebug = 1
    LineTablesOnly = 2
    DebugDirectivesOnly = 3


class File(NamedTuple):
    name: str
    directory: str
    checksum_kind: str  # MD5, SHA1, SHA256, or empty
    checksum: str
    source: str


class CompileUnit(NamedTuple):
    file: Reference
    producer: str
    is_optimized: bool
    flags: str
    emission_kind: EmissionKind
    data_lists: tuple[Reference, ...]  # its enumerations, retained types and global variables


class Subprogram(NamedTuple):
    name: str
    linkage_name: str
    file: Reference
    line: int
    unit: Reference
    retained_nodes: Reference


class LexicalBlock(NamedTuple):
    scope: Reference
    file: Reference


class Location(NamedTuple):
    line: int
    column: int
    scope: Reference
    inlined_at: Reference


class LocalVariable(NamedTuple):
    name: str
    scope: Reference
    argument: int  # from 1; 0 for a local


class Tuple(NamedTuple):
    items: Sequence[Reference]


class Symbol(NamedTuple):
    """A function that the module defines, as an operand of a node."""

    name: str


# A string is itself. None is no node, or one of a kind that says nothing about levels, lines and variables.
Node = File | CompileUnit | Subprogram | LexicalBlock | Location | LocalVariable | Tuple | Symbol | str | None


class Function(NamedTuple):
    name: str
    is_kernel: bool  # by its calling convention
    target_cpu: str | None
    optnone: bool


def symbol_name(name: str) -> str:
    """A first byte of 1 tells the code generator to add no prefix, and is no part of the name."""
    return name.removeprefix("\1")


class Binding(NamedTuple):
    """A debug record, or a call of the intrinsic that older releases have in its place."""

    variable: Reference
    location: Location | None
    has_value: bool  # not undef, poison or empty


class Nodes(Protocol):
    def node(self, reference: Reference) -> Node: ...


class Body(Nodes, Protocol):
    """A function's definition. Its nodes are the module's and its own."""

    @property
    def subprogram(self) -> Reference: ...

    def locations(self) -> Iterator[Location | None]:
        """Of each instruction, leaving out the debug intrinsics."""

    def bindings(self) -> Iterator[Binding]: ...


class Module(Nodes, Protocol):
    triple: str
    writer: str | None

    @property
    def functions(self) -> Sequence[Function]:
        """Those that it defines."""

    @property
    def named(self) -> Mapping[str, Sequence[Reference]]: ...

    @property
    def metadata_bytes(self) -> int: ...

    @property
    def data(self) -> Bytes: ...

    def body(self, index: int) -> Body: ...

    def strings(self) -> Iterable[str]:
        """Yield the constant strings of its variables, without their final zeros."""
