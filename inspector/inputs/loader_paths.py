"""Lists the places where glibc's loader looks for a library, on this machine or on another with the same files."""

import glob
import os
import re
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from ...parsers.binary.cursor import StringTable, records, unpack_at, window
from ...parsers.binary.files import native_path, open_regular
from ...parsers.errors import ReadError

CACHE = "/etc/ld.so.cache"
_CACHE_MAGIC, _CACHE_HEADER, _CACHE_ENTRY = b"glibc-ld.so.cache1.1", 48, 24
_DEFAULT_FOLDERS = ("/lib64", "/usr/lib64", "/lib", "/usr/lib", "/usr/local/lib")
_PLATFORMS = ("x86_64", "haswell", "xeon_phi", "i?86", "aarch64*", "v[5-8][lb]", "power[0-9]*", "ppc*", "z[0-9]*")
# What each token can stand for, as globs. $LIB is the distribution's choice, and $PLATFORM the processor's.
_TOKENS = {"LIB": ("lib", "lib64", "lib32", "libx32", "lib/*-linux-*"), "PLATFORM": _PLATFORMS}
# Up to glibc 2.36 these folders nest, in this order, below every folder that is searched.
_OLD_HWCAPS = (("tls",), _PLATFORMS, ("avx512_1", "sse2", "atomics", "altivec", "vx*"), ("x86_64", "dfp"))


class SearchPath(NamedTuple):
    """A folder or file that the loader tries."""

    path: str
    is_certain: bool = True
    """Whether the loader tries it on every machine, and not only on some processors or distributions."""


class LoaderPaths:
    """The loader's search folders and its cache, each looked up once."""

    def __init__(self) -> None:
        self._variants: dict[str, list[str]] = {}

    def folders(self, search_path: str | None, origin: str) -> list[SearchPath]:
        """Return the folders that an RPATH, a RUNPATH or LD_LIBRARY_PATH expands to, in search order."""
        entries = search_path.split(":") if search_path else []
        return [place for entry in entries for folder in expand(entry or ".", origin) for place in self._within(folder)]

    def cached(self, name: str) -> list[SearchPath]:
        """Return the paths that ld.so.cache lists for a library's name."""
        return self._cache.get(name, [])

    @cached_property
    def default_folders(self) -> list[SearchPath]:
        """The system's folders, which the loader searches last."""
        multiarch = sorted(glob.glob("/usr/lib/*-linux-*") + glob.glob("/usr/*-linux-*/lib"))
        return [place for folder in (*multiarch, *_DEFAULT_FOLDERS) for place in self._within(SearchPath(folder))]

    def _within(self, folder: SearchPath) -> list[SearchPath]:
        """Return the subfolders that hold builds for particular processors, followed by the folder itself."""
        if folder.path not in self._variants:
            nested = [folder.path]
            for level in _OLD_HWCAPS:
                nested += [found for parent in nested for pattern in level for found in _matching(parent, pattern)]
            self._variants[folder.path] = [*_matching(folder.path, "glibc-hwcaps/*"), *reversed(nested[1:])]
        return [*(SearchPath(variant, is_certain=False) for variant in self._variants[folder.path]), folder]

    @cached_property
    def _cache(self) -> dict[str, list[SearchPath]]:
        """The libraries that ldconfig found, by name. The loader reads this cache, and never ld.so.conf."""
        places: dict[str, list[SearchPath]] = {}
        with suppress(ReadError):  # The loader, too, goes on without a cache that it cannot read.
            data = open_regular(CACHE)
            if (start := bytes(data).find(_CACHE_MAGIC)) >= 0:  # An older format may come first.
                (count,) = unpack_at("=I", data, start + len(_CACHE_MAGIC), CACHE)
                table = window(data, start + _CACHE_HEADER, count * _CACHE_ENTRY, CACHE)
                strings = StringTable(data[start:], CACHE)
                for name, path, hwcaps in records("=4xII4xQ", table):
                    places.setdefault(native_path(strings[name]), []).append(
                        SearchPath(native_path(strings[path]), not hwcaps)
                    )
        return places


def expand(text: str, origin: str) -> list[SearchPath]:
    """Substitute $ORIGIN in `text`. If it has $LIB or $PLATFORM, return every existing path that it can mean."""
    if not re.search(_token("LIB|PLATFORM"), text):
        return [SearchPath(re.sub(_token("ORIGIN"), lambda _: origin, text))]
    patterns = [glob.escape(text)]
    for name, values in _TOKENS.items():
        patterns = [re.sub(_token(name), value, pattern) for pattern in patterns for value in values]
    globs = (re.sub(_token("ORIGIN"), lambda _: glob.escape(origin), pattern) for pattern in dict.fromkeys(patterns))
    return [SearchPath(path, is_certain=False) for pattern in globs for path in sorted(glob.glob(pattern))]


def _token(names: str) -> str:
    return rf"\$(?:(?:{names})\b|\{{(?:{names})\}})"


def _matching(folder: str, pattern: str) -> list[str]:
    return sorted(glob.glob(os.path.join(glob.escape(folder), pattern, "")))
