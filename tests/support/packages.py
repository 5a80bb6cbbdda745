"""Builds packages, caches and dumps from their formats' layouts, without any of the code under test."""

import base64
import lzma
import sqlite3
import struct
import zlib
from contextlib import closing

import cramjam
import msgpack

from support.containers import padded, zstd
from support.elf_writer import EM_CUDA, ET_DYN, Section, build_elf

ET_CORE, SHT_NOBITS = 4, 8


def lzip(data):
    packed = lzma.compress(data, lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA1, "dict_size": 1 << 16}])
    return b"LZIP\1\x10" + packed + struct.pack("<IQQ", zlib.crc32(data), len(data), len(packed) + 26)


def skippable_frame(number=0, content=b""):
    return struct.pack("<II", 0x184D2A50 + number, len(content)) + content


# By file name ending, like `containers.COMPRESSORS`.
MORE_COMPRESSORS = {
    "lz4": lambda data: bytes(cramjam.lz4.compress(data)),
    "lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE, preset=0),
    "lz": lzip,
    "sz": lambda data: bytes(cramjam.snappy.compress(data)),
    "zz": zlib.compress,
}


def cpio(members, modes=None, inodes=None):
    """In the new ASCII format. The names in `inodes` are hard links."""
    archive = b""
    for name, data in {**members, "TRAILER!!!": b""}.items():
        mode, inode = (modes or {}).get(name, 0o100644), (inodes or {}).get(name, 0)
        name = name.encode() + b"\0"
        fields = (inode, mode, 0, 0, 2 if inode else 1, 0, len(data), 0, 0, 0, 0, len(name), 0)
        archive += padded(b"070701" + b"%08X" * 13 % fields + name, 4) + padded(data, 4)
    return archive


def rpm(members):
    header = b"\x8e\xad\xe8\1" + struct.pack(">4xII4I", 1, 4, 1000, 6, 0, 1) + b"pkg\0"
    return b"\xed\xab\xee\xdb\3".ljust(96, b"\0") + padded(header, 8) + header + zstd(cpio(members))


def rpm6(files, compress=zstd):
    """In format 6. `files` has a path, a mode, an inode and a content for each. A hard link repeats the inode."""
    paths, modes, inodes, contents = zip(*files, strict=True)
    count = len(files)
    tags = {
        1030: struct.pack(f">{count}H", *modes),
        1037: bytes(4 * count),
        1095: bytes(4 * count),
        1096: struct.pack(f">{count}I", *inodes),
        1116: struct.pack(f">{count}I", *range(count)),
        1117: b"".join(path.rpartition("/")[2].encode() + b"\0" for path in paths),
        1118: b"".join(path.rpartition("/")[0].encode() + b"/\0" for path in paths),
        5008: struct.pack(f">{count}Q", *map(len, contents)),
    }
    index = values = archive = b""
    for tag, value in tags.items():
        index += struct.pack(">4I", tag, 0, len(values), count)
        values += padded(value, 8)
    for number, content in enumerate(contents):
        archive += b"07070X%08x\0\0" % number + (b"" if inodes[number] in inodes[number + 1 :] else padded(content, 4))
    header = b"\x8e\xad\xe8\1" + struct.pack(">4xII", len(tags), len(values)) + index + values
    lead_and_signature = b"\xed\xab\xee\xdb\4".ljust(96, b"\0") + b"\x8e\xad\xe8\1" + bytes(12)
    return lead_and_signature + header + compress(archive + cpio({}))


def rpm6_of(members):
    files = [(name.lstrip("."), 0o100644, n, data) for n, (name, data) in enumerate(members.items(), 1)]
    return rpm6(files)


def script(payload, lines=200):
    return b"#!/bin/sh\n" + b"# Unpacks what follows this text.\n" * lines + b"exit 0\n" + payload


def base64_script(payload):
    return script(b"base64 -d <<END\n" + base64.encodebytes(payload) + b"END\n")


def sqlite(members):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE cache (key TEXT, value)")
        database.executemany("INSERT INTO cache VALUES (?, ?)", members.items())
        database.commit()
        return database.serialize()


def kpack(toc, scheme="zstd-per-kernel", version=1):
    """`toc` leads from (NAME#N, target) to a code object."""
    is_stored = scheme == "none"
    table, blobs = {}, []
    body = b"" if is_stored else struct.pack("<I", len(toc))
    for ordinal, ((name, target), data) in enumerate(toc.items()):
        table.setdefault(name, {})[target] = {"type": "hsaco", "ordinal": ordinal, "original_size": len(data)}
        blobs.append({"offset": 64 + len(body), "size": len(data)})
        body += data if is_stored else struct.pack("<I", len(zstd(data))) + zstd(data)
    places = {"blobs": blobs} if is_stored else {"zstd_offset": 64, "zstd_size": len(body)}
    header = (b"KPAK" + struct.pack("<IQ", version, 64 + len(body))).ljust(64, b"\0")
    return header + body + msgpack.packb({"toc": table, "compression_scheme": scheme, **places})


def split_library(name, *search_paths):
    reference = msgpack.packb({"kernel_name": name, "kpack_search_paths": search_paths})
    sections = [Section(".hip_fatbin", bytes(64), SHT_NOBITS), Section(".rocm_kpack_ref", reference)]
    return build_elf(sections, file_type=ET_DYN)


def nvvm_ir(kind, tags):
    """Kind 1 is LTO IR and 2 is OptiX IR."""
    table = b"".join(struct.pack("<HH", *tag) for tag in tags.items())
    return struct.pack("<I8xHHII", 0x7F4E43ED, 24, kind, 24 + len(table), 24 + len(table)) + table + b"\x9a" * 40


def cuda_core(*cubins, section_type=0x80000006):
    sections = [Section(f".cudbg.elfimg.{number}", cubin, section_type) for number, cubin in enumerate(cubins)]
    return build_elf([Section(".cudbg.devtbl", bytes(80), 0x80000009), *sections], machine=EM_CUDA, file_type=ET_CORE)


def metallib():
    return (b"MTLB\1\x80\2\0".ljust(16, b"\0") + struct.pack("<QQ", 200, 88)).ljust(200, b"\0")
