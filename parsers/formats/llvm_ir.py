"""Describes an LLVM module's debug info in terms that its bitcode and its text share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple, Protocol

from ..binary.cursor import Bytes

NodeReference = int | bytes  # Only its own module can resolve a reference. A false value refers to no node.


class EmissionKind(IntEnum):
    """The amount of debug info that a compile unit asks for, with LLVM's names and numbers."""

    NoDebug = 0
    FullDebug = 1
    LineTablesOnly = 2
    DebugDirectivesOnly = 3


class DIFile(NamedTuple):
    """A source file, with its checksum and embedded text if it has them."""

    name: str
    directory: str
    checksum_kind: str  # This is MD5, SHA1, SHA256 or empty.
    checksum: str
    source: str


class DICompileUnit(NamedTuple):
    """The debug metadata of a compile unit."""

    file: NodeReference
    producer: str
    is_optimized: bool
    flags: str
    emission_kind: EmissionKind
    data_lists: tuple[NodeReference, ...]  # These list its enumerations, retained types and global variables.


class DISubprogram(NamedTuple):
    """The debug metadata of a function."""

    name: str
    linkage_name: str
    file: NodeReference
    line: int
    unit: NodeReference
    retained_nodes: NodeReference


class DILexicalBlock(NamedTuple):
    """A nested scope. This also stands for a DILexicalBlockFile."""

    scope: NodeReference
    file: NodeReference


class DILocation(NamedTuple):
    """A source position, with the call into which it was inlined, if any."""

    line: int
    column: int
    scope: NodeReference
    inlined_at: NodeReference


class DILocalVariable(NamedTuple):
    """A parameter or a local variable."""

    name: str
    scope: NodeReference
    argument: int  # Parameters count from 1, and a local variable has 0.


class MDTuple(NamedTuple):
    """A list of metadata nodes."""

    items: Sequence[NodeReference]


class FunctionOperand(NamedTuple):
    """A function that the module defines, as an operand of a node."""

    name: str


# A metadata string is a `str`. None is a missing node, or one that says nothing about levels, lines and variables.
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
    """A function that the module defines."""

    name: str
    is_kernel: bool  # This is judged by the calling convention alone.
    target_cpu: str | None
    optnone: bool


def symbol_name(name: str) -> str:
    """Return the name without a leading byte 1, which only tells the code generator to add no prefix."""
    return name.removeprefix("\1")


class DebugRecord(NamedTuple):
    """A debug record, or a call of the intrinsic that older releases have in its place."""

    variable: NodeReference
    location: DILocation | None
    has_value: bool  # This is false if the value is undef, poison or empty.


class MetadataNodes(Protocol):
    """Anything that can resolve references to metadata nodes."""

    def node(self, reference: NodeReference) -> Node:
        """Return the node that `reference` refers to."""


class IrBody(MetadataNodes, Protocol):
    """A function's definition. Its nodes are the module's and its own."""

    @property
    def subprogram(self) -> NodeReference:
        """The reference to the function's DISubprogram, which is false if it has none."""

    def locations(self) -> Iterator[DILocation | None]:
        """Yield the location of each instruction, or None if it has none, leaving out the debug intrinsics."""

    def bindings(self) -> Iterator[DebugRecord]:
        """Yield the debug records that bind variables to values."""


class IrModule(MetadataNodes, Protocol):
    """An LLVM module, read from bitcode or from text."""

    triple: str
    producer: str | None

    @property
    def functions(self) -> Sequence[IrFunction]:
        """The functions that the module defines."""

    @property
    def named(self) -> Mapping[str, Sequence[NodeReference]]:
        """The operands of each named metadata node, such as `llvm.dbg.cu`."""

    @property
    def metadata_bytes(self) -> int:
        """The number of bytes that the metadata takes."""

    @property
    def data(self) -> Bytes:
        """The bytes that the module was read from."""

    def body(self, index: int) -> IrBody:
        """Return the body of the function at this index of `functions`."""

    def strings(self) -> Iterable[str]:
        """Yield the constant strings of its variables, without their final zeros."""
