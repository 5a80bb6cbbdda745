"""A synthetic CUDA core dump around one cubin, so that cuda-gdb answers without a GPU.

In a cubin every function starts at 0, and cuda-gdb can use one only after the driver has loaded it. This stands in for
the driver. The tables follow NVIDIA's public cudacoredump.h. Registers are zero, so only what cuda-gdb says of symbols,
lines and scopes means anything.
"""

import io
import struct

from elftools.elf.elffile import ELFFile

from support import elf_writer as elf

FIRST_ADDRESS = 0x7F00_0000_0000
R_CUDA_64 = 2
ET_CORE, ELFOSABI_CUDA = 4, 0x33
# Section types, counted from SHT_LOUSER.
REGISTERS, IMAGE, LOADED_IMAGE, DEVICES, CONTEXTS, MULTIPROCESSORS, GRIDS, BLOCKS = 5, 6, 7, 9, 10, 11, 12, 13
WARPS, LANES, MODULES, PREDICATES, UNIFORM_REGISTERS, UNIFORM_PREDICATES = 14, 15, 16, 17, 19, 20
CONTEXT, MODULE, FUNCTION, GRID = 0x1000, 0x2000, 0x3000, 1  # handles


def loaded(cubin, applied=True, kept=False, only=None):
    """Return the cubin with an address for each code section, or `only` for those of the named functions.

    The debug relocations are `applied` or not, and then `kept` or emptied.
    """
    file, data = ELFFile(io.BytesIO(cubin)), bytearray(cubin)
    sections = list(file.iter_sections())
    struct.pack_into("<H", data, 16, elf.ET_EXEC)  # or gdb adds each address twice

    def set_header(number, field, value):
        struct.pack_into("<Q", data, file["e_shoff"] + 64 * number + {"sh_addr": 16, "sh_size": 32}[field], value)

    addresses, free = {}, FIRST_ADDRESS
    for number, section in enumerate(sections):
        if section.name.startswith(".text.") and (only is None or section.name.removeprefix(".text.") in only):
            addresses[number] = free
            set_header(number, "sh_addr", free)
            free += section["sh_size"] + 0x1FFF & ~0xFFF

    table = file.get_section_by_name(".symtab")
    values = [symbol["st_value"] + addresses.get(symbol["st_shndx"], 0) for symbol in table.iter_symbols()]
    for index, value in enumerate(values):
        struct.pack_into("<Q", data, table["sh_offset"] + 24 * index + 8, value)

    for number, section in enumerate(sections):
        if section["sh_type"] in ("SHT_REL", "SHT_RELA") and "debug" in section.name:
            for relocation in section.iter_relocations():
                if applied and relocation["r_info_type"] == R_CUDA_64:
                    place = sections[section["sh_info"]]["sh_offset"] + relocation["r_offset"]
                    addend = relocation["r_addend"] if section.is_RELA() else struct.unpack_from("<Q", data, place)[0]
                    struct.pack_into("<Q", data, place, values[relocation["r_info_sym"]] + addend)
            if not kept:
                set_header(number, "sh_size", 0)
    return bytes(data)


def core_dump(cubin, original=True, **loading):
    """Return a dump of one thread, stopped at the start of the first code section.

    Without the `original`, it is as `skip_nonrelocated_elf_images` leaves it. `loading` is passed to `loaded`.
    """
    flags = ELFFile(io.BytesIO(cubin))["e_flags"]
    sm = (flags >> 8 if cubin[8] >= 8 else flags) & 0xFF  # the field moved with ABI version 8
    pc = FIRST_ADDRESS
    sections = [elf.Section(".strtab", b"\0mock\0GA100\0sm_%d\0" % sm, elf.SHT_STRTAB)]

    def add(name, kind, data, parent=0, entry_size=None):
        size = len(data) if entry_size is None else entry_size
        sections.append(elf.Section(f".cudbg.{name}", data, 0x8000_0000 + kind, link=parent, entry_size=size))
        return len(sections)

    names = struct.pack("<3Q", 1, 6, 12)  # offsets in .strtab
    # Ids; multiprocessors, warps, lanes, registers, predicates; the architecture; instruction size; uniform registers.
    shape = struct.pack("<14I", 0, 1, 0, 1, 64, 32, 255, 8, sm // 10, sm % 10, 16, 0, 64, 8)
    device = add("devtbl", DEVICES, names + shape)
    windows = struct.pack("<4Q2I", CONTEXT, 0x7E00_0000_0000, 0x7E10_0000_0000, 0, 0, 1)
    module = add("modtbl.dev0.ctx0", MODULES, struct.pack("<Q", MODULE), add("ctxtbl.dev0", CONTEXTS, windows, device))
    if original:
        add("elfimg.dev0.ctx0", IMAGE, cubin, module, entry_size=0)
    add("relfimg.dev0.ctx0", LOADED_IMAGE, loaded(cubin, **loading), module, entry_size=0)

    launch = struct.pack("<16I", 2, 0, 2, 32, 1, 1, 1, 32, 1, 1, 0, 1, 0, 0, 0, 0)  # one block of 32 threads
    add("gridtbl.dev0", GRIDS, struct.pack("<7Q", GRID, CONTEXT, FUNCTION, pc, MODULE, 0, 0x160) + launch, device)
    multiprocessor = add("smtbl.dev0", MULTIPROCESSORS, bytes(8), device)
    block = add("ctatbl.dev0.sm0", BLOCKS, struct.pack("<Q32x", GRID), multiprocessor)
    warp = add("wptbl.dev0.sm0.cta0", WARPS, struct.pack("<Q8I", pc, 0, 1, 1, 0, 1, 0, 32, 0), block)
    place = "dev0.sm0.cta0.wp0"
    add(f"uregs.{place}", UNIFORM_REGISTERS, bytes(256), warp, entry_size=4)
    add(f"upred.{place}", UNIFORM_PREDICATES, bytes(32), warp, entry_size=4)
    illegal_address = 14
    lane = add(f"lntbl.{place}", LANES, struct.pack("<2Q8I", pc, 0, 0, 0, 0, 0, illegal_address, 0, 0, 0), warp)
    add(f"regs.{place}.ln0", REGISTERS, bytes(1020), lane, entry_size=4)
    add(f"pred.{place}.ln0", PREDICATES, bytes(32), lane, entry_size=4)
    return elf.build_elf(sections, machine=elf.EM_CUDA, file_type=ET_CORE, os_abi=ELFOSABI_CUDA, abi_version=7)
