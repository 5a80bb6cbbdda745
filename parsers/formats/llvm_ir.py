"""What an LLVM module says about its debug info, in the terms that its bitcode and its text share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

from ..binary.cursor import Bytes

NodeReference = int | bytes  # to a node, in a form that only its module understands; false for none


class EmissionKind(IntEnum):
    NoDebug = 0
    FullDebug = 1
    LineTablesOnly = 2
    DebugDirectivesOnly = 3


class DIFile(NamedTuple):
    name: str
    directory: str
    checksum_kind: str  # MD5, SHA1, SHA256, or empty
    checksum: str
    source: str


class DICompileUnit(NamedTuple):
    file: NodeReference
    producer: str
    is_optimized: bool
    flags: str
    emission_kind: EmissionKind
    data_lists: tuple[NodeReference, ...]  # its enumerations, retained types and global variables


class DISubprogram(NamedTuple):
    name: str
    linkage_name: str
    file: NodeReference
    line: int
    unit: NodeReference
    retained_nodes: NodeReference


class DILexicalBlock(NamedTuple):
    scope: NodeReference
    file: NodeReference


class DILocation(NamedTuple):
    line: int
    column: int
    scope: NodeReference
    inlined_at: NodeReference


class DILocalVariable(NamedTuple):
    name: str
    scope: NodeReference
    argument: int  # from 1; 0 for a local


class MDTuple(NamedTuple):
    items: Sequence[NodeReference]


class FunctionOperand(NamedTuple):
    """A function that the module defines, as an operand of a node."""

    name: str


# A string is itself. None is no node, or one of a kind that says nothing about levels, lines and variables.
Node = (
    DIFile
    | DICompileUnit
    | DISubprogram
    | DILexicalBlock
    | DILocation
    | DILocalVariable
    | MDTuple
    | FunctionOperand
    | str
    | None
)


class IrFunction(NamedTuple):
    name: str
    is_kernel: bool  # by its calling convention
    target_cpu: str | None
    optnone: bool


def symbol_name(name: str) -> str:
    """A first byte of 1 tells the code generator to add no prefix, and is no part of the name."""
    return name.removeprefix("\1")


class DebugRecord(NamedTuple):
    """A debug record, or a call of the intrinsic that older releases have in its place."""

    variable: NodeReference
    location: DILocation | None
    has_value: bool  # not undef, poison or empty


class MetadataNodes(Protocol):
    def node(self, reference: NodeReference) -> Node: ...


class IrBody(MetadataNodes, Protocol):
    """A function's definition. Its nodes are the module's and its own."""

    @property
    def subprogram(self) -> NodeReference: ...

    def locations(self) -> Iterator[DILocation | None]:
        """Of each instruction, leaving out the debug intrinsics."""

    def bindings(self) -> Iterator[DebugRecord]: ...


class IrModule(MetadataNodes, Protocol):
    triple: str
    producer: str | None

    @property
    def functions(self) -> Sequence[IrFunction]:
        """Those that it defines."""

    @property
    def named(self) -> Mapping[str, Sequence[NodeReference]]: ...

    @property
    def metadata_bytes(self) -> int: ...

    @property
    def data(self) -> Bytes: ...

    def body(self, index: int) -> IrBody: ...

    def strings(self) -> Iterable[str]:
        """Yield the constant strings of its variables, without their final zeros."""
