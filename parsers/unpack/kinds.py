"""Every kind of payload: how it is recognised, what reads it, and what it is called. A new format is one row."""

from collections.abc import Callable
from enum import Enum, IntEnum, auto
from types import ModuleType
from typing import NamedTuple, Self

from ..formats import elf, signatures
from ..lazy import load_module
from ..model import Format

_PARSERS = __name__.removesuffix(".unpack.kinds")
_ANY_START = (b"",)
_ELF = (elf.MAGIC,)


class Group(Enum):
    """What the module of a kind offers."""

    # In unpack/containers/: `unpack(data, parent)` yields the payloads inside.
    CONTAINER = auto()
    # The same, and two functions of the bytes from its magic on: `is_plausible` tells it from a stray magic, and
    # `extent` gives the size that it declares, or None if it declares none.
    DEVICE_CONTAINER = auto()
    # In images/: the reader of one device image.
    IMAGE = auto()
    # No module: it is listed as not read.
    OPAQUE = auto()


class Row(NamedTuple):
    group: Group
    module: str  # imported when the kind is first met
    magics: tuple[bytes, ...] = ()  # without any, only a container can say that a payload is of this kind
    test: Callable[[memoryview], bool] | None = None  # what must hold besides the magic
    description: str = ""  # of a file that is of this kind; a host or an image describes itself
    host: str = ""  # for a host file, the module in host/ that has `read(data, images, context)`
    format: Format = Format.UNKNOWN
    ending: str = ""  # for `extract`
    scanned: bool = False  # the scan looks for its magic among other data
    # For the scan, where that needs no code of its own: a module in formats/ with two functions of the bytes from the
    # magic on. `is_plausible` looks at the header alone, and `embedded_size` finds the end, or else gives None.
    layout: str = ""


class Kind(IntEnum):  # which hashes and pickles faster than a plain enum
    """The first row that fits decides. Tar leads, since a tar file starts with any name at all."""

    row: Row

    def __new__(cls, *fields: object) -> Self:
        kind = int.__new__(cls, len(cls.__members__) + 1)
        kind._value_, kind.row = int(kind), Row._make(fields)
        return kind

    TAR = Row(Group.CONTAINER, "tar", _ANY_START, signatures.is_tar, description="tar archive")

    # ELF files
    CUBIN = Row(Group.IMAGE, "cubin", _ELF, signatures.is_cuda_elf, format=Format.CUBIN, ending=".cubin", scanned=True)
    AMDGCN = Row(
        Group.IMAGE, "amdgcn", _ELF, signatures.is_amdgpu_elf, format=Format.AMDGCN, ending=".hsaco", scanned=True
    )
    INTEL_ELF = Row(Group.CONTAINER, "intel_elf", _ELF, signatures.is_intel_elf, scanned=True)
    HOST_ELF = Row(Group.CONTAINER, "host_elf", _ELF, host="elf_host")
    CPU_ELF = Row(Group.IMAGE, "cpu_elf", format=Format.CPU_ELF, ending=".elf")
    ZEBIN = Row(Group.IMAGE, "zebin", format=Format.ZEBIN, ending=".zebin")
    PATCH_TOKENS = Row(Group.IMAGE, "patch_tokens", format=Format.ZEBIN, ending=".zebin")

    # Device containers. They lie back to back, so each is met as the start of a run.
    DEVICE_RUN = Row(Group.CONTAINER, "device_run", description="device container")
    FATBIN = Row(Group.DEVICE_CONTAINER, "fatbin", (b"\x50\xed\x55\xba",), scanned=True)
    OFFLOAD_BINARY = Row(Group.DEVICE_CONTAINER, "offload_binary", (b"\x10\xff\x10\xad",), scanned=True)
    BUNDLE = Row(Group.DEVICE_CONTAINER, "bundle", (signatures.BUNDLE_MAGIC,), scanned=True)
    COMPRESSED_BUNDLE = Row(
        Group.DEVICE_CONTAINER, "compressed_bundle", (b"CCOB",), signatures.has_small_version, scanned=True
    )

    # Intermediate code
    BITCODE_FILES = Row(Group.CONTAINER, "bitcode_files", (signatures.BITCODE_MAGIC, signatures.BITCODE_WRAPPER_MAGIC))
    BITCODE = Row(Group.IMAGE, "bitcode", format=Format.BITCODE, ending=".bc")
    HOST_BITCODE = Row(Group.CONTAINER, "host_bitcode", host="bitcode_host")
    SPIRV = Row(
        Group.IMAGE,
        "spirv",
        (signatures.SPIRV_MAGIC, signatures.SPIRV_MAGIC[::-1]),
        format=Format.SPIRV,
        ending=".spv",
        scanned=True,
        layout="spirv.words",
    )
    NVVM_LTO = Row(Group.OPAQUE, "", format=Format.NVVM_LTO, ending=".ltoir")

    # Archives
    AR = Row(
        Group.CONTAINER, "ar", (signatures.ARCHIVE_MAGIC, signatures.THIN_ARCHIVE_MAGIC), description="static archive"
    )
    ZIP = Row(Group.CONTAINER, "zip", (b"PK\x03\x04", b"PK\x05\x06"), description="zip archive")

    # No fixed magic
    COMPRESSED = Row(Group.CONTAINER, "compressed", _ANY_START, signatures.is_compressed)
    COFF = Row(Group.CONTAINER, "coff", _ANY_START, signatures.is_coff, host="coff_host")
    PTX = Row(Group.IMAGE, "ptx", _ANY_START, signatures.is_ptx, format=Format.PTX, ending=".ptx")
    OTHER = Row(Group.CONTAINER, "other", description="data file", ending=".bin")  # may hide device code

    @property
    def module(self) -> ModuleType:
        package = "images" if self.row.group is Group.IMAGE else "unpack.containers"
        return load_module(f"{_PARSERS}.{package}.{self.row.module}")

    @property
    def layout(self) -> ModuleType:
        return load_module(f"{_PARSERS}.formats.{self.row.layout}")


IMAGES = frozenset(kind for kind in Kind if kind.row.group is Group.IMAGE)
HOSTS = frozenset(kind for kind in Kind if kind.row.host)
DEVICE_CONTAINERS = frozenset(kind for kind in Kind if kind.row.group is Group.DEVICE_CONTAINER)

_RECOGNISABLE = [(kind, kind.row.magics, kind.row.test) for kind in Kind if kind.row.magics]
_LONGEST_MAGIC = max(len(magic) for kind in Kind for magic in kind.row.magics)


def identify(data: memoryview, in_device_container: bool = False) -> Kind:
    """By the bytes alone."""
    head = bytes(data[:_LONGEST_MAGIC])
    for kind, magics, test in _RECOGNISABLE:
        if head.startswith(magics) and (test is None or test(data)):
            if kind is Kind.HOST_ELF and in_device_container:
                return Kind.CPU_ELF
            return Kind.DEVICE_RUN if kind in DEVICE_CONTAINERS else kind
    return Kind.OTHER


def device_container_at(data: memoryview, offset: int) -> Kind | None:
    head = bytes(data[offset : offset + _LONGEST_MAGIC])
    for kind in DEVICE_CONTAINERS:
        if head.startswith(kind.row.magics):
            return kind
    return None


def ending_for(image_format: Format, kind: Kind | None = None) -> str:
    """Empty where an image of that format is not one run of bytes. Kinds can share a format, so its own comes first."""
    rows = (candidate.row for candidate in (kind, *Kind) if candidate)
    return next((row.ending for row in rows if row.format is image_format and row.ending), "")
