"""Recognises libraries that come prebuilt from a vendor, by what their images contain.

A user's image that was mistaken for a vendor's would escape the gate, so every test here is an exact match.
"""

import re
from collections.abc import Iterator, Sequence

from ...parsers.model import Format
from ...parsers.paths import stem_of
from ...parsers.provenance import KnownProducer
from ..model.image import DeviceImage, Vendor

_CURAND = "cuRAND"
_CURAND_SOURCES = (
    r"curand(?:_(?:sobol_direction_vectors|mt19937_polynomials_\d"
    r"|(?:gen|uniform|normal|log_normal|poisson|mt19937)_functions))?"
)
_CURAND_KERNELS = (
    r"gen_quasi(?:_scrambled)?|gen_mtgp|cpy_mtgp|gen_sequenced(?:_Philox(?:_polluted)?)?|generate_seed_(?:pseudo|test)"
    r"|MT19937_kernel|mt19937_(?:scratch_convert|jump_ahead)|curandMT19937\w*_kernel"
)
_CUDA_DEVICE_RUNTIME = "cuda_device_runtime"
# A host whose SONAME starts like this is the vendor's library itself, so its images are the code to be audited.
_SONAMES = {_CURAND: "libcurand."}


def vendors_of(images: Sequence[DeviceImage]) -> list[Vendor | None]:
    """Return the vendor of each image of one linked host, or None where the image is the user's."""
    has_gcc_kernels = any(image.kernel_groups for image in filter(_is_gcc_ptx, images))
    vendors = [
        next(_recognized_vendors(image, has_gcc_kernels), None) if _is_candidate(image) else None for image in images
    ]
    soname = (images[0].host.soname or "") if images and images[0].host else ""
    return [vendor if vendor and not soname.startswith(_SONAMES.get(vendor.name, "\0")) else None for vendor in vendors]


def _is_candidate(image: DeviceImage) -> bool:
    """Return whether the image could be a vendor's. This quick test looks at one kernel, and most images fail it."""
    kernel = next((group.names[0] for group in image.content.groups if group.kernel), None)
    if kernel is None or image.host_units:
        return image.content.format in (Format.CUBIN, Format.PTX)
    return _CUDA_DEVICE_RUNTIME in kernel or _is_curand_kernel(kernel)


def _recognized_vendors(image: DeviceImage, has_gcc_kernels: bool) -> Iterator[Vendor]:
    if has_gcc_kernels and _is_gcc_ptx(image) and not image.kernel_groups and not image.host_units:
        yield Vendor("GCC's libraries", "GCC linked it in beside the kernels")
    sources = [stem_of(unit.source) for unit in image.host_units if unit.generated_by]
    kernels = [name for group in image.content.groups if group.kernel for name in group.names]
    if kernels and all(map(_is_curand_kernel, kernels)):
        yield Vendor(_CURAND, "it was linked in from libcurand_static.a")
    if not kernels and len(sources) == 1 and re.fullmatch(_CURAND_SOURCES, sources[0]):
        yield Vendor(_CURAND, "it was linked in from libcurand_static.a")
    is_named_runtime = sources == [_CUDA_DEVICE_RUNTIME]
    if is_named_runtime or (kernels and _is_unlinked_device_runtime(image, kernels)):
        yield Vendor("CUDA device runtime", "it was linked in from libcudadevrt.a")


def _is_curand_kernel(symbol: str) -> bool:
    if not (length := re.match(r"_Z(\d{1,2})", symbol)):
        return False
    return re.fullmatch(_CURAND_KERNELS, symbol[length.end() : length.end() + int(length[1])]) is not None


def _is_unlinked_device_runtime(image: DeviceImage, kernels: list[str]) -> bool:
    return all(_CUDA_DEVICE_RUNTIME in name for name in kernels) and not image.user_groups


def _is_gcc_ptx(image: DeviceImage) -> bool:
    return bool(image.content.version_of(KnownProducer.GCC)) and image.format is Format.PTX
