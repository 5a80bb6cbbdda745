"""Signs that rule producers in or out, where no producer string settles which one made an image."""

from ...parsers.model import Level
from ...parsers.provenance import KnownProducer, ProgrammingModel
from ..model.image import DeviceImage, user_level

_LIBDEVICE_COMPILER = "clang version 3.8.0 (tags"
# LLVM front ends compile these languages for GPUs, and no C or C++ compiler takes them.
_OTHER_LANGUAGES = (".py", ".rs", ".jl", ".mojo", ".zig", ".d", ".chpl", ".mlir", ".ll")


def own_producers(image: DeviceImage) -> tuple[str, ...]:
    """Return the producer strings that may name the compiler of the user's code.

    A linked device library leaves its compiler's ident in the image. So where the user's code has a compile unit, only
    the producers of compile units count.
    """
    content = image.content
    if content.unit_producers and user_level(content) > Level.LINE_DIRECTIVES:
        return content.unit_producers
    return content.producers


def first_name(image: DeviceImage) -> str:
    """Return the symbol of the user's first kernel, or else of their first function, or else an empty string."""
    for group in image.content.groups:
        if group.kernel and not group.runtime:
            return group.names[0]
    groups = image.judged_groups
    return groups[0].names[0] if groups else ""


def has_source_ending(image: DeviceImage, *endings: str) -> bool:
    """Return whether the name of any of the image's sources has one of these endings."""
    sources = image.content.sources  # Most images of a large library have none.
    return bool(sources) and any(source.endswith(endings) for source in sources)


def is_anonymous_in_fatbin(image: DeviceImage) -> bool:
    """Return whether the image lies in a fatbin and names no source, as the thousands in a vendor's library do.

    Front ends that write no fatbin need not search the names of such an image.
    """
    return image.model is ProgrammingModel.CUDA and not image.content.sources


def is_python(image: DeviceImage) -> bool:
    """Return whether any of the image's sources is a Python file."""
    return has_source_ending(image, ".py")


def may_be_cpp(image: DeviceImage) -> bool:
    """Return whether none of the image's sources is in a language that C and C++ compilers reject."""
    return not has_source_ending(image, *_OTHER_LANGUAGES)


def has_cpp_names(image: DeviceImage) -> bool:
    """Return whether the user's kernels have mangled C++ names."""
    return any(group.names[0].startswith("_Z") for group in image.judged_groups)


def is_unsigned(image: DeviceImage) -> bool:
    """Return whether no producer string names a front end.

    Bitcode always names the release of LLVM that wrote it, and libdevice brings the name of its own compiler.
    """
    return all(producer.startswith(("LLVM", _LIBDEVICE_COMPILER)) for producer in image.content.producers)


def is_from_nvvm(image: DeviceImage) -> bool:
    """Return whether the image has the banner that nvcc, NVRTC and every other user of libNVVM write into PTX."""
    return image.content.version_of(KnownProducer.NVCC) is not None


def is_from_edg(image: DeviceImage) -> bool:
    """Return whether the image names the C++ front end that nvcc and NVRTC share."""
    return any(producer.startswith("lgenfe") for producer in image.content.producers)
