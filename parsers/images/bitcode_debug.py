"""The former home of what is now in llvm/metadata.py."""

from .llvm.metadata import compile_units as compile_units
