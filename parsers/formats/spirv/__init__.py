"""SPIR-V, as words and as a module."""
