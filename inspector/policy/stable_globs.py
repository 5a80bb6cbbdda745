"""Makes globs for names, which go on matching when a release changes its version, its wheel tag or a hash."""

import glob
import re

from ..model.globs import Globs
from ..model.selection import plain_name
from ..symbols.openmp import target_region

_HEX = "[0-9a-f]"
_CPYTHON, _STABLE_ABI = ".cpython-[0-9]*.so", ".abi3.so"

# Each pattern finds a part of a path that changes from release to release, and has the glob that stands for it.
_CHANGING = {
    r"-\d[^/]*(?=\.whl$)": "-[0-9]*",
    r"-[0-9a-f]{8}(?=(?:-[0-9a-f]{8})*\.(?:so|\d))": "-" + _HEX * 8,  # auditwheel adds this hash.
    r"-[0-9a-f]{32}(?=\.dll$)": "-" + _HEX * 32,  # delvewheel adds this one.
    r"\.(?:cpython-\d+[\w-]*|abi3)\.so$": _CPYTHON,
    r"(?:(?<=\.cp)|(?<=\.pypy))\d+[\w-]*(?=\.(?:so|pyd)$)": "[0-9]*",
    r"(?<=\.so)(?:\.\d+)+$": "*",
    r"(?<=cpython-)\d+": "[0-9]*",
    r"\d+(?:\.\d+)+(?:\.?(?:a|b|rc|post|dev)\d+)*(?:\+[a-z0-9]+(?:\.(?:g[0-9a-f]+|d?\d+))*)?": "[0-9]*",
}
_ANY_CHANGING = "|".join(f"({pattern})" for pattern in _CHANGING)


def stable_glob(path: str) -> str:
    """Return a glob for the path, with wildcards for the parts that the next release may change."""
    pieces, end = [], 0
    for found in re.finditer(_ANY_CHANGING, path):
        pieces += [literal_glob(path[end : found.start()]), list(_CHANGING.values())[(found.lastindex or 1) - 1]]
        end = found.end()
    return "".join(pieces) + literal_glob(path[end:])


def with_other_tags(path_glob: str) -> Globs:
    """Return a stable glob, and if it is for an extension module, one for its build against the stable ABI."""
    return tuple(dict.fromkeys((path_glob, path_glob.replace(_CPYTHON, _STABLE_ABI))))


def stable_kernel_name(symbol: str) -> str:
    """Return a name that selects the kernel in later builds too. An OpenMP region's symbol has its line in it."""
    region = target_region(symbol)
    return plain_name(region.function if region else symbol)


def literal_glob(text: str) -> str:
    """Return a glob that matches just this text. A character that cannot be typed into a file becomes `?`."""
    return "".join(character if character.isprintable() else "?" for character in glob.escape(text))
