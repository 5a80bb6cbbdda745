"""Reads AMD code objects, linked or relocatable."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from ..binary.cursor import window
from ..context import ReadContext
from ..errors import ReadError
from ..formats import elf
from ..model import Format, Image
from .elf_view import ElfView, defined_functions, symbol_table
from .view import DebugView, DefinedFunction, FactsOnlyView

if TYPE_CHECKING:
    from .code_references import AmdTargets
    from .machine_code import CodeReference, MachineCode, Resources

# EF_AMDGPU_MACH from 0x20 on (llvm/BinaryFormat/ELF.h, LLVM 22); "-" is unassigned.
_PROCESSORS = (
    "600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906 "
    "908 909 90c 1010 1011 1012 1030 1031 1032 1033 602 705 805 1035 1034 90a "
    "940 1100 1013 1150 1103 1036 1101 1102 1200 1250 1151 941 942 - 1201 950 "
    "- 9-generic 10-1-generic 10-3-generic 11-generic 1152 - - 1153 12-generic 1251 - - - - 9-4-generic"
)
_BY_MACH = {mach: f"gfx{name}" for mach, name in enumerate(_PROCESSORS.split(), 0x20) if name != "-"}
_FEATURE_STATES = {2: "-", 3: "+"}
_V4_ABI = 2
NT_AMDGPU_METADATA = 32
STT_AMDGPU_HSA_KERNEL = 10  # Version 2 of the code object marks kernels by this symbol type.


def view(data: memoryview, context: ReadContext) -> DebugView:
    """Return a view of a code object, or of a file that holds only its split DWARF."""
    code_object = elf.Elf(data)
    if code_object.section(".debug_info.dwo") and not any(s.flags & elf.SHF_EXECINSTR for s in code_object.sections):
        return _split_dwarf(code_object, context)
    table = symbol_table(code_object)
    descriptors = {name for name in table.names_of(table.of_types(elf.STT_OBJECT)) if name.endswith(".kd")}
    functions = defined_functions(
        code_object,
        lambda name, symbol: name + ".kd" in descriptors or symbol.type == STT_AMDGPU_HSA_KERNEL,
        (elf.STT_FUNC, STT_AMDGPU_HSA_KERNEL),
    )
    return _CodeObjectView(Format.AMDGCN, code_object, functions, context)


def _split_dwarf(file: elf.Elf, context: ReadContext) -> DebugView:
    from .dwarf.split_units import level_of_split_file

    facts = Image(
        Format.AMDGCN,
        size=len(file.data),
        debug_bytes=file.extent(),
        unused_level=level_of_split_file(file, context.limits),
        is_split_dwarf=True,
        remarks=("split DWARF without code, which gives its level to the image that names it",),
    )
    return FactsOnlyView(facts)


class _CodeObjectView(ElfView):
    def machine_code(self, function: DefinedFunction) -> "MachineCode":
        from .machine_code import of_amd_function

        return of_amd_function(function.name, self.extent(function).start, self._bytes_of(function), self._processor)

    def references(self, function: DefinedFunction) -> "list[CodeReference]":
        from .machine_code import pc_relative_sequences

        code = self.extent(function)
        return [
            self._targets.reference(
                code, sequence, self._relocations.get((code.section, code.start + sequence.literals[0].start))
            )
            for sequence in pc_relative_sequences(self._bytes_of(function), self._processor)
        ]

    def resources(self) -> "dict[str, Resources]":
        from .resources import of_code_object

        return of_code_object(_metadata_notes(self.file))

    @cached_property
    def _targets(self) -> "AmdTargets":
        from .code_references import AmdTargets

        return AmdTargets(self.file)

    @cached_property
    def _relocations(self) -> dict[tuple[int, int], elf.Relocation]:
        """The relocations of the code that the link has yet to apply, by section and offset."""
        sections = set() if self.file.is_linked else {code.symbol.section for code in self.code}
        return {(section, entry[0]): entry for section in sections for entry in self.relocations_of(section)}

    def _bytes_of(self, function: DefinedFunction) -> memoryview:
        extent = self.extent(function)
        section = self.file.section_at(extent.section)
        offset = extent.start - (section.address if extent.is_address else 0)
        return window(self.file.contents(section), offset, extent.size, "a function's code")

    @property
    def _processor(self) -> str:
        return _BY_MACH.get(self.file.header.flags & 0xFF, "")

    def facts(self) -> Image:
        header, label = self.file.header, self.context.label
        target_id = _target_from_flags(header) or _target_from_note(self.file) or label.target_id
        remarks = []
        if target_id is None:  # The GPU is newer than the table.
            mach = header.flags & 0xFF
            target_id = f"amdgcn-{mach:#x}"
            remarks.append(f"the processor number {mach:#x} is not a known one")
        arch = target_id.partition(":")[0]
        if label.arch not in (None, arch):
            remarks.append(f"the container says {label.arch}, and the code object says {arch}")
        facts = super().facts()
        return facts._replace(arch=arch, target_id=target_id, remarks=(*facts.remarks, *remarks))


def _target_from_flags(header: elf.ElfHeader) -> str | None:
    processor = _BY_MACH.get(header.flags & 0xFF)
    if processor is None or header.abi_version < _V4_ABI:
        return processor
    states = {"sramecc": header.flags >> 10 & 3, "xnack": header.flags >> 8 & 3}
    return processor + "".join(f":{name}{_FEATURE_STATES[s]}" for name, s in states.items() if s in _FEATURE_STATES)


def _metadata_notes(code_object: elf.Elf) -> Iterator[memoryview]:
    notes = code_object.notes(".note")
    return (note.data for note in notes if note.owner == "AMDGPU" and note.type == NT_AMDGPU_METADATA)


def _target_from_note(code_object: elf.Elf) -> str | None:
    import msgpack

    try:
        for metadata in map(msgpack.unpackb, _metadata_notes(code_object)):
            target = metadata.get("amdhsa.target") if isinstance(metadata, dict) else None
            if isinstance(target, str) and "gfx" in target:
                return target[target.index("gfx") :]
    except (ReadError, ValueError):
        pass  # Only the target's name is lost.
    return None
