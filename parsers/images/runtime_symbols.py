"""Tells the toolchain's functions from the user's. Nothing in an image marks them, so this goes by symbol name.

A kernel counts as the toolchain's only on an exact pattern, since a wrong guess would hide it from the gate.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import groupby, repeat

from ..model import Level

_KERNELS = (
    "_init_array",
    "_fini_array",
    "amdgcn.device.init",
    "amdgcn.device.fini",
    "nvptx$device$init",
    "nvptx$device$fini",
)
_STATIC, _CUDA_DEVICE_RUNTIME = "__nv_static_", "_cuda_device_runtime_cu_"
# The device runtimes: OpenMP's and OpenACC's (LLVM and GCC), and CUDA's for device-side launches. Users name their
# own functions omp_*, acc_* and cuda* too, so those prefixes alone do not count.
_DEVICE_RUNTIME = (
    r"__kmpc_|ompx_|llvm_omp_|__llvm_omp|__omp_rtl|_ZN4ompx|_ZN4_OMP|_ZN12_GLOBAL__N_115invokeMicrotask"
    r"|gomp_|GOMP_|GOACC_|__cudaCDP|_Z\d+cnprt"
    r"|omp_(?:(?:get|set|is|in|target|pause|fulfill|display|capture)_|(?:init|destroy|unset|test)_(?:nest_)?lock"
    r"|(?:(?:init|destroy)_allocator|(?:aligned_)?c?alloc|realloc|free|vprintf)(?:_8)?_?(?:$|[.$]))"
    r"|acc_(?:on_device|get_(?:num_devices|device_type|device_num|property))"
    r"|cuda(?:CG(?:Get|Sync)|Device(?:Get|Sync)|Event(?:Create|Destroy|Record)|Stream(?:Create|Destroy|Wait)"
    r"|Get(?:CurrentGraph|Device|Error|LastError|ParameterBuffer)|Graph(?:KernelNode|Launch|SetConditional)"
    r"|Mem(?:cpy|set)(?:[23]D)?Async|LaunchDevice|OccupancyMax|FuncGetAttributes|GridDependency|PeekAtLastError"
    r"|RuntimeGetVersion|TriggerProgrammatic|(?:Malloc|Free)$)"
)
# Reserved names that a compiler gives to code that the user wrote.
_USER_CODE = r"__omp_offloading_|__omp_outlined|__clang_ocl_kern_imp_|__nv_static_|__sycl_kernel_|__\w+_MOD_"
# Clang's glue for a reduction. It has no lines at any level, and one part bears the name of the user's function.
_REDUCTION_GLUE = r"[._]omp[._]reduction[._]|.*omp[.$]reduction[.$]"
_NUMBA_HELPER = "__exc_helper__"  # This suffix marks a helper without lines that notes which thread raised.
_PTXAS_HELPER = "__cuda_"  # Most cubins have no other helpers, and compiling the patterns takes 2 ms.
_LIBRARY = r"__|_ZL?\d+__|_ZN\d+__(?:spirv|cuda|hip|nv)|_GLOBAL__|llvm\.|spirv\.|__?(?:init|fini)$"
# Ordinary names, which a user's own function may bear too. They count only where the function has no lines.
_ORDINARY = (
    r"(?:a?(?:sin|cos|tan)h?|atan2|(?:sin|cos|sincos)(?:pi)?|exp(?:2|10|m1)?|log(?:2|10|1p|b)?|ilogb|powi?|r?sqrt"
    r"|r?cbrt|r?hypot|r?norm(?:[34]d)?|normcdf(?:inv)?|erfc?(?:inv|x)?|[lt]gamma|[jy][01n]|cyl_bessel_i[01]|ceil"
    r"|floor|trunc|l{0,2}(?:round|rint|abs)|nearbyint|fabs|fdim|fdivide|fma|(?:f|u|ll|ull)?(?:min|max)|fmod|modf"
    r"|remainder|remquo|frexp|ldexp|scalbl?n|copysign|nan|nextafter|saturate)f?$"
    r"|(?:malloc|calloc|realloc|free|abort|exit|mem(?:cpy|move|set|cmp)|str(?:len|cmp|cpy)|v?printf|puts|putchar"
    r"|clock(?:64)?|frame_dummy|(?:de)?register_tm_clones|call_weak_fn|_start)$"
    r"|_ZN?K?(?:St|4sycl|4cuda|6nvcuda|18cooperative_groups|9__gnu_cxx)"  # These come from the toolchain's headers.
)
_MARKS = ("__", "reduction", "cnprt", _CUDA_DEVICE_RUNTIME)  # Each pattern that fits a plain C++ name has one.


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source)


def _callee(name: str) -> str:
    """Return the function's own name. ptxas calls one that it placed in a kernel's section `$kernel$function`."""
    return name[1:].partition("$")[2] if name.startswith("$") else name


def runtime_predicate(kernel: bool, level: Level) -> Callable[[str], bool]:
    """Return a test of whether a function of this kind and level is the toolchain's, given its name."""
    return _is_runtime_kernel if kernel else lambda name: _is_runtime_function(_callee(name), level)


def split_runtime_functions(names: list[str], kernel: bool, level: Level) -> Iterable[tuple[bool, Iterable[str]]]:
    """Split the names into consecutive groups, each paired with whether it is the toolchain's."""
    if kernel and not any(map(str.startswith, names, repeat((*_KERNELS, _STATIC)))):  # This spares a call per name.
        return [(False, names)]
    return groupby(names, runtime_predicate(kernel, level))


def _is_runtime_kernel(name: str) -> bool:
    return name in _KERNELS or (name.startswith(_STATIC) and _CUDA_DEVICE_RUNTIME in name)


def _is_plainly_the_users(name: str) -> bool:
    """Return True for a C++ name outside any namespace and without a mark, which settles most without a pattern."""
    return name.startswith("_Z") and not name.startswith(("_ZN", "_ZSt")) and not any(mark in name for mark in _MARKS)


@lru_cache(maxsize=4096)  # ptxas copies the same few helpers into each kernel.
def _is_runtime_function(name: str, level: Level) -> bool:
    if _is_plainly_the_users(name):
        return False
    if name.startswith(_PTXAS_HELPER):
        return True
    is_user_code = _pattern(_USER_CODE).match(name)
    if not is_user_code and _pattern(_LIBRARY).match(name):
        return True
    if is_device_runtime(name) or name.endswith(_NUMBA_HELPER):
        return True
    if "reduction" in name and _pattern(_REDUCTION_GLUE).match(name):
        return True
    return not is_user_code and level is Level.NONE and bool(_pattern(_ORDINARY).match(name))


def is_device_runtime(name: str) -> bool:
    """Return whether the function belongs to the device runtime of OpenMP, OpenACC or CUDA."""
    if _CUDA_DEVICE_RUNTIME in name:
        return True
    return not _callee(name).startswith(_PTXAS_HELPER) and _pattern(_DEVICE_RUNTIME).match(_callee(name)) is not None
