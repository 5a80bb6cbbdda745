"""Stands in for the driver, which loads a cubin and writes a core dump, so that cuda-gdb answers without a GPU.

In a cubin every function starts at 0, and cuda-gdb can use one only after the driver has loaded it.
"""

import io
import struct

from elftools.elf.elffile import ELFFile

from support import elf_writer as elf
from support.dump_writer import Address, DumpWriter, LoadedModule, Warp

FIRST_ADDRESS = 0x7F00_0000_0000
R_CUDA_64 = 2
MODULE_STRIDE = 0x1_0000_0000


def loaded(cubin, applied=True, kept=False, only=None, base=FIRST_ADDRESS):
    """Return the cubin with an address for each code section, or `only` for those of the named functions.

    The debug relocations are `applied` or not, and then `kept` or emptied.
    """
    file, data = ELFFile(io.BytesIO(cubin)), bytearray(cubin)
    sections = list(file.iter_sections())
    struct.pack_into("<H", data, 16, elf.ET_EXEC)  # or gdb adds each address twice

    def set_header(number, field, value):
        struct.pack_into("<Q", data, file["e_shoff"] + 64 * number + {"sh_addr": 16, "sh_size": 32}[field], value)

    addresses, free = {}, base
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


def module(cubin, number=0, device=0, **loading):
    """Return the cubin as a dump's module with this number. `loading` is passed to `loaded`."""
    image = loaded(cubin, **{"base": FIRST_ADDRESS + MODULE_STRIDE * number} | loading)
    symbols = ELFFile(io.BytesIO(image)).get_section_by_name(".symtab").iter_symbols()
    functions = {s.name: s["st_value"] for s in symbols if s["st_info"]["type"] == "STT_FUNC" and s["st_value"] >> 32}
    return LoadedModule(cubin, image, functions, number, device)


def core_dump(cubin, original=True, **loading):
    """Return a dump of one thread, which has faulted at the start of the first code section.

    Without the `original`, it is as `skip_nonrelocated_elf_images` leaves it. `loading` is passed to `loaded`.
    """
    start, illegal_address = Address(FIRST_ADDRESS, FIRST_ADDRESS), 14
    warp = Warp(at=start, error=start, exception=illegal_address)
    return DumpWriter(driver=525, originals=original).write([module(cubin, **loading)], [warp])
