"""Lists every kind of payload: how it is recognised, what reads it, and what it is called. A format is one row."""

from collections.abc import Callable
from enum import Enum, IntEnum, auto
from functools import cache, cached_property
from importlib import import_module
from types import ModuleType
from typing import NamedTuple, Self

from ..formats import elf, package_signatures, signatures
from ..model import Format

_PARSERS = __name__.removesuffix(".unpack.kinds")
_ANY_START = (b"",)
_ELF = (elf.MAGIC,)
_PROGRAMS = (elf.MAGIC, b"MZ")
_Test = Callable[[memoryview], bool]


class KindGroup(Enum):
    """The interface that the module of a kind offers."""

    # The module is in unpack/containers/, and its `unpack(data, parent)` yields the payloads inside.
    CONTAINER = auto()
    # The module also has two functions of the bytes from the magic on: `is_plausible` rules out a stray magic, and
    # `extent` gives the size that it declares, or None if it declares none.
    DEVICE_CONTAINER = auto()
    # The module is in images/, and reads one device image.
    IMAGE = auto()
    # The module is in unpack/containers/, and its `follow(data, parent, load)` yields payloads in other files.
    REFERENCE = auto()


class KindSpec(NamedTuple):
    """How one kind of payload is recognised, read and described."""

    group: KindGroup
    module: str  # The module is imported when the kind is first met.
    magics: tuple[bytes, ...] = ()  # Without a magic, only a container can say that a payload is of this kind.
    test: _Test | None = None  # This must hold besides the magic.
    description: str = ""  # This describes a file of this kind. A host or an image describes itself.
    host: str = ""  # For a host file, this names the module in host/ that has `read(data, images, context)`.
    format: Format = Format.UNKNOWN
    ending: str = ""  # `extract` gives its files this ending.
    scanned: bool = False  # The scan looks for the magic among other data.
    # If the scan has no code for this kind, this names a module in formats/ with two functions of the bytes from the
    # magic on. `is_plausible` looks at the header alone, and `embedded_size` gives the size: 0 if the format has
    # none, and None if this is not one after all.
    layout: str = ""
    remedy: str = ""  # For a format that is not read, this says how to get at its content.
    is_source: bool = False  # The kind is text that is assembled into an image, and counts only where it is named.


def _unsupported(
    description: str, remedy: str, magics: tuple[bytes, ...] = _ANY_START, test: _Test | None = None
) -> KindSpec:
    return KindSpec(
        KindGroup.CONTAINER, "unsupported", magics=magics, test=test, description=description, remedy=remedy
    )


def _package(
    description: str, command: str, magics: tuple[bytes, ...] = _ANY_START, test: _Test | None = None
) -> KindSpec:
    return _unsupported(description, f"unpack it with `{command}`, and audit what comes out", magics, test)


def _assembly(description: str, command: str, test: _Test) -> KindSpec:
    return _unsupported(description, f"assemble it with `{command}`, and audit that", test=test)._replace(
        is_source=True
    )


class Kind(IntEnum):  # An IntEnum hashes and pickles faster than a plain enum.
    """The kinds of payload, in the order in which they are tried. Tar is first, as it can start with any name."""

    row: KindSpec

    def __new__(cls, *fields: object) -> Self:
        kind = int.__new__(cls, len(cls.__members__) + 1)
        kind._value_, kind.row = int(kind), KindSpec._make(fields)
        return kind

    TAR = KindSpec(
        KindGroup.CONTAINER, "tar", magics=_ANY_START, test=package_signatures.is_tar, description="tar archive"
    )

    # ELF files
    CUDA_CORE = KindSpec(
        KindGroup.CONTAINER, "cuda_core", magics=_ELF, test=signatures.is_cuda_core_dump, description="CUDA core dump"
    )
    ROCM_CORE = _unsupported(
        "ROCm core dump",
        "audit its program and libraries; for the fault, give `debugaudit where` the debug agent's log",
        _ELF,
        signatures.is_rocm_core_dump,
    )
    CUBIN = KindSpec(
        KindGroup.IMAGE,
        "cubin",
        magics=_ELF,
        test=signatures.is_cuda_elf,
        format=Format.CUBIN,
        ending=".cubin",
        scanned=True,
    )
    AMDGCN = KindSpec(
        KindGroup.IMAGE,
        "amdgcn",
        magics=_ELF,
        test=signatures.is_amdgpu_elf,
        format=Format.AMDGCN,
        ending=".hsaco",
        scanned=True,
    )
    INTEL_ELF = KindSpec(KindGroup.CONTAINER, "intel_elf", magics=_ELF, test=signatures.is_intel_elf, scanned=True)
    UPX = _package("program packed by UPX", "upx -d", _PROGRAMS, package_signatures.is_upx)
    PYINSTALLER = _unsupported(
        "PyInstaller bundle", "build it with --onedir, and audit that", _PROGRAMS, package_signatures.is_pyinstaller
    )
    HOST_ELF = KindSpec(KindGroup.CONTAINER, "host_elf", _ELF, host="elf_host")
    CPU_ELF = KindSpec(KindGroup.IMAGE, "cpu_elf", format=Format.CPU_ELF, ending=".elf")
    ZEBIN = KindSpec(KindGroup.IMAGE, "zebin", format=Format.ZEBIN, ending=".zebin")
    PATCH_TOKENS = KindSpec(KindGroup.IMAGE, "patch_tokens", format=Format.ZEBIN, ending=".zebin")

    # Device containers. They lie back to back, so each is met as the start of a run.
    DEVICE_RUN = KindSpec(KindGroup.CONTAINER, "concatenated", description="device container")
    FATBIN = KindSpec(KindGroup.DEVICE_CONTAINER, "fatbin", (b"\x50\xed\x55\xba",), scanned=True)
    OFFLOAD_BINARY = KindSpec(KindGroup.DEVICE_CONTAINER, "offload_binary", (b"\x10\xff\x10\xad",), scanned=True)
    BUNDLE = KindSpec(KindGroup.DEVICE_CONTAINER, "bundle", (signatures.BUNDLE_MAGIC,), scanned=True)
    COMPRESSED_BUNDLE = KindSpec(
        KindGroup.DEVICE_CONTAINER,
        "compressed_bundle",
        magics=(b"CCOB",),
        test=signatures.has_small_version,
        scanned=True,
    )

    # Intermediate code
    BITCODE_FILES = KindSpec(
        KindGroup.CONTAINER, "bitcode_files", (signatures.BITCODE_MAGIC, signatures.BITCODE_WRAPPER_MAGIC)
    )
    BITCODE = KindSpec(KindGroup.IMAGE, "bitcode", format=Format.BITCODE, ending=".bc")
    HOST_BITCODE = KindSpec(KindGroup.CONTAINER, "host_bitcode", host="bitcode_host")
    SPIRV = KindSpec(
        KindGroup.IMAGE,
        "spirv",
        magics=(signatures.SPIRV_MAGIC, signatures.SPIRV_MAGIC[::-1]),
        format=Format.SPIRV,
        ending=".spv",
        scanned=True,
        layout="spirv.words",
    )
    TILE_IR = KindSpec(
        KindGroup.IMAGE,
        "tile_ir",
        magics=(b"\x7fTileIR\0",),
        format=Format.TILE_IR,
        ending=".tilebc",
        scanned=True,
        layout="tile_ir.sections",
    )
    DXIL = KindSpec(
        KindGroup.IMAGE,
        "dxil",
        magics=(b"DXBC",),
        test=signatures.is_binary,
        format=Format.DXIL,
        ending=".dxil",
        scanned=True,
        layout="dxbc",
    )
    NVVM_IR = KindSpec(
        KindGroup.CONTAINER,
        "nvvm_ir",
        magics=(b"\xed\x43\x4e\x7f",),
        format=Format.NVVM_LTO,
        ending=".ltoir",
        scanned=True,
        layout="nvvm_header",
    )
    OPTIX_IR = KindSpec(KindGroup.CONTAINER, "nvvm_ir", format=Format.OPTIX_IR, ending=".optixir")
    METALLIB = _unsupported(
        "Apple Metal library",
        "look into it with Xcode's `metal-objdump`, or exempt it",
        (b"MTLB",),
        signatures.is_binary,
    )._replace(format=Format.METALLIB, ending=".metallib", scanned=True, layout="metallib")

    # Archives
    DEB = KindSpec(
        KindGroup.CONTAINER, "ar", (signatures.ARCHIVE_MAGIC + b"debian-binary",), description="Debian package"
    )
    AR = KindSpec(
        KindGroup.CONTAINER,
        "ar",
        (signatures.ARCHIVE_MAGIC, signatures.THIN_ARCHIVE_MAGIC),
        description="static archive",
    )
    ZIP = KindSpec(KindGroup.CONTAINER, "zip", (b"PK\x03\x04", b"PK\x05\x06"), description="zip archive")
    RPM = KindSpec(KindGroup.CONTAINER, "rpm", (b"\xed\xab\xee\xdb",), description="RPM package")
    CPIO = KindSpec(
        KindGroup.CONTAINER,
        "cpio",
        magics=(b"0707", b"\xc7\x71", b"\x71\xc7"),
        test=package_signatures.is_cpio,
        description="cpio archive",
    )
    KPACK = KindSpec(
        KindGroup.CONTAINER, "kpack", magics=(b"KPAK",), test=signatures.has_small_version, description="kpack archive"
    )
    KPACK_REFERENCE = KindSpec(KindGroup.REFERENCE, "kpack_reference")
    SQLITE = KindSpec(
        KindGroup.CONTAINER,
        "sqlite",
        (b"SQLite format 3\0", b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83"),
        description="SQLite database",
    )

    # Packages that are not opened
    SEVEN_ZIP = _package("7z archive", "7z x", (b"7z\xbc\xaf\x27\x1c",))
    RAR = _package("RAR archive", "unrar x", (b"Rar!\x1a\x07",))
    CABINET = _package("Windows cabinet", "cabextract", (b"MSCF\0\0\0\0",))
    MSI = _package(
        "Windows installer",
        "msiextract",
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",),
        package_signatures.is_windows_installer,
    )
    NSIS = _package("NSIS installer", "7z x", (b"\xef\xbe\xad\xdeNullsoftInst",))
    INNO_SETUP = _package("Inno Setup installer", "innoextract", (b"zlb\x1a",))
    WIM = _package("Windows image", "7z x", (b"MSWIM\0\0\0",))
    XAR = _package("xar archive", "7z x", (b"xar!\0",))
    LZOP = _package("lzop file", "lzop -d", (b"\x89LZO\0\r\n\x1a\n",))
    LRZIP = _package("lrzip file", "lrzip -d", (b"LRZI\0",))
    BZIP3 = _package("bzip3 file", "bzip3 -d", (b"BZ3v1",), signatures.is_binary)
    ZPAQ = _package("ZPAQ archive", "zpaq x", (b"7kSt\xa0\x31\x83\xd3",))
    ARJ = _package("ARJ archive", "7z x", (b"\x60\xea",), package_signatures.is_arj)
    FLATPAK = _unsupported("Flatpak bundle", "install it, and audit its folder", (b"flatpak\0\1\0",))
    COMPRESS = _package("file packed by compress", "gzip -d", (b"\x1f\x9d",), package_signatures.is_unix_compress)
    ENCRYPTED = _unsupported("encrypted file", "audit it decrypted", (b"Salted__", b"age-encryption.org/v1\n"))
    SQUASHFS = _package("SquashFS image", "unsquashfs", (b"hsqs", b"sqsh"), signatures.is_binary)
    APPTAINER = _package(
        "Apptainer image", "apptainer build --sandbox", (b"#!",), package_signatures.is_apptainer_image
    )
    CRAMFS = _package("cramfs image", "7z x", (b"\x45\x3d\xcd\x28", b"\x28\xcd\x3d\x45"))
    VIRTUAL_DISK = _package("virtual disk", "7z x", (b"QFI\xfb", b"KDMV", b"vhdxfile"), signatures.is_binary)
    DISC = _package("disc image", "7z x", test=package_signatures.is_disc_image)
    DMG = _package("Apple disk image", "7z x", test=package_signatures.is_apple_disk_image)
    FILE_SYSTEM = _unsupported(
        "file system image", "mount it, and audit that folder", test=package_signatures.is_linux_file_system
    )

    # No fixed magic
    SCRIPT = KindSpec(
        KindGroup.CONTAINER, "script", magics=(b"#!",), test=package_signatures.is_self_extracting, description="script"
    )
    COMPRESSED = KindSpec(KindGroup.CONTAINER, "compressed", _ANY_START, package_signatures.is_compressed)
    CUPY_CACHE = KindSpec(
        KindGroup.CONTAINER,
        "cupy_cache",
        magics=_ANY_START,
        test=signatures.is_cupy_cache_entry,
        description="CuPy cache entry",
    )
    COFF = KindSpec(KindGroup.CONTAINER, "coff", magics=_ANY_START, test=signatures.is_coff, host="coff_host")
    TEXT_BUNDLE = KindSpec(
        KindGroup.CONTAINER,
        "text_bundle",
        magics=_ANY_START,
        test=signatures.is_text_bundle,
        description="offload bundle as text",
    )
    PTX = KindSpec(KindGroup.IMAGE, "ptx", magics=_ANY_START, test=signatures.is_ptx, format=Format.PTX, ending=".ptx")
    LLVM_TEXT_FILES = KindSpec(
        KindGroup.CONTAINER,
        "llvm_text_files",
        magics=_ANY_START,
        test=signatures.is_llvm_text,
        description="LLVM IR text",
    )
    LLVM_TEXT = KindSpec(KindGroup.IMAGE, "llvm_text", format=Format.LLVM_TEXT, ending=".ll")
    UTF16_CODE = _unsupported(
        "PTX or LLVM IR in UTF-16", "save it as UTF-8", (b"\xff\xfe", b"\xfe\xff"), signatures.is_utf16_code
    )
    AMDGPU_ASSEMBLY = _assembly(
        "AMDGPU assembly", "clang --target=amdgcn-amd-amdhsa -mcpu=TARGET -c", signatures.is_amdgpu_assembly
    )
    SPIRV_ASSEMBLY = _assembly("SPIR-V assembly", "spirv-as", signatures.is_spirv_assembly)
    PREFIXED_ZIP = KindSpec(
        KindGroup.CONTAINER, "zip", magics=_ANY_START, test=package_signatures.ends_as_zip, description="zip archive"
    )
    STREAM_CONTENT = KindSpec(KindGroup.CONTAINER, "stream_content")
    OTHER = KindSpec(
        KindGroup.CONTAINER, "unknown_file", description="data file", ending=".bin"
    )  # Such a file may hide device code.

    @cached_property
    def module(self) -> ModuleType:
        """The module that reads this kind, imported on first use."""
        package = "images" if self.row.group is KindGroup.IMAGE else "unpack.containers"
        return import_module(f"{_PARSERS}.{package}.{self.row.module}")

    @cached_property
    def layout(self) -> ModuleType:
        """The module in formats/ with which the scan validates and measures this kind."""
        return import_module(f"{_PARSERS}.formats.{self.row.layout}")


IMAGES = frozenset(kind for kind in Kind if kind.row.group is KindGroup.IMAGE)
HOSTS = frozenset(kind for kind in Kind if kind.row.host)
DEVICE_CONTAINERS = frozenset(kind for kind in Kind if kind.row.group is KindGroup.DEVICE_CONTAINER)

_LONGEST_MAGIC = max(len(magic) for kind in Kind for magic in kind.row.magics)


def identify(data: memoryview, in_device_container: bool = False) -> Kind:
    """Return the kind of the data, judged by its bytes alone."""
    head = bytes(data[:_LONGEST_MAGIC])
    for kind, magics, test in _starting_with(head[:1]):
        if head.startswith(magics) and (test is None or test(data)):
            if kind is Kind.HOST_ELF and in_device_container:
                return Kind.CPU_ELF
            return Kind.DEVICE_RUN if kind in DEVICE_CONTAINERS else kind
    return Kind.OTHER


@cache
def _starting_with(byte: bytes) -> list[tuple[Kind, tuple[bytes, ...], _Test | None]]:
    fitting = (kind for kind in Kind if any(magic[:1] in (b"", byte) for magic in kind.row.magics))
    return [(kind, kind.row.magics, kind.row.test) for kind in fitting]


def device_container_at(data: memoryview, offset: int) -> Kind | None:
    """Return the kind of device container whose magic is at `offset`, or None."""
    head = bytes(data[offset : offset + _LONGEST_MAGIC])
    for kind, magics, _ in _starting_with(head[:1]):
        if kind in DEVICE_CONTAINERS and head.startswith(magics):
            return kind
    return None


def ending_for(image_format: Format, kind: Kind | None = None) -> str:
    """Return the file ending for an image, or "" if an image of that format is not one run of bytes.

    Several kinds can share a format, so the ending of `kind` is preferred.
    """
    rows = (candidate.row for candidate in (kind, *Kind) if candidate)
    return next((row.ending for row in rows if row.format is image_format and row.ending), "")
