"""What a build folder tells of the CMake code that configured it. Whatever cannot be read counts as empty."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

_NINJA_FILES = ("build.ninja", "CMakeFiles/common.ninja")
_COMMENT = r'(?s)("(?:[^"\\]|\\.)*+")|#\[(=*)\[.*?\]\2\]|#[^\n]*'
_CALL = r"(?m)^[ \t]*(\w+)[ \t]*\(\s*([^\s)]*)\s*(\w*)"
_SETS_NOTHING = ("if", "elseif", "message", "option")


class CMakeLocation(NamedTuple):
    file: str  # from the top of the source tree
    line: int
    target: str | None  # where the call is for one that it names


class CMakeFiles:
    def __init__(self, folder: str) -> None:
        self._folder = os.path.abspath(folder)

    @cached_property
    def cache(self) -> dict[str, str]:
        return dict(re.findall(r"(?m)^(CMAKE_\w+):\w+=(.*)$", _text(self._folder, "CMakeCache.txt")))

    @cached_property
    def compilers(self) -> dict[str, str]:
        """By language. One that a toolchain file chose is not in the cache."""
        version = ".".join(self.cache.get(f"CMAKE_CACHE_{part}_VERSION", "") for part in ("MAJOR", "MINOR", "PATCH"))
        texts = map(
            _text, Path(self._folder).glob(f"CMakeFiles/{re.sub(r'[^0-9.]', '', version)}*/CMake*Compiler.cmake")
        )
        return dict(re.findall(r'(?m)^set\(CMAKE_([A-Za-z]+)_COMPILER "(.*)"\)', "\n".join(texts)))

    def places_of(self, flags: str, target: str) -> list[CMakeLocation]:
        """The lines that may give `target` these flags."""
        words = r"""[\s;"]+""".join(map(re.escape, flags.split()))
        places = []
        for file, code in self._code.items():
            for found in re.finditer(rf"(?<![\w-]){words}(?![\w=-])", code):
                *_, (call, first, second) = [("", "", ""), *re.findall(_CALL, code[: found.start()])]
                named = first if call.lower() == "target_compile_options" and "$" not in first else None
                is_passed_on = re.search(r"\b(?:PUBLIC|INTERFACE)\b[^()]*\Z", code[: found.start()])
                takes_out = first in ("REPLACE", "REMOVE_ITEM", "FILTER") or second == "REPLACE"
                if (named in (None, target) or is_passed_on) and call.lower() not in _SETS_NOTHING and not takes_out:
                    places.append(CMakeLocation(file, code.count("\n", 0, found.start()) + 1, named))
        return list(dict.fromkeys(places))

    @cached_property
    def _code(self) -> dict[str, str]:
        """The project's own files that CMake read, with their comments blanked."""
        top = self.cache.get("CMAKE_HOME_DIRECTORY")
        paths = (Path(os.path.normpath(os.path.join(self._folder, name))) for name in self._inputs())
        own = (path for path in paths if top and path.is_relative_to(top) and "CMakeFiles" not in path.parts)
        return {
            path.relative_to(top or "").as_posix(): re.sub(_COMMENT, _blanked, _text(path))
            for path in own
            if path.name == "CMakeLists.txt" or path.suffix == ".cmake"
        }

    def _inputs(self) -> Iterator[str]:
        """Each generator lists them, to know when CMake must run again."""
        for names in re.findall(
            r"(?s)set\(CMAKE_MAKEFILE_DEPENDS(.*?)\n *\)", _text(self._folder, "CMakeFiles/Makefile.cmake")
        ):
            yield from re.findall(r'"(.*)"', names)
        for file in _NINJA_FILES:
            for names in re.findall(r": RERUN_CMAKE (.*)", _text(self._folder, file)):
                yield from (re.sub(r"\$(.)", r"\1", name) for name in re.findall(r"(?:\$.|\S)+", names))


def _blanked(found: re.Match[str]) -> str:
    return found[1] or "\n" * found[0].count("\n")


def _text(*parts: str | Path) -> str:
    with suppress(OSError, ValueError):
        if (path := Path(*parts)).is_file():
            return path.read_text("utf-8-sig", "replace")
    return ""
