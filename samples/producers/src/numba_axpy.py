"""usage: numba_axpy.py OUT [KEYWORD=VALUE...]  The keywords are those of cuda.jit. OUT ends in .ptx or .ltoir."""

import ast
import sys
from pathlib import Path

from numba import cuda, float32, void


def axpy(x, y, a):
    i = cuda.grid(1)
    if i < x.size:
        y[i] += a * x[i]


out = Path(sys.argv[1])
keywords = {name: ast.literal_eval(value) for name, value in (word.split("=") for word in sys.argv[2:])}
signature = void(float32[:], float32[:], float32)
code, _ = cuda.compile(axpy, signature, cc=(9, 0), device=False, abi="numba", output=out.suffix[1:], **keywords)
out.write_bytes(code.encode() if isinstance(code, str) else code)
