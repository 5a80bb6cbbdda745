"""Answers `where DUMP`: what faulted in a CUDA core dump, where, and with which stack.

Start at `run`. `find_dump` locates the dump among the inputs, `stacks` describes each group of threads, and `calls`
turns an address into a place by the same code as `where FUNCTION+OFFSET`.
"""
