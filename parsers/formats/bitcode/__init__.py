"""Reads LLVM bitcode directly from the bitstream, so that no LLVM release is too new."""
