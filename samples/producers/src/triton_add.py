"""usage: triton_add.py OUT  The ending of OUT chooses the stage and the vendor: .ptx, .cubin or .hsaco."""

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def twice(x):
    return x * 2


@triton.jit
def add(left, right, total, size, BLOCK: tl.constexpr):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(left + index, mask=index < size)
    y = tl.load(right + index, mask=index < size)
    tl.store(total + index, twice(x) + y, mask=index < size)


out = Path(sys.argv[1])
types = {"left": "*fp32", "right": "*fp32", "total": "*fp32", "size": "i32", "BLOCK": "constexpr"}
target = GPUTarget("hip", "gfx942", 64) if out.suffix == ".hsaco" else GPUTarget("cuda", 90, 32)
code = triton.compile(ASTSource(add, types, {"BLOCK": 128}), target=target).asm[out.suffix[1:]]
out.write_bytes(code.encode() if isinstance(code, str) else code)
