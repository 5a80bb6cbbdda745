"""Writes shared objects with chosen dynamic entries."""

import struct

from support.containers import ptx_fatbin
from support.elf_writer import EM_X86_64, ET_DYN, Section, Segment, build_elf
from support.samples import write

PT_LOAD, PT_DYNAMIC = 1, 2
TAGS = {"needed": 1, "rpath": 15, "runpath": 29, "filter": 0x7FFFFFFF, "auxiliary": 0x7FFFFFFD, "audit": 0x6FFFFEFC}


def library(path, has_kernel=True, machine=EM_X86_64, **entries):
    """Each of `entries` is a list of values, or a text with spaces between them."""
    strings, table = b"\0", struct.pack("<QQ", 5, 0x1000)
    for kind, values in entries.items():
        for value in values.split() if isinstance(values, str) else values:
            table += struct.pack("<QQ", TAGS[kind], len(strings))
            strings += value.encode() + b"\0"
    sections = [Section(".dynstr", strings, address=0x1000), Section(".dynamic", table + bytes(16), address=0x2000)]
    sections += [Section(".nv_fatbin", ptx_fatbin("k"))] * has_kernel
    segments = [Segment(PT_LOAD, ".dynstr"), Segment(PT_DYNAMIC, ".dynamic")]
    return write(path, build_elf(sections, (), segments, machine=machine, file_type=ET_DYN))
