"""Reads CUDA core dumps, whose layout NVIDIA publishes in cudacoredump.h.

A dump is an ELF file with everything in sections: `sections` finds them, `tables` decodes those that describe the GPU's
threads, and `threads` groups the threads by fault and stack. The program's memory and registers are never read.
"""
