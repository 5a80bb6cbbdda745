"""LLVM IR as text (`.ll`), read only as far as its debug info goes."""
