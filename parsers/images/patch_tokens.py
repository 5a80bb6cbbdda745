"""Reads Intel's format before zebin, which is a list of kernels and a list with one DWARF file for each."""

from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, NamedTuple

from ..binary.cursor import Cursor, text_of
from ..binary.layout import U32, Layout
from ..context import ReadContext
from ..formats import elf
from ..formats.dwarf.lines import read_programs
from ..formats.dwarf.sections import ElfDwarfSections
from ..model import Format, Image, Level, ParameterCounts, VariableCounts, highest
from ..paths import absolute_folders, main_source
from ..unpack.containers.intel_elf import PATCH_TOKEN_BINARY
from .dwarf.compile_units import UnitInfo, describe_units
from .dwarf.image_dwarf import compile_unit, view_rows
from .dwarf.inlining import Inlining
from .dwarf.line_attribution import FunctionRows, covered_bytes
from .dwarf.variables import FunctionStatistics, count_variables
from .summarize import distinct
from .view import CodeExtent, CompileUnit, DebugView, DefinedFunction, InlineRange, LineTableRow, SourceFile

_DEBUG = "Intel(R) OpenCL Device Debug"
_MAGIC = b"CTNI"
_CORE_FAMILIES = {11: "gen8", 12: "gen9", 15: "gen11", 16: "gen11lp", 17: "gen12", 18: "gen12lp"}
_NOT_A_KERNEL = "Intel_Symbol_Table_Void_Program"


class _ProgramBinaryHeader(NamedTuple):
    """Intel's SProgramBinaryHeader, after its magic."""

    Version: U32
    Device: U32
    GPUPointerSizeInBytes: U32
    NumberOfKernels: U32
    SteppingId: U32
    PatchListSize: U32


class _KernelHeader(NamedTuple):
    """Intel's SKernelBinaryHeaderCommon. The name, the four heaps and the patch list follow it."""

    KernelNameSize: Annotated[int, "12x I"]  # CheckSum and ShaderHashCode are skipped.
    PatchListSize: U32
    KernelHeapSize: U32
    GeneralStateHeapSize: U32
    DynamicStateHeapSize: U32
    SurfaceStateHeapSize: U32
    KernelUnpaddedSize: U32


class _DebugHeader(NamedTuple):
    """Intel's SProgramDebugDataHeaderIGC, after its magic."""

    Version: U32
    Size: U32
    Device: U32
    SteppingId: U32
    GPUPointerSizeInBytes: U32
    NumberOfKernels: U32


_PROGRAM_HEADER = Layout(_ProgramBinaryHeader, "<")
_KERNEL_HEADER = Layout(_KernelHeader, "<")
_DEBUG_HEADER = Layout(_DebugHeader, "<")


def view(data: memoryview, context: ReadContext) -> DebugView:
    """Return a view of a patch-token binary in its ELF wrapper."""
    return _PatchTokenView(elf.Elf(data), context)


class _PatchTokenView(DebugView):
    def __init__(self, wrapper: elf.Elf, context: ReadContext) -> None:
        self._size = len(wrapper.data)
        self._core, code_sizes = _kernels(wrapper.named(PATCH_TOKEN_BINARY))
        self._debug = wrapper.named(_DEBUG)
        dwarf = dict(_debug_files(self._debug)) if self._debug else {}
        self._kernels = {name: _read_kernel(size, dwarf.get(name), context) for name, size in code_sizes.items()}

    def facts(self) -> Image:
        units = self.units()
        return Image(
            Format.ZEBIN,
            arch=_CORE_FAMILIES.get(self._core, f"intel-core-{self._core}"),
            size=self._size,
            debug_bytes=len(self._debug),
            producers=distinct(unit.producer for unit in units),
            absolute_paths=absolute_folders((file.path for file in self.files()), distinct(u.folder for u in units)),
            remarks=("a patch-token binary, the format before zebin",),
        )

    def functions(self) -> list[DefinedFunction]:
        return [
            DefinedFunction(name, True, kernel.level, main_source(kernel.paths))
            for name, kernel in self._kernels.items()
        ]

    def extent(self, function: DefinedFunction) -> CodeExtent:
        return CodeExtent(list(self._kernels).index(function.name), 0, self._kernels[function.name].size)

    def units(self) -> list[CompileUnit]:
        return [compile_unit(unit) for kernel in self._kernels.values() for unit in kernel.units]

    def files(self) -> list[SourceFile]:
        return list(map(SourceFile, distinct(path for kernel in self._kernels.values() for path in kernel.paths)))

    def rows(self, function: DefinedFunction) -> list[LineTableRow]:
        return self._kernels[function.name].rows

    def scopes(self, function: DefinedFunction) -> list[InlineRange]:
        kernel = self._kernels[function.name]
        return Inlining(kernel.units, lambda _: 0).inline_ranges(function.name, kernel.parts)

    def line_coverage(self, function: DefinedFunction) -> float:
        return self._kernels[function.name].line_coverage

    def variables(self, function: DefinedFunction) -> VariableCounts | None:
        found = self._kernels[function.name].statistics()
        return found.variables if found else None

    def own_parameters(self, function: DefinedFunction) -> ParameterCounts | None:
        found = self._kernels[function.name].statistics()
        return found.own_parameters if found else None


class _Kernel(NamedTuple):
    size: int
    units: list[UnitInfo]
    parts: list[FunctionRows]

    @property
    def rows(self) -> list[LineTableRow]:
        return [row for part in self.parts for row in view_rows(part.program, part.rows, 0)]

    @property
    def line_coverage(self) -> float:
        return min(1.0, sum(covered_bytes(part.rows, part.end) for part in self.parts) / max(1, self.size))

    def statistics(self) -> FunctionStatistics | None:
        return next((found for unit in self.units for found in count_variables(unit.die_unit, unit.skeleton)), None)

    @property
    def paths(self) -> list[str]:
        return sorted({row.file for row in self.rows if row.line})

    @property
    def level(self) -> Level:
        return highest([Level.LINE_DIRECTIVES, *(unit.level for unit in self.units)]) if self.paths else Level.NONE


def _after_magic(data: memoryview, what: str) -> Cursor:
    cursor = Cursor(data, what)
    if cursor.take(4) != _MAGIC:
        raise cursor.error("expected the magic CTNI")
    return cursor


def _kernels(data: memoryview) -> tuple[int, dict[str, int]]:
    """Return the GPU core family, and the code size of each kernel."""
    cursor = _after_magic(data, "device binary")
    program = _PROGRAM_HEADER.take(cursor)
    cursor.skip(program.PatchListSize)
    sizes = {}
    for _ in range(program.NumberOfKernels):
        kernel = _KERNEL_HEADER.take(cursor)
        sizes[text_of(cursor.take(kernel.KernelNameSize)).rstrip("\0")] = kernel.KernelUnpaddedSize
        state_heaps = kernel.GeneralStateHeapSize + kernel.DynamicStateHeapSize + kernel.SurfaceStateHeapSize
        cursor.skip(kernel.KernelHeapSize + state_heaps + kernel.PatchListSize)
    sizes.pop(_NOT_A_KERNEL, None)
    return program.Device, sizes


def _debug_files(data: memoryview) -> Iterator[tuple[str, memoryview]]:
    cursor = _after_magic(data, "device debug data")
    for _ in range(_DEBUG_HEADER.take(cursor).NumberOfKernels):
        name_size, file_size, extra_size = cursor.fields("<3I")
        name = text_of(cursor.take(name_size)).rstrip("\0")
        yield name, memoryview(cursor.take(file_size))
        cursor.skip(extra_size)


def _read_kernel(size: int, file: memoryview | None, context: ReadContext) -> _Kernel:
    """Read a kernel's DWARF file. It describes that kernel alone, so no address needs matching."""
    if not file:
        return _Kernel(size, [], [])
    sections = _KernelSections(elf.Elf(file), context.limits)
    units = describe_units(sections, context)
    parts = [
        FunctionRows(start=0, program=program, sequence=sequence, rows=sequence.rows, end=sequence.end)
        for program in read_programs(sections)
        for sequence in program.sequences()
    ]
    return _Kernel(size, units, parts)


class _KernelSections(ElfDwarfSections):
    """The sections of one kernel's DWARF file. Every symbol is 0, so a relocation's value is its addend."""

    def relocator(self) -> tuple[Mapping[int, int], Callable[[elf.ElfSymbol], int]]:
        return {1: 8, 10: 4}, lambda _: 0
