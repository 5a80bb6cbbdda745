"""Searches a file of no known kind, such as a source, a JIT cache entry or a Mach-O library."""

import os
import re
import zlib
from collections.abc import Iterator

from ...binary.codecs import Codec
from ...binary.cursor import skip_zeros
from ...errors import OverLimit, Problem, ProblemKind, ReadError
from ...formats.package_signatures import is_git_storage
from ...formats.signatures import first_nul, is_text
from ...limits import Limits
from ...paths import base_name
from ..kinds import Kind
from ..payload import Payload, Span
from .magics import ALL_MAGICS, BINARY_MAGICS
from .scan import scan

# This is the only use of a file's name. It cannot tell what a file holds, but it can tell that something is missing.
_DEVICE_OR_LIBRARY = r"cubin|fatbin|hsaco|hipfb|kpack|spv|dxil|metallib|tilebc|ltoir|optixir|so(?:\.\d+)*"
_PACKAGE = r"7z|conda|cpio|deb|rpm|tar|tgz|txz|whl|zip|gz|bz2|xz|zst|lz4|lzma"
_WITHOUT_MAGIC = r"(?:\.(?:br|enc|gpg|pgp))?"
_SHOULD_BE_KNOWN = rf"(?i)[^/\\]\.(?:{_DEVICE_OR_LIBRARY}|{_PACKAGE}){_WITHOUT_MAGIC}$"
# Other things bear these endings too.
_SHOULD_HAVE_CONTENT = _SHOULD_BE_KNOWN + r"|[^/\\]\.(?:a|bc|co|dll|dylib|elf|exe|lib|o|obj|ptx|pyd|zebin)$|\ba\.out$"
# These start Mach-O and XCOFF libraries, WebAssembly, and the ._NAME files of macOS. The scan sees all that they hold.
_OTHER_HOSTS = b"[\xce\xcf]\xfa\xed\xfe|\xfe\xed\xfa[\xce\xcf]|\xca\xfe\xba[\xbe\xbf]|\x01[\xdf\xf7]|\0asm|\0\5\x16\7"
# These endings say how a file is packed, and not that it is a binary. Libraries choose them for files of their own.
_ONLY_COMPRESSION = r"(?i)\.(?:gz|bz2|xz|zst|lz4|lzma)$"
# These start a pickle, a NumPy array, HDF5, Parquet, PNG, JPEG, GIF and PDF.
_DATA_FORMATS = rb"\x80[\2-\5]|\x93NUMPY|\x89HDF|PAR1|\x89PNG|\xff\xd8\xff|GIF8|%PDF"
_PYC = rb"(?s).[\x0a-\x0f]\r\n[\0-\3]\0\0\0"
_LONGEST_HEADER, _SAMPLE = 512, 4096
_LFS_POINTER = b"version https://git-lfs."
_WEB_PAGE = rb"(?i)\s*<(?:!doctype html|html|\?xml)"
_PTX_HEADER = rb"(?m)^\s{0,64}\.version\s+\d+\.\d+\s+\.target\s"
_WHITEOUT = ".wh."  # A layer of a container image marks a deleted file with an empty one of such a name.
_SMALLEST_BROTLI = 32
_TAR_RECORD = 10240
_REPLACE = "build or fetch it again, or delete it"


def unpack(data: memoryview, parent: Payload) -> Iterator[Payload]:
    """Yield the device code in the file, or a problem if it has none although it is named like a binary."""
    if is_git_storage(data):
        if parent.ships:
            from . import git

            yield from git.payloads(data, parent)
        return
    is_binary = not is_text(data) or first_nul(data) is not None
    if is_binary and _is_brotli(data):
        yield parent.child("", Span(0, len(data), Codec.BROTLI))
        return
    has_code, stream_bytes = False, 0
    if not is_binary and _is_text_pickle(data):
        yield parent.child("", Span(0, len(data), Codec.PICKLE), Kind.STREAM_CONTENT)
    elif not is_binary and parent.ships:
        from . import source_file

        for payload in source_file.payloads(data, parent):
            has_code = has_code or payload.kind is Kind.PTX
            yield payload
    # The PTX in a .pyc counts where that in its source does.
    magics = BINARY_MAGICS if re.match(_PYC, data) and not parent.ships else ALL_MAGICS
    for payload in scan(data, parent, 0, len(data), magics=magics) if is_binary else ():
        if payload.kind is Kind.STREAM_CONTENT:
            stream = payload.source.spans[-1]
            stream_bytes += 0 if stream.salvage else stream.size
        else:
            has_code = True
        yield payload
    is_header_and_streams = stream_bytes > 0 and len(data) - stream_bytes <= _LONGEST_HEADER
    if not has_code and not is_header_and_streams and (problem := _misnamed(data, parent, is_binary)):
        yield parent.child("", Span(0, len(data)), problem=problem)


def _is_text_pickle(data: memoryview) -> bool:
    """Return whether the whole text is one pickle of protocol 0."""
    if bytes(data[-1:]) != b"." or not re.match(rb"[(cSV]", data):
        return False
    from ...binary.pickles import pickle_size

    return pickle_size(data) == len(data)


def _is_brotli(data: memoryview) -> bool:
    """Return whether the file decodes as Brotli. Other bytes do so by chance only to a small part of their size."""
    from ...binary.brotli import unpacked

    try:
        return len(data) >= _SMALLEST_BROTLI and len(unpacked(data, Limits())) >= len(data) - _SMALLEST_BROTLI // 2
    except ReadError as error:
        return isinstance(error, OverLimit)  # The loader applies the user's limit.


def _misnamed(data: memoryview, file: Payload, is_binary: bool) -> Problem | None:
    """Return a problem if the file is named like a binary but is empty, a placeholder or of unknown content."""
    name = file.members[-1] if file.members else file.source.path
    for span in reversed(file.source.spans):  # A stream is named after the compressed file, without its last ending.
        if span.codec is None or span.unpacked is not None:
            break
        name = os.path.splitext(name)[0]
    if not re.search(_SHOULD_HAVE_CONTENT, name):
        return None
    if not data:
        if base_name(name).startswith(_WHITEOUT):
            return None
        return Problem(ProblemKind.OPAQUE, "it is named like a binary, and is empty", _REPLACE)
    if skip_zeros(data, 0) == len(data):
        if name.endswith(".tar") and len(data) <= _TAR_RECORD:  # This is an archive without members.
            return None
        return Problem(ProblemKind.OPAQUE, "it is named like a binary, and holds only zeros", _REPLACE)
    if data[: len(_LFS_POINTER)] == _LFS_POINTER:
        return Problem(ProblemKind.OPAQUE, "it is a Git LFS pointer, and not the binary itself", "run `git lfs pull`")
    if is_binary and _is_plain_data(data, name):
        return None
    if is_binary and re.search(_SHOULD_BE_KNOWN, name) and not re.match(_OTHER_HOSTS, data):
        reason = f"it is named like a binary, and starts with the unknown bytes {bytes(data[:8]).hex(' ')}"
        return Problem(
            ProblemKind.OPAQUE, reason, "if it is packed or encrypted, audit it unpacked; else fetch it again"
        )
    if re.search(_SHOULD_BE_KNOWN, name) and re.match(_WEB_PAGE, data):
        return Problem(ProblemKind.OPAQUE, "it is named like a binary, and holds a web page", _REPLACE)
    if name.lower().endswith(".ptx") and re.search(_PTX_HEADER, data):  # `cuobjdump -ptx` prints it this way.
        return Problem(ProblemKind.OPAQUE, "it holds PTX after other text", "remove what comes before `.version`")
    return None


def _is_plain_data(data: memoryview, name: str) -> bool:
    """Return whether the name suggests nothing but a compression, and the scan has seen the content as it is."""
    stem, endings = re.subn(_ONLY_COMPRESSION, "", name)
    if not endings or re.search(_SHOULD_HAVE_CONTENT, stem):
        return False
    # What is encrypted, or compressed and has lost its header, does not shrink.
    samples = (data[at : at + _SAMPLE] for at in (0, max(0, len(data) - _SAMPLE) // 2, max(0, len(data) - _SAMPLE)))
    return bool(re.match(_DATA_FORMATS, data)) or all(len(zlib.compress(part)) < 0.95 * len(part) for part in samples)
