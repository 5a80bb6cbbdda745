"""Whose function is it? The names come from builds with nvcc 13.0, clang 15 to 22, GCC 12 and icpx 2025."""

import pytest

from debugaudit.parsers.images.runtime_symbols import is_device_runtime, runtime_predicate
from debugaudit.parsers.model import Level

DEVICE_RUNTIME = """
    __kmpc_target_init omp_get_thread_num omp_in_parallel omp_init_lock omp_vprintf omp_alloc _ZN4ompx5state4initEb
    gomp_nvptx_main GOMP_parallel acc_on_device cudaLaunchDeviceV2_ptsz cudaMalloc cudaMemcpy2DAsync cudaGetLastError
    cudaCGSynchronizeGrid __cudaCDP2LaunchDeviceV2 _Z24cnprtCnpv2TranslateError13CNPerror_enum
    $kernel$_ZN12_GLOBAL__N_115invokeMicrotaskEiiPvPS0_l
"""
HELPERS = """
    $__internal_0_$__cuda_sm20_div_rn_f64_full __cuda_sm3x_div_rn_noftz_f32_slowpath __assert_fail __ockl_get_local_id
    __udivsi3 _Z20__spirv_GlobalSize_xv _ZN7__spirv13getGlobalSizeILi0EEEmv _omp_reduction_inter_warp_copy_func.2
    __omp_offloading_fe00_20e010_main_l7_omp_outlined_omp$reduction$reduction_func
    _Z3sumPfi_omp_outlined_omp$reduction$reduction_func _Z3sumPfi.omp_outlined.omp.reduction.reduction_func
    _ZN8__main__4axpyB2v3B4cw51Ef__exc_helper__ axpy__exc_helper__
"""
# A user may define these too, or have the toolchain's headers compiled with them.
WITHOUT_LINES = """
    sqrtf expf malloc memset _start _ZSt5isnanf _ZN18cooperative_groups4__v112thread_groupC2Ej
    _ZNK4sycl3_V17nd_itemILi1EE13get_global_idEv
"""
USER = """
    scale _Z5scaleff $_Z4axpyfPKfPf$_Z5scaleff scale_$_internalized main$_omp_fn$0$impl _ZN12_GLOBAL__N_15scaleEi
    _ZN34_INTERNAL_ff5fe60d_4_u_cu_3ffb448e5scaleEi __omp_outlined__1 .omp_outlined. .omp_task_entry.
    __omp_offloading_fe00_20e010_reduction_l7_debug__ __clang_ocl_kern_imp_fill __solver_MOD_step
    acc_sum cudaHelper cudaMallocPool cudaGetIndex omp_helper omp_test_kernel omp_free_list sine logger tree_reduction
    _Z3sumPfi_omp_outlined_wrapper _Z14tree_reductionPf
"""


@pytest.mark.parametrize("name", (DEVICE_RUNTIME + HELPERS).split())
def test_the_toolchains_functions(name):
    assert runtime_predicate(False, Level.NONE)(name)
    assert runtime_predicate(False, Level.FULL)(name)
    assert is_device_runtime(name) == (name in DEVICE_RUNTIME.split())


@pytest.mark.parametrize("name", WITHOUT_LINES.split())
def test_ordinary_names_count_only_without_lines(name):
    assert runtime_predicate(False, Level.NONE)(name)
    assert not runtime_predicate(False, Level.LINE_DIRECTIVES)(name)


@pytest.mark.parametrize("name", USER.split())
def test_the_users_functions(name):
    assert not runtime_predicate(False, Level.NONE)(name)
    assert not runtime_predicate(False, Level.FULL)(name)


def test_a_kernel_is_the_users_whatever_its_name():
    names = (DEVICE_RUNTIME + HELPERS + WITHOUT_LINES + USER).split()
    assert [name for name in names if runtime_predicate(True, Level.NONE)(name)] == []


@pytest.mark.parametrize("name", ["_init_array", "amdgcn.device.init", "nvptx$device$fini"])
def test_the_toolchains_kernels(name):
    assert runtime_predicate(True, Level.NONE)(name)
