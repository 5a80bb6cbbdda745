"""The ways in which programs and data files hold device code as plain data."""

import pickle
import struct
import zlib

from . import containers as build
from . import packages
from .elf_writer import ET_DYN, SHF_ALLOC, SHF_EXECINSTR, Section, build_elf

HEADER = b"DATA\1\0\0\0"


def qt_compress(data, level=-1):
    """Return what qCompress gives: the length, and a zlib stream."""
    return struct.pack(">I", len(data)) + zlib.compress(data, level)


def in_two_streams(compress):
    return lambda data: compress(data[: len(data) // 2]) + compress(data[len(data) // 2 :])


CODECS = {
    **build.COMPRESSORS,
    "lz4": packages.MORE_COMPRESSORS["lz4"],
    "lzma": packages.MORE_COMPRESSORS["lzma"],
    "lzip": packages.lzip,
    "qt": qt_compress,
    "qt, stored": lambda data: qt_compress(data, 0),
    "qt, best": lambda data: qt_compress(data, 9),
    "zip": lambda data: build.zip_file({"inner": data}),
    "parallel gzip": in_two_streams(build.COMPRESSORS["gz"]),
    "parallel zstd": in_two_streams(lambda data: packages.skippable_frame(0, bytes(4)) + build.zstd(data)),
}


def _fatbin(ptx):
    return build.fatbin(build.fatbin_entry(ptx))


def _library(name, flags=SHF_ALLOC):
    return lambda data, ptx: build_elf(
        [Section(name, data, flags=flags), Section(".nv_fatbin", _fatbin(ptx))], file_type=ET_DYN
    )


def _between_sections(data, ptx):
    """The header of the section that holds the data says that it is empty."""
    host = bytearray(_library(".gone")(data, ptx))
    (table,) = struct.unpack_from("<Q", host, 0x28)
    struct.pack_into("<Q", host, table + 64 + 0x20, 0)
    return bytes(host)


# Each takes the data, and PTX to put in the usual place if the host has one.
PLACES = {
    "rodata": _library(".rodata"),
    "text": _library(".text", SHF_ALLOC | SHF_EXECINSTR),
    "between sections": _between_sections,
    "dll": lambda data, ptx: build.coff({".rdata": data, ".nv_fatbin": _fatbin(ptx)}, "dll"),
    "coff text": lambda data, ptx: build.coff({".text": data, ".nv_fatbin": _fatbin(ptx)}),
    "mach-o": lambda data, ptx: b"\xcf\xfa\xed\xfe" + bytes(28) + data + _fatbin(ptx),
    "pickle": lambda data, ptx: pickle.dumps({"kernel": data}),
    "data file": lambda data, ptx: HEADER + data,
}
TEXTS = [
    b"could not load {} from src/main.rs",
    b"see https://example.com/*",
    b'an open " quote',
    b"}};{",
    b".entry {} is missing",
    b".entry point {} is missing",
    b".func {name}(\n{parameters})\n{{\n",
    b".version %d.%d\n.target sm_%d\n",
    b".file not found",
    b"12 kernels",
    "größer\u00a0als".encode(),
]
FALSE_STARTS = [b"\x1f\x8b\x08", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ\0", b"\x78\x9c", b"\x04\x22\x4d\x18", b"BC\xc0\xde"]


def among_neighbours(data, chance, ptx):
    """Return `data` with up to three other things on each side, and nothing to part them."""

    def neighbour():
        noise = chance.randbytes(chance.randint(1, 300))
        text, help_text = chance.choice(TEXTS), chance.choice(list(CODECS.values()))(b"help " * 99)
        return chance.choice(
            [noise, text, text, bytes(len(noise)), ptx, help_text, chance.choice(FALSE_STARTS) + noise]
        )

    before, after = (b"".join(neighbour() for _ in range(chance.randint(0, 3))) for _ in range(2))
    return before + data + after
