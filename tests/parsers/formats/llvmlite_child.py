"""Prints each bitcode file as LLVM assembly into FILE.ll. It is a process of its own because LLVM can abort."""

import sys
from contextlib import suppress
from pathlib import Path

from llvmlite import binding

for path in map(Path, sys.argv[1:]):
    with suppress(RuntimeError):  # bitcode from a later LLVM
        module = binding.parse_bitcode(path.read_bytes(), binding.create_context())
        path.with_suffix(".ll").write_text(str(module), encoding="utf-8")
