"""Interprets LLVM's target triples."""

import re

# LLVM 23 calls amdgcn `amdgpu`. `air` is Apple's Metal, and `spir` covers SPIR-V.
_DEVICES = ("amdgcn", "amdgpu", "r600", "nvptx", "spir", "dxil", "air32", "air64")


def is_device(triple: str) -> bool:
    """Return whether the triple names a GPU target."""
    return triple.startswith(_DEVICES)


def processor_of(triple: str) -> str | None:
    """Return the AMD processor that the triple names, or None.

    LLVM 23 writes `amdgpu9.0a` for gfx90a, and `amdgpu10.3` for the family gfx10-3-generic.
    """
    found = re.match(r"amdgpu(\d+)(?:\.([0-9a-f]+))?(?:-|$)", triple)
    if not found:
        return None
    major, minor = found.groups("")
    return f"gfx{major}{minor}" if len(minor) == 2 else "-".join(filter(None, (f"gfx{major}", minor, "generic")))
