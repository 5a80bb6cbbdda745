"""Describes an ELF host, and finds the compile units that its images came from."""

import re
from collections.abc import Sequence
from contextlib import suppress

import stringzilla

from ..binary.cursor import StringTable, records
from ..context import ReadContext
from ..errors import ReadError
from ..formats import elf
from ..formats.signatures import KPACK_REFERENCE_SECTION
from ..images.dwarf.debug_files import DebugFile, build_id, find_debug_file, find_original, has_dwarf
from ..model import ExternalDeviceCode, Host, OpenMpRuntime
from ..provenance import KnownProducer
from ..unpack.containers.host_sections import holds_device_code
from .unit_mapping import HostedImage, HostUnits

_SHT_DYNAMIC, _DT_SONAME = 6, 14
_CPUS = {3: "x86", 8: "MIPS", 20: "PowerPC", 21: "PowerPC64", 22: "s390x", 40: "Arm", 62: "x86-64", 183: "AArch64"}
_CPUS |= {243: "RISC-V", 258: "LoongArch"}
_TYPES = {elf.ET_REL: "object", elf.ET_EXEC: "executable", elf.ET_DYN: "shared library", elf.ET_CORE: "core file"}
# These layouts select the size and flags of a 64-bit host's offload entry, up to LLVM 19 and after it. Both are zero
# for a kernel.
_ENTRY_TABLES = {"omp_offloading_entries": "16xQI4x", "cuda_offloading_entries": "16xQI4x"}
_ENTRY_TABLES |= {"hip_offloading_entries": "16xQI4x", "llvm_offload_entries": "12xI16xQ16x"}
_MOJO_RUNTIME = (b"KGEN_CompilerRT_", b"AsyncRT_DeviceContext_")
_OTHER_DEVICE_SECTIONS = (".tgtimg", ".nvFatBinSegment", ".hipFatBinSegment")


def read(data: memoryview, images: Sequence[HostedImage], context: ReadContext) -> tuple[Host, list[HostUnits]]:
    """Describe the ELF file, and map its images to compile units if it has symbols or DWARF."""
    file = elf.Elf(data)
    host = Host(
        _description(file), file.is_linked, stripped=file.is_linked and not file.section_of_type(elf.SHT_SYMTAB)
    )
    host = host._replace(external_code=_external_device_code(file, context.input_path))
    if not images:
        return host._replace(offload_kernels=_listed_kernels(file), target_regions_by=_target_regions_by(file)), []
    debug = DebugFile(file, context.input_path) if has_dwarf(file) else find_debug_file(file, context)
    soname = _soname(file)
    host = host._replace(
        has_debug_info=debug is not None,
        soname=soname,
        is_pytorch_extension=not (soname or "").startswith(("libtorch_", "libc10")) and _refers_to_pytorch(file),
        producers=file.compilers(),
    )
    if not all(hosted.placement.registered for hosted in images) and _is_from_mojo(file, debug):
        host = host._replace(compiled_by=KnownProducer.MOJO)
    units: list[HostUnits] = [() for _ in images]
    if debug or file.section_of_type(elf.SHT_SYMTAB):
        from .elf_unit_mapping import map_images_to_units

        with suppress(ReadError):  # The images are still reported, without their compile units.
            units = map_images_to_units(file, debug, images, context)
    return host, units


def _is_from_mojo(file: elf.Elf, debug: DebugFile | None) -> bool:
    """Return whether the host calls Mojo's runtime or has its producer string. Mojo writes no `.comment`."""
    with suppress(ReadError):
        symbol_names = file.named(".dynstr" if file.is_linked else ".strtab")
        if any(stringzilla.find(symbol_names, prefix) >= 0 for prefix in _MOJO_RUNTIME):
            return True
        strings = debug.file.named(".debug_str") if debug else b""
        return strings[:5] == b"Mojo\0" or stringzilla.find(strings, b"\0Mojo\0") >= 0
    return False


def _refers_to_pytorch(file: elf.Elf) -> bool:
    """Return whether the file names one of PyTorch's libraries, or a symbol of its core namespace `c10`."""
    table = file.section_of_type(elf.SHT_DYNSYM) or file.section_of_type(elf.SHT_SYMTAB)
    with suppress(ReadError):
        names = file.contents(file.section_at(table.link)) if table else b""
        return bool(re.search(rb"\0(?:libtorch(?:_python|_cpu)?\.so|libc10\.so|_ZN3c10)", names))
    return False


def _soname(file: elf.Elf) -> str | None:
    """Return the library's own name. Every audit asks, so pyelftools is left for files without a section table."""
    with suppress(ReadError):
        if section := file.section_of_type(_SHT_DYNAMIC):
            tags = dict(records(file.header.prefix + ("QQ" if file.header.is_64 else "II"), file.contents(section)))
            strings = StringTable(file.contents(file.section_at(section.link)), "dynamic strings")
            return strings[tags[_DT_SONAME]] if _DT_SONAME in tags else None
        if not file.segments:
            return None
        from .dynamic import read_dynamic

        return read_dynamic(file).soname
    return None


def _description(file: elf.Elf) -> str:
    header = file.header
    kind = _TYPES.get(header.type, "file")
    if header.type == elf.ET_DYN and any(segment.type == elf.PT_INTERP for segment in file.segments):
        kind = "executable"
    return f"ELF {_CPUS.get(header.machine, f'machine {header.machine}')} {kind}"


def _listed_kernels(file: elf.Elf) -> int:
    """Count the kernels in the host's tables of offload entries."""
    return sum(
        not any(entry)
        for section in file.sections
        for name, layout in _ENTRY_TABLES.items()
        if section.name.startswith(name) and file.header.is_64
        for entry in _real_entries(file, section, layout)
    )


def _target_regions_by(file: elf.Elf) -> OpenMpRuntime | None:
    """Return the runtime for which the host has OpenMP target regions, if its symbols show any.

    LLVM outlines each region into a function with a telltale name. GCC starts one with a call of libgomp, and registers
    the device images if there are any. libgomp itself has both of those names.
    """
    table = file.section_of_type(elf.SHT_SYMTAB) or file.section_of_type(elf.SHT_DYNSYM)
    with suppress(ReadError):
        names = file.contents(file.section_at(table.link)) if table else b""
        if re.search(rb"__omp_offloading_[0-9a-f]++_[0-9a-f]++_", names):
            return OpenMpRuntime.LLVM
        if re.search(rb"GOMP_target_ext", names) and not re.search(rb"GOMP_offload_register", names):
            return OpenMpRuntime.GNU
    return None


def _real_entries(file: elf.Elf, section: elf.ElfSection, layout: str) -> list[tuple[int, ...]]:
    """Return the offload entries, without the unrelocated one that the linker wrapper adds to keep the section."""
    entries = list(records(file.header.prefix + layout, file.contents(section)))
    if not file.is_linked or not entries:
        return entries
    from ..formats.elf_pointers import Pointers

    pointers, size = Pointers(file), section.size // len(entries)
    name_field = 24 if section.name.startswith("llvm_") else 8
    return [e for index, e in enumerate(entries) if pointers.pointer_at(section.address + index * size + name_field)]


def _external_device_code(file: elf.Elf, path: str) -> ExternalDeviceCode | None:
    """Return where the device code is if kpack or a debug split removed it from this file, or else None."""
    if file.section(KPACK_REFERENCE_SECTION):
        from ..formats.kpack import read_reference

        return ExternalDeviceCode(kpack=True, places=read_reference(file.named(KPACK_REFERENCE_SECTION)).search_paths)
    emptied = (section.name for section in file.sections if section.type == elf.SHT_NOBITS and section.size)
    if any(holds_device_code(name) or name in _OTHER_DEVICE_SECTIONS for name in emptied):
        return ExternalDeviceCode(kpack=False, places=tuple(find_original(file, path)), build_id=build_id(file))
    return None
