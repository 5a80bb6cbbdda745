"""Signs that rule producers in or out, where none has signed an image."""

from ...parsers.provenance import KnownProducer
from ..model.image import DeviceImage

_LIBDEVICE_COMPILER = "clang version 3.8.0 (tags"
# Languages that LLVM front ends compile for GPUs, and that no C or C++ compiler takes.
_OTHER_LANGUAGES = (".py", ".rs", ".jl", ".mojo", ".zig", ".d", ".chpl", ".mlir", ".ll")


def is_python(image: DeviceImage) -> bool:
    return any(source.endswith(".py") for source in image.content.sources)


def may_be_cpp(image: DeviceImage) -> bool:
    return not any(source.endswith(_OTHER_LANGUAGES) for source in image.content.sources)


def has_cpp_names(image: DeviceImage) -> bool:
    return any(group.names[0].startswith("_Z") for group in image.judged_groups)


def is_unsigned(image: DeviceImage) -> bool:
    """Bitcode names at least the release of LLVM that wrote it, and libdevice brings its own compiler's name."""
    return all(producer.startswith(("LLVM", _LIBDEVICE_COMPILER)) for producer in image.content.producers)


def is_from_nvvm(image: DeviceImage) -> bool:
    """nvcc, NVRTC and every other user of libNVVM write the same banner into PTX."""
    return image.content.version_of(KnownProducer.NVCC) is not None


def is_from_edg(image: DeviceImage) -> bool:
    """The C++ front end of both nvcc and NVRTC."""
    return any(producer.startswith("lgenfe") for producer in image.content.producers)
