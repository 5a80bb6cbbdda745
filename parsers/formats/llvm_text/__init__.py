"""Reads the debug info of LLVM IR text (`.ll`), and no more of the module than that needs."""
