"""Builds containers from their formats' layouts, without any of the code under test."""

import bz2
import gzip
import hashlib
import io
import lzma
import struct
import tarfile
import zipfile
import zlib

import cramjam

FATBIN_PTX, FATBIN_CUBIN, FATBIN_LTO = 1, 2, 8
HOST_ID, GFX90A_ID = "host-x86_64-unknown-linux-gnu-", "hipv4-amdgcn-amd-amdhsa--gfx90a"


def zstd(data):
    return bytes(cramjam.zstd.compress(data))


# By file name ending.
COMPRESSORS = {"gz": lambda data: gzip.compress(data, mtime=0), "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}


def padded(data, multiple, filler=b"\0"):
    return data + filler * (-len(data) % multiple)


def ptx(kernel="kernel", lines=False, sm=80):
    """The smallest PTX module with a kernel. Its level is `line-directives` with `lines`, and otherwise `none`."""
    location, file = ("\t.loc 1 3 0\n", f'.file 1 "{kernel}.cu"\n') if lines else ("", "")
    head = f".version 8.0\n.target sm_{sm}\n.address_size 64\n"
    return f"{head}{file}.visible .entry {kernel}()\n{{\n{location}\tret;\n}}\n".encode()


def fatbin_entry(
    image, kind=FATBIN_PTX, sm=80, codec=None, flags=0, version=0x0101, name="", options="", unpacked=None
):
    """`codec` is "lz4" or "zstd". With `unpacked`, `image` is compressed already, and that size is declared."""
    packed = image
    if codec and unpacked is None:
        unpacked = len(image)
        packed = zstd(image) if codec == "zstd" else bytes(cramjam.lz4.compress_block(image, store_size=False))
    flags |= 0x11 | {None: 0, "lz4": 0x2000, "zstd": 0x8000}[codec]
    name_text, options_text = (padded(text.encode() + b"\0", 8) for text in (name, options))
    texts = struct.pack("<II", 72 + len(name_text), len(options)) + name_text + options_text
    payload = padded(packed, 8)
    header = struct.pack("<HHIQII", kind, version, 64 + len(texts), len(payload), len(packed) if codec else 0, 64)
    header += struct.pack("<HHIIIQQQ", 0, 8, sm, 72, len(name), flags, 0, unpacked or 0)
    return header + texts + payload


def fatbin(*entries, version=1):
    body = b"".join(entries)
    return struct.pack("<IHHQ", 0xBA55ED50, version, 16, len(body)) + body


def offload_binary(*images, version=1, triple="nvptx64-nvidia-cuda", arch="sm_80", image_kind=5, producer=1):
    """Version 1 holds one image. Later versions get the layout of version 2."""
    values = {"triple": triple, "arch": arch}
    pairs_at = 32 + 40 * len(images)
    strings_at = pairs_at + len(values) * (16 if version == 1 else 24)
    pairs, strings = b"", b"\0"
    for key, value in values.items():
        at = strings_at + len(strings)
        pairs += struct.pack("<QQ", at, at + len(key) + 1) + (b"" if version == 1 else struct.pack("<Q", len(value)))
        strings += f"{key}\0{value}\0".encode()
    entries, rest = b"", padded(pairs + strings, 8)
    for image in images:
        entries += struct.pack("<HHIQQQQ", image_kind, producer, 0, pairs_at, 2, pairs_at + len(rest), len(image))
        rest += padded(image, 8)
    size, count = pairs_at + len(rest), 40 if version == 1 else len(images)
    return b"\x10\xff\x10\xad" + struct.pack("<IQQQ", version, size, 32, count) + entries + rest


def bundle(entries, alignment=8):
    """`entries` leads from ids to images. An empty host entry comes first, as clang writes it."""
    entries = {HOST_ID: b"", **entries}
    table_size = 32 + sum(24 + len(entry_id) for entry_id in entries)
    table, body = b"", bytes(table_size)
    for entry_id, image in entries.items():
        body = padded(body, alignment)
        table += struct.pack("<QQQ", len(body), len(image), len(entry_id)) + entry_id.encode()
        body += image
    return b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries)) + table + body[table_size:]


def compressed_bundle(plain, version=3, method=1, unpacked=None):
    """Method 0 is zlib and 1 is zstd. With `unpacked`, `plain` is taken as compressed already."""
    packed = plain if unpacked else zstd(plain) if method else zlib.compress(plain)
    size = unpacked or len(plain)
    if version == 1:
        sizes = struct.pack("<I", size)
    else:
        sizes = (
            struct.pack("<II", 24 + len(packed), size) if version == 2 else struct.pack("<QQ", 32 + len(packed), size)
        )
    return b"CCOB" + struct.pack("<HH", version, method) + sizes + hashlib.md5(plain).digest()[:8] + packed


def ar(members, style="gnu", index=True):
    """`members` leads from names to bytes. `style` is "gnu", "bsd", "thin" or "lib". The index has a symbol each."""
    long_names, stored = b"", []
    for name, data in members.items():
        name = name.encode()
        if style == "bsd":
            name = padded(name, 4)
            stored.append(_ar_member(b"#1/%d" % len(name), name + data))
        elif len(name) < 16 and style != "thin":
            stored.append(_ar_member(name + b"/", data))
        else:
            stored.append(_ar_member(b"/%d" % len(long_names), data)[: 60 if style == "thin" else None])
            long_names += name + (b"\0" if style == "lib" else b"/\n")
    tables = _ar_member(b"//", long_names) if long_names else b""
    if index:
        first = 8 + len(_ar_index(style, [0] * len(stored)) + tables)
        tables = _ar_index(style, [first + sum(map(len, stored[:n])) for n in range(len(stored))]) + tables
    return (b"!<thin>\n" if style == "thin" else b"!<arch>\n") + tables + b"".join(stored)


def _ar_member(name, data):
    return b"%-16s%-12d%-6d%-6d%-8d%-10d`\n" % (name, 0, 0, 0, 644, len(data)) + padded(data, 2, b"\n")


def _ar_index(style, offsets):
    count, symbols = len(offsets), b"f\0" * len(offsets)
    if style == "bsd":
        rows = b"".join(struct.pack("<II", 2 * number, offset) for number, offset in enumerate(offsets))
        table = struct.pack("<I", len(rows)) + rows + struct.pack("<I", len(symbols)) + symbols
        return _ar_member(b"#1/12", b"__.SYMDEF\0\0\0" + table)
    first = _ar_member(b"/", struct.pack(f">I{count}I", count, *offsets) + symbols)
    second = struct.pack(f"<I{count}II{count}H", count, *offsets, count, *range(1, count + 1)) + symbols
    return first + _ar_member(b"/", second) if style == "lib" else first


def zip_file(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return file.getvalue()


def tar(members, tar_format=tarfile.PAX_FORMAT):
    """A member is its bytes, or a dict of `TarInfo` attributes for one that has none."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=tar_format, encoding="utf-8") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            for attribute, value in (data if isinstance(data, dict) else {"size": len(data)}).items():
                setattr(entry, attribute, value)
            archive.addfile(entry, None if isinstance(data, dict) else io.BytesIO(data))
    return file.getvalue()


def coff(sections, kind="object", machine=0x8664):
    """`sections` leads from names to bytes. `kind` is "object", "bigobj", "exe" or "dll"."""
    is_image = kind in ("exe", "dll")
    start = {"object": 20, "bigobj": 56}.get(kind, 64 + 4 + 20 + 240) + 40 * len(sections)
    table, body, long_names = b"", bytes(start), b""
    for number, (name, data) in enumerate(sections.items(), 1):
        name = name.encode()
        if len(name) > 8 and not is_image:  # an image cuts the name instead
            name, long_names = b"/%d" % (4 + len(long_names)), long_names + name + b"\0"
        body, stored = (padded(part, 512 if is_image else 1) for part in (body, data))
        in_memory = (len(data), number << 20) if is_image else (0, 0)
        table += struct.pack("<8sIIII12xI", name, *in_memory, len(stored), len(body), 0x40000040)
        body += stored
    if is_image:
        head = b"MZ".ljust(60, b"\0") + struct.pack("<I", 64) + b"PE\0\0"
        head += struct.pack("<HH12xHH", machine, len(sections), 240, 0x2022 if kind == "dll" else 0x22)
        return head + struct.pack("<H30xII68xI128x", 0x20B, 4096, 512, 16) + table + body[start:]
    if kind == "bigobj":
        head = struct.pack("<HHHH4x", 0, 0xFFFF, 2, machine) + bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")
        head += struct.pack("<16xIII", len(sections), len(body), 0)
    else:
        head = struct.pack("<HH4xIIHH", machine, len(sections), len(body), 0, 0, 0)
    return head + table + body[start:] + struct.pack("<I", 4 + len(long_names)) + long_names


def fatbin_group(*images, codec="zstd", unpacked=None, packed=None):
    """A `--concat` entry: PTX images in one block. `packed` and `unpacked` replace the block and its declared size."""
    block, headers = b"", b""
    for image in images:
        headers += struct.pack("<HHIQ8xHHI8xQ16x", FATBIN_PTX, 0x0101, len(block), len(image), 0, 8, 80, 0x11)
        block += padded(image, 8)
    packed = packed or (zstd(block) if codec else block)
    table, payload = struct.pack("<II", len(images), len(headers)) + headers, padded(packed, 8)
    header = struct.pack("<HHIQII", 0x100, 0x0101, 64 + len(table), len(payload), len(packed) if codec else 0, 64)
    header += struct.pack("<16xQ8xQ", 0x8011 if codec else 0x11, (unpacked or len(block)) if codec else 0)
    return header + table + payload


def raw_zip(members):
    """`members` leads from names (bytes) to (method, flags, packed bytes, declared size, CRC). Sizes are zip64."""
    body = directory = b""
    for name, (method, flags, packed, size, crc) in members.items():
        extra = struct.pack("<HHQQ", 1, 16, size, len(packed))
        common = struct.pack("<HHH4xIIIHH", 45, flags, method, crc, 0xFFFFFFFF, 0xFFFFFFFF, len(name), len(extra))
        directory += b"PK\1\2\x2d\x03" + common + struct.pack("<10xI", len(body)) + name + extra
        body += b"PK\3\4" + common + name + extra + packed
    count = len(members)
    return body + directory + b"PK\5\6" + struct.pack("<4xHHIIH", count, count, len(directory), len(body), 0)


def ptx_fatbin(*kernels, codec=None):
    return fatbin(*(fatbin_entry(ptx(kernel), codec=codec) for kernel in kernels))
