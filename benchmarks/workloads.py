"""Fetches or builds each input once, into an ignored cache."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from .fatbins import fatbin_of_cuda_12

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache/bench"
_WHEELS = {
    "nvjpeg": ("nvidia-nvjpeg-cu12==12.4.0.76", "nvidia/nvjpeg/lib/libnvjpeg.so.12"),
    "thrust": ("cupy-cuda12x==14.2.0", "cupy/cuda/thrust.cpython-311-x86_64-linux-gnu.so"),
    "cufft": ("nvidia-cufft==12.0.0.61", "nvidia/cu13/lib/libcufft.so.12"),
    "xgboost": ("xgboost==2.1.4", "xgboost/lib/libxgboost.so"),
    "xgboost-with-lines": ("xgboost==3.0.3", "xgboost/lib/libxgboost.so"),
    "xgboost-without-lines": ("xgboost==3.0.4", "xgboost/lib/libxgboost.so"),
    "attention": ("xformers==0.0.22", "xformers/_C_flashattention.so"),
    "torch": ("torch==2.14.1", "torch/lib/libtorch_cuda.so"),
}
_CUTLASS = ("nvidia-cutlass==4.2.0.0", "cutlass_library/source/include")
_CUTLASS_UNITS = 400
_PLATFORMS = [f"--platform=manylinux{name}_x86_64" for name in ("_2_28", "_2_27", "2014")]
_ROCSPARSE = ("librocsparse0:amd64=5.3.0+dfsg-2", "usr/lib/x86_64-linux-gnu/librocsparse.so.0.1")


def library(name: str) -> Path:
    """Return the path of a released library, extracted from its wheel or Debian package."""
    package, member = _ROCSPARSE if name == "rocsparse" else _WHEELS[name]
    path = CACHE / Path(member).name
    if path.exists():
        return path
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        if name == "rocsparse":
            subprocess.run(["apt-get", "download", package], cwd=folder, check=True)
            subprocess.run(["dpkg-deb", "--extract", *Path(folder).glob("*.deb"), folder], check=True)
        else:
            with zipfile.ZipFile(_download(package, folder)) as archive:
                archive.extract(member, folder)
        shutil.move(Path(folder, member), path)
    return path


def wheel(name: str) -> Path:
    """Return the path of a released wheel."""
    path = CACHE / f"{name}.whl"
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            shutil.move(_download(_WHEELS[name][0], folder), path)
    return path


def cutlass() -> Path:
    """Return a fatbin that repeats one CUTLASS unit, as a library has hundreds. Its PTX has 1.6 million comments."""
    path = CACHE / "gemms.fatbin"
    if not path.exists():
        package, include = _CUTLASS
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            with zipfile.ZipFile(_download(package, folder)) as archive:
                archive.extractall(folder, [name for name in archive.namelist() if name.startswith(include)])
            source = ROOT / "benchmarks/large/src/gemms.cu"
            options = ["-std=c++17", "-arch=sm_80", "--expt-relaxed-constexpr", f"-I{include}", "-cubin", "--keep"]
            subprocess.run(["nvcc", *options, source], cwd=folder, check=True)
            cubin, ptx = (Path(folder, f"gemms.{ending}").read_bytes() for ending in ("cubin", "ptx"))
        path.write_bytes(fatbin_of_cuda_12(cubin, ptx) * _CUTLASS_UNITS)
    return path


def core_dump() -> Path:
    """Return a synthetic core dump of a full H100, which the tests' writer makes."""
    path = CACHE / "h100.nvcudmp"
    if not path.exists():
        partial, environment = path.with_suffix(".partial"), os.environ | {"PYTHONPATH": str(ROOT / "tests")}
        subprocess.run([sys.executable, "-m", "support.full_gpu_dump", partial], env=environment, check=True)
        partial.rename(path)
    return path


def _download(package: str, folder: str) -> Path:
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--python-version=3.11"]
    subprocess.run([*pip, *_PLATFORMS, package], cwd=folder, check=True)
    return next(Path(folder).glob("*.whl"))


def large(name: str) -> Path:
    """Return the path of a file that large/build.sh builds."""
    if not (CACHE / "large" / name).exists():
        shutil.rmtree(CACHE / "large", ignore_errors=True)
        subprocess.run(["sh", ROOT / "benchmarks/large/build.sh", CACHE / "large.partial"], check=True)
        (CACHE / "large.partial").rename(CACHE / "large")
    return CACHE / "large" / name
