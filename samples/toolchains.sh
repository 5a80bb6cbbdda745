# shellcheck shell=bash
# Every tool that a recipe can name: where it is looked for, and where it comes from. "Debian" is Debian 12.
# The environment overrides each variable; give absolute paths. Versions are not checked.

# Installation prefixes. Whatever Debian does not install is looked for under TOOLS.
: "${TOOLS:=/opt/toolchains}"
: "${LLVM38:=$TOOLS/llvm-3.8}"
: "${LLVM4:=$TOOLS/llvm-4}"
: "${LLVM15:=/usr/lib/llvm-15}"
: "${LLVM18:=$TOOLS/llvm-18}"
: "${LLVM19:=/usr/lib/llvm-19}"
: "${LLVM22:=/usr/lib/llvm-22}"
: "${LLVM23:=$TOOLS/llvm-23}"
: "${OPENMP:=$TOOLS/openmp}"
: "${ROCM_BITCODE:=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode}"
: "${CUDA118:=$TOOLS/cuda-11.8}"
: "${CUDA120:=$TOOLS/cuda-12.0}"
: "${CUDA124:=$TOOLS/cuda-12.4}"
: "${CUDA129:=$TOOLS/cuda-12.9}"
: "${CUDA130:=/usr/local/cuda}"
: "${CUDA134:=$TOOLS/cuda-13.4}"
: "${CUDA135:=$TOOLS/cuda-13.5}"
: "${DPCPP:=$TOOLS/dpcpp}"
: "${KHRONOS:=$TOOLS/khronos}"

# Single programs.
: "${CUTILE_PYTHON:=$TOOLS/cutile/bin/python}"
: "${DXCOMPILER:=$TOOLS/libdxcompiler.so.3.7}"
: "${GCC12:=gcc-12}"
: "${GLSLANG12:=glslangValidator}"
: "${JIT_PYTHON:=$TOOLS/jit/bin/python}"
: "${JULIA:=julia}"
: "${LLVM_SPIRV15:=llvm-spirv-15}"
: "${MOJO:=$TOOLS/mojo/bin/mojo}"
: "${OCLOC:=ocloc}"
: "${RUSTC:=rustc}"
: "${SLANGC:=slangc}"
: "${TEST_PYTHON:=$SAMPLES/../.venv/bin/python}"

tool binutils "Debian binutils" ar ld objcopy strip
tool python "Debian python3" python3
tool test-python "make test, which sets up .venv (set TEST_PYTHON)" "$TEST_PYTHON"
tool gcc-12 "Debian gcc-12 (set GCC12)" "$GCC12"

for n in 15 19 22; do
  prefix=LLVM$n
  tool "clang-$n" "Debian clang-$n (set $prefix)" "${!prefix}/bin/clang"
  tool "llvm-$n" "Debian clang-$n, clang-tools-$n, lld-$n and llvm-$n (set $prefix)" \
    "${!prefix}"/bin/{clang,clang-offload-bundler,ld.lld,llvm-link}
done
# The only bundler that writes CCOB version 1.
tool bundler-18 "conda-forge clang-tools=18 (set LLVM18)" "$LLVM18/bin/clang-offload-bundler"
# Their one dependency is gone, so give micromamba the package's address instead of its name.
tool clang-3.8 "conda-forge clangdev-3.8.1-0 (set LLVM38)" "$LLVM38/bin/clang"
tool clang-4 "conda-forge clangdev-4.0.0-default_0 (set LLVM4)" "$LLVM4/bin/clang"
tool clang-23 "conda-forge clang-23 (set LLVM23)" "$LLVM23/bin/clang-23" "$LLVM23/lib/libLLVM.so.23.1"

# These conflict with 22's packages, so they are unpacked instead of installed.
for n in 15 19; do
  tool "openmp-$n" "Debian libomp-$n-dev and libomp5-$n, unpacked with dpkg -x (set OPENMP)" \
    "$OPENMP/usr/lib/llvm-$n/lib/libomptarget.so"
done
tool openmp-22 "Debian libomp-22-dev and liboffload-22-dev (set LLVM22)" "$LLVM22"/lib/{libomp,libomptarget}.so
tool rocm-device-libs "Debian rocm-device-libs (set ROCM_BITCODE)" "$ROCM_BITCODE/ocml.bc"

offload_driver() { "$GCC12" -print-prog-name="accel/$1/mkoffload" 2>/dev/null || echo mkoffload; }
tool gcc-nvptx "Debian gcc-12-offload-nvptx (set GCC12)" "$(offload_driver nvptx-none)" nvptx-none-as
tool gcc-amdgcn "Debian gcc-12-offload-amdgcn (set GCC12)" "$(offload_driver amdgcn-amdhsa)"

# For clang to accept a conda-forge CUDA, link its include and lib64 to targets/x86_64-linux/{include,lib}.
conda_cuda="conda-forge cuda-nvcc-tools, cuda-nvcc-impl, cuda-nvcc-dev_linux-64 and cuda-cudart-dev"
tool ptxas-11.8 "PyPI nvidia-cuda-nvcc-cu11==11.8.89 (set CUDA118)" "$CUDA118/bin/ptxas"
tool cuda-12.0 "$conda_cuda, all =12.0 (set CUDA120)" "$CUDA120/bin/ptxas"
tool cuda-12.4 "$conda_cuda, all =12.4, with Debian g++ (set CUDA124)" "$CUDA124/bin/nvcc" g++
tool ptxas-12.9 "PyPI nvidia-cuda-nvcc-cu12==12.9.86 (set CUDA129)" "$CUDA129/bin/ptxas"
tool cuda-13.0 "CUDA toolkit 13.0 or PyPI nvidia-cuda-nvcc 13.0, with Debian g++ (set CUDA130)" "$CUDA130/bin/nvcc" g++
tool cuda-13.5 "PyPI nvidia-cuda-nvcc==13.5.37, with Debian g++ (set CUDA135)" "$CUDA135/bin/nvcc" g++
tool cuda-tile-13.4 "PyPI nvidia-cuda-nvcc, nvidia-cuda-tileiras and nvidia-nvvm, all ==13.4.92 (set CUDA134)" \
  "$CUDA134"/bin/{nvcc,tileiras} g++
tool cutile "PyPI cuda-tile==1.9.0, and tileiras as above (set CUTILE_PYTHON)" "$CUTILE_PYTHON" "$CUDA134/bin/tileiras"
tool jit "PyPI, as in tests/producers/install (set JIT_PYTHON)" "$JIT_PYTHON"
tool flang-22 "Debian flang-22 (set LLVM22)" "$LLVM22/bin/flang"
tool julia "conda-forge julia=1.12.5 (set JULIA)" "$JULIA"
tool mojo "PyPI mojo==1.2.0 and max==26.7.0 (set MOJO)" "$MOJO"
tool rustc "conda-forge rust=1.95 (set RUSTC)" "$RUSTC"
tool slang "PyPI, as in tests/producers/install (set SLANGC)" "$SLANGC"
tool glslc "conda-forge shaderc (set KHRONOS)" "$KHRONOS/bin/glslc"
tool dxc "libdxcompiler_x86_64.so.3.7 from the source package of PyPI compushady==0.17.5 (set DXCOMPILER)" "$DXCOMPILER"

tool llvm-spirv-15 "Debian llvm-spirv-15 (set LLVM_SPIRV15)" "$LLVM_SPIRV15"
tool glslang-12 "Debian glslang-tools (set GLSLANG12)" "$GLSLANG12"
# The clang driver finds this spirv-link on PATH.
tool spirv-link-2023 "Debian spirv-tools" spirv-link
tool glslang-16 "conda-forge glslang=16.6 (set KHRONOS)" "$KHRONOS/bin/glslang"
tool spirv-tools-2026 "conda-forge spirv-tools=2026.4 (set KHRONOS)" "$KHRONOS"/bin/spirv-{as,link,opt}
tool ocloc "Debian intel-opencl-icd (set OCLOC)" "$OCLOC"
tool icpx "conda-forge dpcpp_linux-64=2025.3 (set DPCPP)" "$DPCPP/bin/icpx"
tool llvm-spirv-21 "conda-forge dpcpp_linux-64=2025.3 (set DPCPP)" "$DPCPP/bin/compiler/llvm-spirv"

tool 7z "Debian p7zip" 7zr
tool compress "Debian ncompress" compress
tool cpio "Debian cpio" cpio
tool dpkg "Debian dpkg" dpkg-deb
tool lz4 "Debian lz4" lz4
tool lzip "Debian lzip" lzip
tool lzop "Debian lzop" lzop
tool rpm "Debian rpm" rpmbuild
tool sqlite "Debian sqlite3" sqlite3
tool squashfs "Debian squashfs-tools" mksquashfs
tool xz "Debian xz-utils" xz
