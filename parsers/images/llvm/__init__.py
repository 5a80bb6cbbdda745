"""Reads the debug info of an LLVM module, whether it came as bitcode, as text or inside a DXIL container."""
