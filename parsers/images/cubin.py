"""Reads NVIDIA cubins, in both ELF ABIs."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, NamedTuple

from ..binary.cursor import StringTable
from ..binary.layout import U32, Layout
from ..context import ReadContext
from ..errors import Unsupported
from ..formats import elf
from ..model import EmbeddedText, Format, Image, Level
from ..provenance import KnownProducer, OptionsOrigin, RecordedOptions, Tool, ToolVersion, split_arguments
from ..unpack.payload import EntryLabel
from .elf_view import ElfView, defined_functions
from .summarize import distinct
from .view import CodeExtent, DebugView, DefinedFunction

if TYPE_CHECKING:
    from ..formats.dwarf.sections import ElfDwarfSections
    from .machine_code import CodeReference, MachineCode, Resources

STO_CUDA_ENTRY = 0x10
_SHT_MERC_RELA = 0x70000082  # This is the type of the `.nv.merc.rela.*` sections.
_NOP = bytes.fromhex("1879000000000000 0000000000c00f00")  # ptxas pads code with this from sm_70 on.
_LAST_OLD_ABI, _NEWEST_ABI = 7, 8
_FIRST_SM_WITH_SUFFIX = 90  # For earlier GPUs, old toolkits gave the flag's bit another meaning.
TOOLKIT_NOTE, _TOOLKIT_NOTE_TYPE = ".note.nv.tkinfo", 2000
_TOOLS = {KnownProducer.PTXAS: Tool.PTXAS, KnownProducer.NVLINK: Tool.NVLINK}
_NOTE_PRODUCERS = (*_TOOLS, KnownProducer.JIT_LINKER)
_LIBRARY_BUILD = "Build system must define"  # NVRTC and nvJitLink have this in place of a build number.
_UNOPTIMIZED = frozenset({"-g", "--device-debug", "-O0", "-O=0", "--opt-level=0"})
_UNOPTIMIZED_PAIRS = frozenset({("-O", "0"), ("--opt-level", "0")})
_EMBEDDED = {
    EmbeddedText.PTX_TEXT: ".nv_debug_ptx_txt",
    EmbeddedText.TILE_IR_TEXT: ".nv.tileir.debug_txt",
    EmbeddedText.REGISTER_MAPS: ".nv_debug_info_reg_",
}
_ASSEMBLER_HELPER = "$__internal_"  # ptxas puts such helpers, for example a division, after a kernel's own code.


def view(data: memoryview, context: ReadContext) -> DebugView:
    """Return a view of a cubin."""
    cubin = elf.Elf(data)
    check_abi(cubin.header)
    functions = defined_functions(cubin, lambda _, symbol: bool(symbol.other & STO_CUDA_ENTRY))
    return _CubinView(Format.CUBIN, cubin, functions, context)


class _CubinView(ElfView):
    """A cubin as it was built, in which each function starts at 0, or as the driver loaded it."""

    relocation_types = (*ElfView.relocation_types, _SHT_MERC_RELA)

    def has_addresses(self) -> bool:
        return self._has_loaded_code

    def extent(self, function: DefinedFunction) -> CodeExtent:
        symbol = self.symbol_of(function)
        section, offset = self.file.section_at(symbol.section), self.file.offset_in_section(symbol)
        size = symbol.size or section.size - offset
        return CodeExtent(symbol.section, section.address + offset, size, is_address=bool(section.address))

    def padding_start(self, function: DefinedFunction) -> int | None:
        symbol = self.symbol_of(function)
        code = self.file.contents(self.file.section_at(symbol.section))
        end = len(code)
        while end >= len(_NOP) and code[end - len(_NOP) : end] == _NOP:
            end -= len(_NOP)
        return end - self.file.offset_in_section(symbol) if end < len(code) else None

    def machine_code(self, function: DefinedFunction) -> "MachineCode":
        from .machine_code import of_cubin_section

        section = self.file.section_at(self.symbol_of(function).section)
        name = section.name.removeprefix(".text.")
        code = of_cubin_section(
            name=name,
            address=section.address,
            code=self.file.contents(section),
            relocations=(offset for offset, _, _, _ in self.relocations_of(section.number)),
            sm_number=_sm_number(self.file.header),
        )
        return code if section.address else code._replace(literals=bytes(self.file.named(f".nv.constant2.{name}")))

    def references(self, function: DefinedFunction) -> "list[CodeReference]":
        from .code_references import of_relocations

        return of_relocations(self.file, self.relocations_of(self.symbol_of(function).section))

    def resources(self) -> "dict[str, Resources]":
        from .resources import of_cubin

        return of_cubin(self.file, {name: symbol for name, kernel, symbol in self.code if kernel})

    def dwarf_sections(self) -> "ElfDwarfSections":
        if self.dwarf_file is not self.file or not (self._has_loaded_code or self._has_emptied_relocations()):
            return super().dwarf_sections()
        from .loaded_cubin import LoadedSections

        return LoadedSections(self.file, self.context.limits, self.code)

    def without_source(self) -> list[elf.ElfSymbol]:
        helpers = (symbol for name, _, symbol in self.code if name.startswith(_ASSEMBLER_HELPER))
        return list(filter(self.file.offset_in_section, helpers))

    @cached_property
    def _has_loaded_code(self) -> bool:
        return any(section.flags & elf.SHF_EXECINSTR for section in filter(attrgetter("address"), self.file.sections))

    def _has_emptied_relocations(self) -> bool:
        """Return whether the relocations of `.debug_frame` were emptied, which a cubin as built never has.

        This is the only sign of loading if no function has run.
        """
        tables = list(filter(None, map(self.file.section, (".rel.debug_frame", ".rela.debug_frame"))))
        return bool(self.code and tables) and not any(table.size for table in tables)

    def facts(self) -> Image:
        facts = super().facts()
        filled = [section.name for section in self.debug_sections if section.size]
        held = [kind for kind, prefix in _EMBEDDED.items() if any(name.startswith(prefix) for name in filled)]
        facts = facts._replace(embedded_text=(*facts.embedded_text, *held))
        facts = with_toolkit_facts(facts, self.file.header, bytes(self.file.named(TOOLKIT_NOTE)), self.context.label)
        # DIEs and register maps come only from `ptxas -g`, which is the only sign before ABI 8.
        is_described = bool(filled) and any(function.level >= Level.LINE_TABLES for function in self.functions())
        return facts._replace(optimized=False) if is_described or EmbeddedText.REGISTER_MAPS in held else facts


def check_abi(header: elf.ElfHeader) -> None:
    """Raise `Unsupported` if the cubin's ABI version is too new."""
    if header.abi_version > _NEWEST_ABI:
        raise Unsupported(
            f"cubin ABI version {header.abi_version} is newer than {_NEWEST_ABI}, the last that can be read"
        )


def with_toolkit_facts(image: Image, header: elf.ElfHeader, notes: bytes, label: EntryLabel) -> Image:
    """Add the architecture, tool versions and options from the ELF header and the toolkit note."""
    tool_versions, others, recorded = _toolkit_note(notes)
    if header.abi_version <= _LAST_OLD_ABI and header.version > 10:
        tool_versions += (ToolVersion(KnownProducer.CUDA_TOOLKIT, f"{header.version // 10}.{header.version % 10}"),)
    return image._replace(
        arch=_arch(header, recorded, label),
        optimized=not asks_unoptimized((*recorded, *label.recorded)),
        producers=distinct([*image.producers, *others]),
        tool_versions=tool_versions,
        recorded=(*image.recorded, *recorded),
    )


def ptxas_runs(recorded: tuple[RecordedOptions, ...]) -> list[RecordedOptions]:
    """Return the ptxas options in the toolkit note: one set if compiled, and one per input if linked."""
    return [item for item in recorded if item.tool is Tool.PTXAS and item.origin is OptionsOrigin.TOOLKIT_NOTE]


def asks_unoptimized(recorded: tuple[RecordedOptions, ...]) -> bool:
    """Return whether any recorded run of ptxas turned optimisation off."""
    runs = [item.arguments for item in recorded if item.tool is Tool.PTXAS]
    return any(_UNOPTIMIZED.intersection(run) or _UNOPTIMIZED_PAIRS.intersection(pairwise(run)) for run in runs)


class _NoteHeader(NamedTuple):
    """The start of a toolkit note. Each field is an offset into the strings that follow it."""

    program: Annotated[int, "8x I"]
    banner: U32
    build: U32
    arguments: U32


_NOTE_HEADER = Layout(_NoteHeader, "<")


class _ToolRun(NamedTuple):
    program: str
    release: str
    tool_version: ToolVersion | None  # This is None for an unknown program.
    arguments: tuple[str, ...]


@lru_cache(maxsize=64)  # A library's thousands of cubins share a few notes. This saves 6% on PyTorch.
def _toolkit_note(notes: bytes) -> tuple[tuple[ToolVersion, ...], tuple[str, ...], tuple[RecordedOptions, ...]]:
    """Return the versions of the known programs in the note, the names of the others, and the recorded options."""
    steps = list(_toolkit_steps(memoryview(notes)))
    runs = ((_TOOLS.get(step.tool_version.producer), step.arguments) for step in steps if step.tool_version)
    return (
        tuple(dict.fromkeys(step.tool_version for step in steps if step.tool_version)),
        tuple(f"{step.program} {step.release}" for step in steps if not step.tool_version),
        tuple(
            dict.fromkeys(
                RecordedOptions(tool, OptionsOrigin.TOOLKIT_NOTE, arguments) for tool, arguments in runs if tool
            )
        ),
    )


def _toolkit_steps(notes: memoryview) -> Iterator[_ToolRun]:
    """Yield the run of ptxas or, after a link, the runs of the linker and of ptxas for each input."""
    for note in elf.read_notes(notes):
        if note.type == _TOOLKIT_NOTE_TYPE:
            strings = StringTable(note.data[_NOTE_HEADER.size :], TOOLKIT_NOTE)
            program, banner, build, arguments = (strings[at] for at in _NOTE_HEADER.read(note.data, 0, TOOLKIT_NOTE))
            release = banner.rpartition(", V")[2]
            yield _ToolRun(program, release, _tool_version(program, release, build), split_arguments(arguments))


def _tool_version(program: str, release: str, build: str) -> ToolVersion | None:
    """Identify a known program by the start of its file name, which those who ship a copy may lengthen."""
    for producer in _NOTE_PRODUCERS:
        if program.startswith(producer):
            return ToolVersion(producer, release, program.removeprefix(producer), build.startswith(_LIBRARY_BUILD))
    return None


def _sm_number(header: elf.ElfHeader) -> int:
    return (header.flags if header.abi_version <= _LAST_OLD_ABI else header.flags >> 8) & 0xFF


def _arch(header: elf.ElfHeader, recorded: tuple[RecordedOptions, ...], label: EntryLabel) -> str:
    is_old = header.abi_version <= _LAST_OLD_ABI
    number = _sm_number(header)
    arch = f"sm_{number}"
    if number < _FIRST_SM_WITH_SUFFIX:
        return arch
    # The suffix `f` is only in the fatbin entry and the toolkit note, and so is `a` from CUDA 13 on.
    named = [label.arch, *(word.rpartition("=")[2] for item in recorded[:1] for word in item.arguments)]
    suffixed = next((name for name in named if name in (arch + "a", arch + "f")), None)
    return suffixed or arch + ("a" if header.flags & (0x800 if is_old else 0x8) else "")
