"""LLVM bitcode, read from the bitstream so that no LLVM release is too new."""
