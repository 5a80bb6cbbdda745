"""Demangles symbol names, and removes the parts of them that change from one checkout to the next."""

import os
import re
from _thread import get_ident
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .demangle_child import GuardedDemangler

# The demangler recurses once for each level of nesting. Real names stay under 3,000 characters.
_LONGEST_HARMLESS = 4096
_BACK_REFERENCE, _HARMLESS_REFERENCES = r"[ST][0-9A-Z]{0,3}_", 10
_OPENMP_FILE_ID = r"(?<=__omp_offloading_)[0-9a-f]+_[0-9a-f]+_"  # These are the source's device and inode.
_CLANG_UNIT_HASH = r"(?:\.|__|_\$_)(?:intern|static|anon)(?:\.|__|_\$_)[0-9a-f]+"
# nvcc names a module hash_N_SOURCE_hash[_pid]. CUB and Thrust put their release and the targets in a namespace.
# Only the length in front tells where such an identifier ends.
_CHANGING_IDENTIFIER = (
    r"(?P<length>\d{2,3})"
    r"(?:(?P<module>_GLOBAL__N__|_INTERNAL_|__)[0-9a-f]{8}_(?P<source>\d{1,3})_|(?P<library>CUB|THRUST|_V)_\d{6}_)"
)

# Each process and thread has its own demangler, since two that shared a pipe would get each other's replies.
_demanglers: dict[tuple[int, int], "GuardedDemangler"] = {}


class _NoAnswer(Exception):
    """The child demangler failed. This is raised rather than returned, so that the failure is not cached."""


def demangled(name: str) -> str:
    """Return a symbol's demangled signature, or its name without nvcc's static prefix if demangling fails."""
    return signature_of(name) or without_static_prefix(name)


def signature_of(name: str) -> str | None:
    """Return the demangled signature, or the name itself if it is not mangled.

    Return None if demangling would take too much time or memory, or could not run.
    """
    try:
        return _signature_of(name)
    except _NoAnswer:
        return None


@contextmanager
def demangling() -> Iterator[None]:
    """Stop this thread's child demangler, if one was started, when the context ends."""
    try:
        yield
    finally:
        if demangler := _demanglers.pop((os.getpid(), get_ident()), None):
            demangler.stop()


@lru_cache(maxsize=1 << 16)
def _signature_of(name: str) -> str:
    name = without_static_prefix(name)
    if not name.startswith(("_Z", "?")) or not (name.isascii() and name.isprintable()):
        return name
    is_harmless = len(name) <= _LONGEST_HARMLESS and len(re.findall(_BACK_REFERENCE, name)) <= _HARMLESS_REFERENCES
    if is_harmless and name.startswith("_Z"):
        from pydemumble import demangle

        return demangle(name) or name
    from .demangle_child import GuardedDemangler

    signature = _demanglers.setdefault((os.getpid(), get_ident()), GuardedDemangler()).demangle(name)
    if signature is None:
        raise _NoAnswer
    return signature


@lru_cache(maxsize=1 << 16)
def stable_name(name: str) -> str:
    """Return the symbol without the hashes, file ids and library versions that differ between builds."""
    name = re.sub(_CLANG_UNIT_HASH, "", re.sub(_OPENMP_FILE_ID, "", name))
    for found in reversed(list(re.finditer(_CHANGING_IDENTIFIER, name))):
        digits, marker = found["length"], found["module"] or found["library"]
        source = name[found.end() : found.end() + int(found["source"] or 0)]
        if int(digits) > len(found[0]) + len(source) + 90:  # The first digit ends the previous identifier.
            digits = digits[1:]
        start = found.end("length")
        name = name[: start - len(digits)] + marker + source + name[start + int(digits) + (marker == "__") :]
    return name


def without_static_prefix(name: str) -> str:
    """Return the symbol without its `__nv_static_` prefix.

    With relocatable device code, nvcc puts the module's name before a symbol of internal linkage.
    """
    found = re.match(r"__nv_static_(\d{1,3})_", name)
    return (found and name[found.end() + int(found[1]) + 1 :]) or name
