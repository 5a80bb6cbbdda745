"""How to tell archives, installers and compressed streams whose magic is short, or is not at the start."""

import re

from ..binary.codecs import ZSTD_MAGIC, Codec

_CODECS = {
    b"\x1f\x8b\x08": Codec.GZIP,
    b"\xfd7zXZ\0": Codec.XZ,
    ZSTD_MAGIC: Codec.ZSTD,
    b"\x04\x22\x4d\x18": Codec.LZ4_FRAMES,
    b"\x02\x21\x4c\x18": Codec.LZ4_FRAMES,  # the legacy format
    b"LZIP\x01": Codec.LZIP,
    b"\xff\x06\0\0sNaPpY": Codec.SNAPPY,
}
CODEC_MAGICS = (*_CODECS, b"BZh")
_ZLIB_HEADERS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_SKIPPABLE_MAGICS = range(0x184D2A50, 0x184D2A60)  # shared by zstd and LZ4
_MOST_SKIPPED = 64
_TRIAL = 4096
_GIT_OBJECT = rb"(?:blob|tree|commit|tag) \d+\0"
_ZIP_END, _ZIP_END_SIZE, _LONGEST_ZIP_COMMENT = b"PK\5\6", 22, 0xFFFF
_EXT_MARKS = frozenset(b"\x53\xef%c\0%c\0" % (state, errors) for state in range(5) for errors in (1, 2, 3))
_MSI_CLASS = bytes.fromhex("84100c00 0000 0000 c000000000000046")


def codec_of(data: memoryview) -> Codec | None:
    head = bytes(data[:16])
    if head.startswith(b"BZh") and head[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return Codec.BZ2
    if head.startswith(_ZLIB_HEADERS):
        return Codec.ZLIB if _starts_as_zlib(data) else None
    if head.startswith(b"\x5d\0\0") or head[5:14] == b"\xff" * 8 + b"\0":
        return Codec.LZMA if _starts_as_lzma(data) else None
    if skipped := _after_skippable_frames(data):
        following = bytes(data[skipped : skipped + 4])
        return Codec.LZ4_FRAMES if _CODECS.get(following) is Codec.LZ4_FRAMES else Codec.ZSTD
    return _CODECS.get(next(filter(head.startswith, _CODECS), b""))


def is_compressed(data: memoryview) -> bool:
    return codec_of(data) is not None


def skippable_frame(data: memoryview, offset: int) -> range | None:
    """The content of the one that starts at `offset`."""
    if int.from_bytes(data[offset : offset + 4], "little") not in _SKIPPABLE_MAGICS:
        return None
    return range(offset + 8, offset + 8 + int.from_bytes(data[offset + 4 : offset + 8], "little"))


def _after_skippable_frames(data: memoryview) -> int:
    offset = 0
    for _ in range(_MOST_SKIPPED):
        if (frame := skippable_frame(data, offset)) is None:
            break
        offset = frame.stop
    return offset


def _starts_as_zlib(data: memoryview) -> bool:
    """Two bytes are too little to go by."""
    start = _first_of_zlib(data)
    return start is not None and not re.match(_GIT_OBJECT, start)


def is_git_storage(data: memoryview) -> bool:
    """Return whether this is a pack or a loose object of git."""
    head = bytes(data[:8])
    if head.startswith(_ZLIB_HEADERS):
        return re.match(_GIT_OBJECT, _first_of_zlib(data) or b"") is not None
    return head == b"PACK\0\0\0\2"


def _first_of_zlib(data: memoryview) -> bytes | None:
    import zlib

    stream = zlib.decompressobj()
    try:
        start = stream.decompress(data[:_TRIAL], 16 * _TRIAL)
    except zlib.error:
        return None
    return start if stream.eof or len(start) >= _TRIAL // 2 else None


def _starts_as_lzma(data: memoryview) -> bool:
    """There is no magic: the properties, the size of the dictionary, the unpacked size or all ones, and a zero."""
    import lzma

    try:
        start = lzma.LZMADecompressor(lzma.FORMAT_AUTO).decompress(data[:_TRIAL], _TRIAL)
    except (lzma.LZMAError, MemoryError):
        return False
    return bool(start) and any(data[13:32])


def is_tar(data: memoryview) -> bool:
    checksum = bytes(data[148:156]).strip(b" \0")
    if not checksum.isdigit():
        return False
    if bytes(data[257:262]) == b"ustar":
        return True
    # The oldest format has no mark.
    return len(data) >= 512 and checksum.lstrip(b"0") == b"%o" % (sum(data[:148]) + sum(b" " * 8) + sum(data[156:512]))


def is_cpio(data: memoryview) -> bool:
    head = bytes(data[:300])
    if head.startswith(b"0707"):
        return (
            re.match(rb"07070[12][0-9A-Fa-f]{104}[^\0\n]*\0|070707[0-7]{70}[^\0\n]*\0|07070X\w{8}\0", head) is not None
        )
    name_size = int.from_bytes(head[20:22], "little" if head[0] == 0xC7 else "big")
    return 26 + name_size <= len(head) and re.fullmatch(rb"[ -\xff]+\0", head[26 : 26 + name_size]) is not None


def zip_end(data: memoryview) -> int | None:
    """Where the last end record of a zip file ends, with its comment."""
    start = max(0, len(data) - _ZIP_END_SIZE - _LONGEST_ZIP_COMMENT)
    tail = bytes(data[start:])
    at = tail.rfind(_ZIP_END, 0, len(tail) - _ZIP_END_SIZE + len(_ZIP_END))
    return None if at < 0 else start + at + _ZIP_END_SIZE + int.from_bytes(tail[at + 20 : at + 22], "little")


def ends_as_zip(data: memoryview) -> bool:
    """A zip file is read from its end, so anything may come before it."""
    return zip_end(data) == len(data)


def is_self_extracting(data: memoryview) -> bool:
    """Perhaps: it has bytes that are not text, or a long line of base64 or uuencoded ones."""
    return re.search(rb"\0|\n(?:[A-Za-z0-9+/]{60}|begin [0-7]{3})", data) is not None


def is_unix_compress(data: memoryview) -> bool:
    return len(data) > 3 and 9 <= data[2] & 0x7F <= 16


def is_arj(data: memoryview) -> bool:
    """The first header's checksum is right."""
    import zlib

    end = 4 + int.from_bytes(data[2:4], "little")
    return end > 4 and data[end : end + 4] == zlib.crc32(data[4:end]).to_bytes(4, "little")


def is_disc_image(data: memoryview) -> bool:
    """ISO 9660 or UDF."""
    return bytes(data[0x8001:0x8006]) in (b"CD001", b"BEA01")


def is_apple_disk_image(data: memoryview) -> bool:
    return bytes(data[-512:-500]) == b"koly\0\0\0\4\0\0\2\0"


def is_linux_file_system(data: memoryview) -> bool:
    """EROFS, or ext2 to ext4: the magic, a state and a way to treat errors."""
    is_erofs = bytes(data[0x400:0x404]) == b"\xe2\xe1\xf5\xe0"
    return is_erofs or bytes(data[0x438:0x43E]) in _EXT_MARKS


def is_apptainer_image(data: memoryview) -> bool:
    return bytes(data[32:41]) == b"SIF_MAGIC"


def is_windows_installer(data: memoryview) -> bool:
    """Old office documents are compound files too. The root entry has the class."""
    sector = 1 << min(int.from_bytes(data[30:32], "little"), 12)
    root = sector * (int.from_bytes(data[48:52], "little") + 1)
    return bytes(data[root + 80 : root + 96]) == _MSI_CLASS


def is_pyinstaller(data: memoryview) -> bool:
    return b"MEI\x0c\x0b\x0a\x0b\x0e" in bytes(data[-16384:])  # only the section table or a signature follows


def is_upx(data: memoryview) -> bool:
    return b"UPX!" in bytes(data[:1024])
