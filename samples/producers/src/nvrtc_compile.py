"""usage: nvrtc_compile.py SOURCE OUT [OPTION...]  OUT ends in .ptx, .cubin or .ltoir. The program has no name."""

import sys
from pathlib import Path

from cuda.bindings import nvrtc

source, out, *options = sys.argv[1:]
_, program = nvrtc.nvrtcCreateProgram(Path(source).read_bytes(), b"", 0, [], [])
words = [word.encode() for word in ("-arch=sm_90", *options)]
(status,) = nvrtc.nvrtcCompileProgram(program, len(words), words)
if status:
    sys.exit(f"NVRTC: {status!r}")
kind = Path(out).suffix[1:].upper()
code = bytes(getattr(nvrtc, f"nvrtcGet{kind}Size")(program)[1])
getattr(nvrtc, f"nvrtcGet{kind}")(program, code)
Path(out).write_bytes(code)
