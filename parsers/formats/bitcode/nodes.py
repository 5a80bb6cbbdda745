"""Interprets the operands of metadata records, in each layout that LLVM has had since 3.7."""

from collections.abc import Mapping
from functools import cached_property

from ...binary.cursor import text_of
from ...errors import Unsupported
from .. import llvm_ir as ir
from .metadata import Metadata
from .stream import Record, operand

VALUE, ARG_LIST = 2, 46
_NODE, _DISTINCT_NODE, _LOCATION, _OLD_NODE, _FILE = 3, 5, 7, 8, 16
_COMPILE_UNIT, _SUBPROGRAM, _LEXICAL_BLOCK, _LEXICAL_BLOCK_FILE, _LOCAL_VAR = 20, 21, 22, 23, 28
_CHECKSUM_KINDS = {1: "MD5", 2: "SHA1", 3: "SHA256"}
# The first operand of a record tells its layout.
_HAS_UNIT, _HAS_SP_FLAGS, _HAS_ALIGNMENT = 2, 4, 2
_OLD_SUBPROGRAMS, _OLD_FUNCTION, _OPERANDS_WITH_OLD_FUNCTION = 11, 15, 19


class BitcodeNodes:
    """Metadata nodes that are decoded on first use."""

    def __init__(self, metadata: Metadata, functions: Mapping[int, str]) -> None:
        """Take the records, and in `functions` the names of the defined functions by value id."""
        self.metadata = metadata
        self._functions = functions
        self._decoded: dict[ir.NodeReference, ir.Node] = {}

    def node(self, reference: ir.NodeReference) -> ir.Node:
        """Return the node that `reference` refers to."""
        if reference not in self._decoded:
            assert isinstance(reference, int)
            item = self.metadata.item(reference)
            if isinstance(item, Record):
                self._decoded[reference] = self._node(item, reference)
            else:
                self._decoded[reference] = None if item is None else text_of(item)
        return self._decoded[reference]

    @cached_property
    def old_subprograms(self) -> dict[str, int]:
        """The subprogram of each function name. In LLVM 3.7 a subprogram refers to its function, not the reverse."""
        found = {}
        for reference in self._old_units:
            record = self.metadata.record(reference)
            if len(record.operands) == _OPERANDS_WITH_OLD_FUNCTION:
                function = self.node(operand(record, _OLD_FUNCTION))
                if isinstance(function, ir.FunctionOperand):
                    found[function.name] = reference
        return found

    @cached_property
    def _old_units(self) -> dict[int, int]:
        """The compile unit of each subprogram.

        Before LLVM 3.9 a unit lists its subprograms, and they do not refer to it.
        """
        record = self.metadata.record
        units = self.metadata.named().get("llvm.dbg.cu", ())
        lists = {operand(record(unit), _OLD_SUBPROGRAMS): unit for unit in units}
        return {subprogram: unit for listed, unit in lists.items() for subprogram in record(listed).operands}

    def _node(self, record: Record, reference: int) -> ir.Node:
        def at(index: int) -> int:
            return operand(record, index)

        def text(index: int) -> str:
            return self.metadata.string(at(index))

        code = record.code
        if code == _LOCATION:
            return ir.DILocation(at(1), at(2), at(3) + 1, at(4))
        if code in (_LEXICAL_BLOCK, _LEXICAL_BLOCK_FILE):
            return ir.DILexicalBlock(at(1), at(2))
        if code == _LOCAL_VAR:
            has_tag = not at(0) & _HAS_ALIGNMENT and len(record.operands) > 8
            return ir.DILocalVariable(text(2 + has_tag), at(1 + has_tag), at(6 + has_tag))
        if code == _SUBPROGRAM:
            if at(0) & _HAS_SP_FLAGS:  # This is the layout from LLVM 8 on.
                unit, retained = at(12), at(15)
            elif at(0) & _HAS_UNIT:
                unit, retained = at(15), at(18)
            else:
                unit, retained = self._old_units.get(reference, 0), at(len(record.operands) - 1)
            return ir.DISubprogram(
                name=text(2), linkage_name=text(3), file=at(4), line=at(5), unit=unit, retained_nodes=retained
            )
        if code in (_NODE, _DISTINCT_NODE):
            return ir.MDTuple(record.operands)
        if code == _FILE:
            return ir.DIFile(
                name=text(1),
                directory=text(2),
                checksum_kind=_CHECKSUM_KINDS.get(at(3), ""),
                checksum=text(4),
                source=text(5),
            )
        if code == _COMPILE_UNIT:
            if at(8) >= len(ir.EmissionKind):
                raise Unsupported(f"the emission kind {at(8)} is not a known one")
            return ir.DICompileUnit(
                file=at(2),
                producer=text(3),
                is_optimized=bool(at(4)),
                flags=text(5),
                emission_kind=ir.EmissionKind(at(8)),
                data_lists=(at(9), at(10), at(12)),
            )
        if code == VALUE and at(1) in self._functions:
            return ir.FunctionOperand(self._functions[at(1)])
        if code == _OLD_NODE:
            raise Unsupported("the bitcode has metadata from before LLVM 3.6")
        return None
