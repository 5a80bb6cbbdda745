"""usage: dxc.py LIBRARY SOURCE OUT OPTION...  Compiles with libdxcompiler 3.7, as the dxc program would."""

import ctypes
import os
import sys
from ctypes import byref, c_size_t, c_uint32, c_void_p, c_wchar_p
from pathlib import Path
from uuid import UUID

COMPILER, COMPILER_3 = "73e22d93-e6ce-47f3-b5bf-f0664f39c1b0", "228b4687-5a6a-4730-900c-9702b2203f54"
RESULT, BLOB = "58346cda-dde7-4497-9461-6f87af5e0659", "8ba5fb08-5195-40e2-ac58-0d989c3a0102"
INHERITED = 5  # IUnknown's three methods, and the two destructors that it has on Linux
OBJECT, ERRORS, PDB = 1, 2, 3


class Buffer(ctypes.Structure):
    _fields_ = (("data", ctypes.c_char_p), ("size", c_size_t), ("code_page", c_uint32))


def call(this, method, *arguments):
    table = ctypes.cast(this, ctypes.POINTER(ctypes.POINTER(c_void_p)))[0]
    function = ctypes.CFUNCTYPE(c_size_t, *[c_void_p] * (1 + len(arguments)))(table[INHERITED + method])
    return function(this, *arguments)


def output(result, kind):
    blob = c_void_p()
    call(result, 4, kind, UUID(BLOB).bytes_le, byref(blob), None)
    return ctypes.string_at(call(blob, 0), call(blob, 1)) if blob else b""


library, source, out, *options = sys.argv[1:]
compiler, result = c_void_p(), c_void_p()
ctypes.CDLL(library).DxcCreateInstance(UUID(COMPILER).bytes_le, UUID(COMPILER_3).bytes_le, byref(compiler))
text = Path(source).read_bytes()
argv = (c_wchar_p * (1 + len(options)))(source, *options)
call(compiler, 0, byref(Buffer(text, len(text), 65001)), argv, len(argv), None, UUID(RESULT).bytes_le, byref(result))
if not (code := output(result, OBJECT)):
    print(output(result, ERRORS).decode(), file=sys.stderr, flush=True)
    os._exit(1)
Path(out).write_bytes(code)
if "-Fd" in options:
    Path(options[options.index("-Fd") + 1]).write_bytes(output(result, PDB))
os._exit(0)  # the library's exit handler can wait forever on a mutex
