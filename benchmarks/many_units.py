"""Builds libraries of 3,000 units with host DWARF. Without local symbols, only code links an image to its unit."""

import subprocess
import tempfile
from pathlib import Path

from .workloads import CACHE

UNITS = 3000
_MARK = "xMARKx"
_HIP = "clang-22 -x hip -nogpuinc -nogpulib --offload-arch=gfx90a -O2 -ffunction-sections -Xarch_host -g"
_HIP_SOURCE = """
struct dim3 { unsigned x, y, z; dim3(unsigned x = 1) : x(x), y(1), z(1) {} };
extern "C" int __hipPushCallConfiguration(dim3, dim3, __SIZE_TYPE__ = 0, void * = 0);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, __SIZE_TYPE__, void *);
extern "C" void trace(const char *, int);
template <int N> void steps() { trace("step", N); if constexpr (N) steps<N - 1>(); }
__attribute__((global)) void kernelxMARKx(float *values, float by) { values[0] *= by; }
[[gnu::flatten]] void preparexMARKx() { steps<200>(); }
void launchxMARKx(float *values) { kernelxMARKx<<<1, 64>>>(values, 2.f); }
"""
# Unoptimised, each of its 146 inline functions is a piece in the unit's range list.
_GCC = "g++ -x c++ -O0 -g1"
_GCC_SOURCE = """
#include <map>
#include <vector>
struct Point { int x; float y; };
int countxMARKx(int n) {
  std::vector<Point> points;
  std::map<int, Point> by_index;
  for (int i = 0; i < n; i++) { points.push_back({i, 1}); by_index[i] = points[i]; }
  return by_index.size();
}
"""


def library(hip_units: int) -> Path:
    """Return a library with this many HIP units and plain C++ for the rest.

    NAME.symbols beside it keeps its local symbols.
    """
    path = CACHE / f"many-units-{hip_units}.so"
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as name:
            folder = Path(name)
            objects = _copies(folder, _HIP, _HIP_SOURCE, range(hip_units))
            objects += _copies(folder, _GCC, _GCC_SOURCE, range(hip_units, UNITS))
            link = ["ld.lld-22", "-shared", "-z", "muldefs", *objects]  # The copies share a marker symbol.
            subprocess.run([*link, "-o", f"{path}.symbols"], cwd=folder, check=True)
            subprocess.run([*link, "-x", "-o", path], cwd=folder, check=True)  # strip's -x drops the DWARF too.
    return path


def _copies(folder: Path, compiler: str, source: str, numbers: range) -> list[str]:
    """Write copies of one object, each with its own names. Compiling them all would take a quarter of an hour."""
    (folder / f"{_MARK}.cpp").write_text(source)
    subprocess.run([*compiler.split(), "-fPIC", "-c", f"{_MARK}.cpp", "-o", "first.o"], cwd=folder, check=True)
    first = (folder / "first.o").read_bytes()
    for number in numbers:
        (folder / f"{number}.o").write_bytes(first.replace(_MARK.encode(), b"u%05d" % number))
    return [f"{number}.o" for number in numbers]
