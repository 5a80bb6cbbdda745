"""Recognises archives, installers and compressed streams whose magic is short or is not at the start."""

import re

from ..binary.codecs import ZSTD_MAGIC, Codec

_CODECS = {
    b"\x1f\x8b\x08": Codec.GZIP,
    b"\xfd7zXZ\0": Codec.XZ,
    ZSTD_MAGIC: Codec.ZSTD,
    b"\x04\x22\x4d\x18": Codec.LZ4_FRAMES,
    b"\x02\x21\x4c\x18": Codec.LZ4_FRAMES,  # This is the legacy format.
    b"LZIP\x01": Codec.LZIP,
    b"\xff\x06\0\0sNaPpY": Codec.SNAPPY,
}
CODEC_MAGICS = (*_CODECS, b"BZh")
_ZLIB_HEADERS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_SKIPPABLE_MAGICS = range(0x184D2A50, 0x184D2A60)  # zstd and LZ4 share these.
_MOST_SKIPPED = 64
_TRIAL = 4096
_GIT_OBJECT = rb"(?:blob|tree|commit|tag) \d+\0"
_ZIP_END, _ZIP_END_SIZE, _LONGEST_ZIP_COMMENT = b"PK\5\6", 22, 0xFFFF
_EXT_MARKS = frozenset(b"\x53\xef%c\0%c\0" % (state, errors) for state in range(5) for errors in (1, 2, 3))
_MSI_CLASS = bytes.fromhex("84100c00 0000 0000 c000000000000046")


def codec_of(data: memoryview) -> Codec | None:
    """Return the codec with which the data is compressed, or None if none is recognised."""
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
    """Return whether the data starts with a recognised compressed stream."""
    return codec_of(data) is not None


def skippable_frame(data: memoryview, offset: int) -> range | None:
    """Return the range of the content of the skippable frame at `offset`, or None if no such frame starts there."""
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
    """Return whether a trial decompression succeeds and gives no git object. The two header bytes prove too little."""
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
    """Return whether a trial decompression succeeds.

    The format has no magic. It starts with the properties, the dictionary size, the unpacked size or all ones, and a
    zero.
    """
    import lzma

    try:
        start = lzma.LZMADecompressor(lzma.FORMAT_AUTO).decompress(data[:_TRIAL], _TRIAL)
    except (lzma.LZMAError, MemoryError):
        return False
    return bool(start) and any(data[13:32])


def is_tar(data: memoryview) -> bool:
    """Return whether the data starts with a tar header."""
    checksum = bytes(data[148:156]).strip(b" \0")
    if not checksum.isdigit():
        return False
    if bytes(data[257:262]) == b"ustar":
        return True
    # The oldest format has no mark.
    return len(data) >= 512 and checksum.lstrip(b"0") == b"%o" % (sum(data[:148]) + sum(b" " * 8) + sum(data[156:512]))


def is_cpio(data: memoryview) -> bool:
    """Return whether a valid header follows the magic of a cpio archive, in a text or the binary format."""
    head = bytes(data[:300])
    if head.startswith(b"0707"):
        return (
            re.match(rb"07070[12][0-9A-Fa-f]{104}[^\0\n]*\0|070707[0-7]{70}[^\0\n]*\0|07070X\w{8}\0", head) is not None
        )
    name_size = int.from_bytes(head[20:22], "little" if head[0] == 0xC7 else "big")
    return 26 + name_size <= len(head) and re.fullmatch(rb"[ -\xff]+\0", head[26 : 26 + name_size]) is not None


def zip_end(data: memoryview) -> int | None:
    """Return the offset after a zip file's last end-of-central-directory record and its comment, or None."""
    start = max(0, len(data) - _ZIP_END_SIZE - _LONGEST_ZIP_COMMENT)
    tail = bytes(data[start:])
    at = tail.rfind(_ZIP_END, 0, len(tail) - _ZIP_END_SIZE + len(_ZIP_END))
    return None if at < 0 else start + at + _ZIP_END_SIZE + int.from_bytes(tail[at + 20 : at + 22], "little")


def ends_as_zip(data: memoryview) -> bool:
    """Return whether the data ends as a zip file does. It is read from its end, so anything may come before it."""
    return zip_end(data) == len(data)


def is_self_extracting(data: memoryview) -> bool:
    """Return whether a script may carry an archive: it has a NUL byte, a long base64 line or uuencoded data."""
    return re.search(rb"\0|\n(?:[A-Za-z0-9+/]{60}|begin [0-7]{3})", data) is not None


def is_unix_compress(data: memoryview) -> bool:
    """Return whether a valid code width follows the magic of a `.Z` file."""
    return len(data) > 3 and 9 <= data[2] & 0x7F <= 16


def is_arj(data: memoryview) -> bool:
    """Return whether the first ARJ header has the right checksum."""
    import zlib

    end = 4 + int.from_bytes(data[2:4], "little")
    return end > 4 and data[end : end + 4] == zlib.crc32(data[4:end]).to_bytes(4, "little")


def is_disc_image(data: memoryview) -> bool:
    """Return whether this is an ISO 9660 or UDF image."""
    return bytes(data[0x8001:0x8006]) in (b"CD001", b"BEA01")


def is_apple_disk_image(data: memoryview) -> bool:
    """Return whether the data ends with the trailer of a `.dmg` file."""
    return bytes(data[-512:-500]) == b"koly\0\0\0\4\0\0\2\0"


def is_linux_file_system(data: memoryview) -> bool:
    """Return whether this is an EROFS image, or one of ext2 to ext4 with a valid state and error behaviour."""
    is_erofs = bytes(data[0x400:0x404]) == b"\xe2\xe1\xf5\xe0"
    return is_erofs or bytes(data[0x438:0x43E]) in _EXT_MARKS


def is_apptainer_image(data: memoryview) -> bool:
    """Return whether this is a container image in the Singularity Image Format."""
    return bytes(data[32:41]) == b"SIF_MAGIC"


def is_windows_installer(data: memoryview) -> bool:
    """Return whether this compound file has the MSI class id. Old office documents are compound files too."""
    sector = 1 << min(int.from_bytes(data[30:32], "little"), 12)
    root = sector * (int.from_bytes(data[48:52], "little") + 1)
    return bytes(data[root + 80 : root + 96]) == _MSI_CLASS


def is_pyinstaller(data: memoryview) -> bool:
    """Return whether this executable ends with a PyInstaller archive."""
    # Only the section table or a signature follows the archive.
    return b"MEI\x0c\x0b\x0a\x0b\x0e" in bytes(data[-16384:])


def is_upx(data: memoryview) -> bool:
    """Return whether this executable was packed with UPX."""
    return b"UPX!" in bytes(data[:1024])
