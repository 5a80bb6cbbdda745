"""`where` at every instruction of real template code, against nvdisasm, addr2line and llvm-symbolizer."""

import re
from itertools import pairwise
from pathlib import Path

import pytest

from debugaudit.inspector import where
from support import frame_oracles

CUB = """
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
template <int Threads, class T> __global__ void median(T *keys, T *out, T divisor) {
  using Sort = cub::BlockRadixSort<T, Threads, 2>;
  using Reduce = cub::BlockReduce<T, Threads>;
  __shared__ union { typename Sort::TempStorage sort; typename Reduce::TempStorage reduce; } shared;
  T own[2] = {keys[2 * threadIdx.x], keys[2 * threadIdx.x + 1]};
  Sort(shared.sort).Sort(own);
  __syncthreads();
  T sum = Reduce(shared.reduce).Sum(own[0]);
  out[threadIdx.x] = own[1] - sum / divisor;
}
template __global__ void median<64, float>(float *, float *, float);
"""
HIP = """
#define DEVICE __attribute__((device))
template <class T, int N> struct Pack {
  T items[N];
  template <class F> DEVICE Pack map(F f) const {
    Pack result;
    for (int i = 0; i < N; ++i)
      result.items[i] = f(items[i]);
    return result;
  }
  DEVICE T sum() const {
    T total = 0;
    for (T item : items)
      total += item;
    return total;
  }
};
template <class T> DEVICE T clamp(T x, T low, T high) { return x < low ? low : x > high ? high : x; }
template <class T> DEVICE __attribute__((noinline)) T soften(T x) { return clamp(x, T(0), T(9)) / (x + 1); }
template <class T, int N> __attribute__((global)) void norm(Pack<T, N> *packs, T limit, int n) {
  for (int i = __builtin_amdgcn_workitem_id_x(); i < n; i += 64) {
    T scale = soften(packs[i].map([](T x) { return x * x; }).sum());
    packs[i] = packs[i].map([=](T x) { return clamp(x / scale, -limit, limit); });
  }
}
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, __SIZE_TYPE__, struct ihipStream_t *);
template __attribute__((global)) void norm(Pack<float, 4> *, float, int);
template __attribute__((global)) void norm(Pack<long, 3> *, long, int);
"""


def differences(image, instructions):
    found = where(image, *(f"{function}+{offset:#x}" for function, offset, _ in instructions))
    assert len(found.lookups) == len(instructions) > 300
    assert sum(len(instruction.chain.split()) > 2 for instruction in instructions) > 20
    return [
        (instruction, place.frames)
        for instruction, lookup in zip(instructions, found.lookups, strict=True)
        for place in lookup.places or [None]
        if not instruction.agrees(() if place.outcome == "helper" else place.frames)
    ]


@pytest.mark.parametrize("flags", ["-arch=sm_80 -lineinfo", "-arch=sm_120 -lineinfo", "-arch=sm_90 -G"])
def test_a_cub_kernel(sh, need, flags):
    need("nvdisasm")
    Path("median.cu").write_text(CUB, encoding="utf-8")
    sh(f"nvcc {flags} -cubin median.cu")
    oracle = frame_oracles.by_addr2line if "-G" in flags else frame_oracles.by_nvdisasm
    assert differences("median.cubin", list(oracle("median.cubin"))) == []


@pytest.mark.parametrize("flags", ["gfx90a -O3 -g", "gfx1100 -O2 -gline-tables-only", "gfx942 -O2 -g -gdwarf-4 -gz"])
def test_a_templated_hip_kernel(sh, need, flags):
    need("llvm-symbolizer-22")
    Path("norm.hip").write_text(HIP, encoding="utf-8")
    device_only = "-nogpuinc -nogpulib --offload-device-only --no-gpu-bundle-output"
    sh(f"clang-22 -x hip {device_only} --offload-arch={flags} norm.hip -o norm.hsaco")
    assert differences("norm.hsaco", list(frame_oracles.by_llvm_symbolizer("norm.hsaco"))) == []


def test_contexts_without_names_take_those_of_the_dies(sh, cuda_path):
    """Clang 23 writes such contexts. Here they are made from the call sites in the comments of clang 22's PTX."""
    source = Path("chain.hip").read_text(encoding="utf-8").replace("__builtin_amdgcn_workitem_id_x()", "7")
    Path("k.cu").write_text(source, encoding="utf-8")
    options = f"-nogpuinc -nogpulib --offload-device-only --offload-arch=sm_80 --cuda-path={cuda_path} -w"
    sh(f"clang-22 {options} -O0 -gline-tables-only -S k.cu -o k.ptx")
    ptx = Path("k.ptx").read_text(encoding="utf-8")
    files = {Path(path).name: number for number, path in re.findall(r'\.file\s+(\d+) "(.+)"', ptx)}

    def with_contexts(directive):
        chain = [
            f"{files[file]} {line} {column}" for file, line, column in re.findall(r"([\w.]+):(\d+):(\d+)", directive[0])
        ]
        inlined = [f"{inner}, function_name $L__empty, inlined_at {outer}" for inner, outer in pairwise(chain)]
        return "\n".join(f".loc {place}" for place in (chain[-1], *reversed(inlined)))

    ptx, count = re.subn(r"\.loc\s.*@\[.*", with_contexts, ptx)
    Path("k.ptx").write_text(ptx + "\n.section .debug_str {\n$L__empty:\n.b8 0\n}\n", encoding="utf-8")
    sh("ptxas -arch=sm_80 -g k.ptx -o k.cubin")
    chains = {tuple((f.function, f.line) for f in place.frames) for place in where("k.cubin", "leaf").places}
    assert count and (("leaf", 3), ("mid", 7), ("_Z6secondPfPKfi", 21)) in chains
