"""Reads SPIR-V, as a stream of words and as a module."""
