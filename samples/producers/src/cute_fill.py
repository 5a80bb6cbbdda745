"""usage: cute_fill.py OUT [OPTION...]  The options are those of cute.compile. OUT ends in .ptx or .cubin."""

import sys
from pathlib import Path

import cutlass
from cutlass import cute


@cute.kernel
def fill(values: cute.Tensor):
    index, _, _ = cute.arch.thread_idx()
    values[index] = cutlass.Float32(index) * 2.0


@cute.jit
def launch(values: cute.Tensor):
    fill(values).launch(grid=(1, 1, 1), block=(32, 1, 1))


out, kind = Path(sys.argv[1]), sys.argv[1].rpartition(".")[2]
tensor = cute.runtime.make_fake_compact_tensor(cutlass.Float32, (32,))
compiled = cute.compile(launch, tensor, options=" ".join(["--gpu-arch sm_90a", f"--keep-{kind}", *sys.argv[2:]]))
code = getattr(compiled, f"__{kind}__")
out.write_bytes(code.encode() if isinstance(code, str) else code)
