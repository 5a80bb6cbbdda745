// Tensor-core GEMMs. CUTLASS wraps each instruction in inline assembly, which leaves comments all over the PTX.
#include <cutlass/gemm/device/gemm.h>

using Half = cutlass::half_t;
using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;

template <class LayoutA, class LayoutB>
void multiply() {
  cutlass::gemm::device::Gemm<Half, LayoutA, Half, LayoutB, Half, Rows, float, cutlass::arch::OpClassTensorOp,
                              cutlass::arch::Sm80>()({});
}

template void multiply<Rows, Rows>();
template void multiply<Rows, Columns>();
template void multiply<Columns, Rows>();
template void multiply<Columns, Columns>();
