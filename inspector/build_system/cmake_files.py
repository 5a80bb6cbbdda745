"""Reads what a CMake build folder records: its cache, its compilers, and the code that configured it."""

import os
import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

from .build_files import ninja_paths, text_of
from .cmake_code import Call, calls_in

_NINJA_FILES = ("build.ninja", "CMakeFiles/common.ninja")
_TRUE = ("1", "ON", "YES", "TRUE", "Y")


class CMakeFiles:
    """The files of one build folder, each of which is read when it is first needed."""

    def __init__(self, folder: str) -> None:
        self.folder = os.path.abspath(folder)
        self._install_script = cache(lambda folder: text_of(folder, "cmake_install.cmake"))

    @cached_property
    def cache(self) -> dict[str, str]:
        """The values of the cached variables."""
        return {name: value for name, _, value in self._cache_entries}

    @cached_property
    def switches(self) -> dict[str, bool]:
        """The values of the cached Boolean options, without those that the project's code overrides."""
        overridden = {call.variable for call in self.calls if "CACHE" not in call.words or "FORCE" in call.words}
        entries = (entry for entry in self._cache_entries if entry[1] == "BOOL" and entry[0] not in overridden)
        return {name: value.upper() in _TRUE for name, _, value in entries}

    @cached_property
    def configurations(self) -> list[str]:
        """The configurations of a generator that builds several in one folder. Other generators have none."""
        is_multi_config = "Multi-Config" in self.cache.get("CMAKE_GENERATOR", "")
        return self.cache.get("CMAKE_CONFIGURATION_TYPES", "").split(";") if is_multi_config else []

    @cached_property
    def build_type(self) -> str | None:
        """The build type, which may be empty, or None if the folder does not record it.

        A project can override the cached value. The install script has the one that was in force.
        """
        in_force = re.search(r'set\(CMAKE_INSTALL_CONFIG_NAME "(\w*)"\)', self._install_script(self.folder))
        return in_force[1] if in_force else self.cache.get("CMAKE_BUILD_TYPE")

    @cached_property
    def can_be_reconfigured(self) -> bool:
        """Whether CMake would accept the folder. It refuses one that was copied or moved."""
        original = self.cache.get("CMAKE_CACHEFILE_DIR", "")
        return os.path.isdir(original) and os.path.samefile(original, self.folder)

    @cached_property
    def compilers(self) -> dict[str, str]:
        """The compiler of each language. One that a toolchain file chose is not in the cache."""
        version = ".".join(self.cache.get(f"CMAKE_CACHE_{part}_VERSION", "") for part in ("MAJOR", "MINOR", "PATCH"))
        files = Path(self.folder).glob(f"CMakeFiles/{re.sub(r'[^0-9.]', '', version)}*/CMake*Compiler.cmake")
        return dict(re.findall(r'(?m)^set\(CMAKE_([A-Za-z]+)_COMPILER "(.*)"\)', "\n".join(map(text_of, files))))

    @cached_property
    def calls(self) -> list[Call]:
        """The calls in the project's own files that CMake read."""
        top = self.cache.get("CMAKE_HOME_DIRECTORY")
        paths = dict.fromkeys(Path(os.path.normpath(os.path.join(self.folder, name))) for name in self._inputs())
        return [
            call
            for path in paths
            if top and path.is_relative_to(top) and "CMakeFiles" not in path.parts
            if path.name == "CMakeLists.txt" or path.suffix == ".cmake"
            for call in calls_in(path.relative_to(top).as_posix(), text_of(path))
        ]

    def list_files_above(self, binary_folder: str) -> list[str]:
        """Return the `CMakeLists.txt` that made a folder of the build, and then those of its parents."""
        top, files = self.cache.get("CMAKE_HOME_DIRECTORY", ""), []
        for folder in (Path(binary_folder), *Path(binary_folder).parents):
            if not folder.is_relative_to(self.folder):
                break
            recorded = re.match(r"# Install script for directory: (.*)", self._install_script(str(folder)))
            is_in_project = recorded and Path(recorded[1]).is_relative_to(top)
            source = Path(recorded[1]).relative_to(top) if recorded and is_in_project else None
            files.append(((source or folder.relative_to(self.folder)) / "CMakeLists.txt").as_posix())
        return files

    @cached_property
    def _cache_entries(self) -> list[tuple[str, str, str]]:
        """The name, type and value of each entry. CMake quotes a value that ends in a space."""
        entries = re.findall(r"(?m)^(\w[\w.+-]*):(\w+)=(.*)$", text_of(self.folder, "CMakeCache.txt"))
        return [(name, kind, re.sub(r"^'(.*\s)'$", r"\1", value)) for name, kind, value in entries]

    def _inputs(self) -> Iterator[str]:
        """Yield the files that CMake read. Each generator lists them, to know when CMake must run again."""
        makefile = text_of(self.folder, "CMakeFiles/Makefile.cmake")
        for names in re.findall(r"(?s)set\(CMAKE_MAKEFILE_DEPENDS(.*?)\n *\)", makefile):
            yield from re.findall(r'"(.*)"', names)
        for file in _NINJA_FILES:
            for names in re.findall(r": RERUN_CMAKE (.*)", text_of(self.folder, file)):
                yield from ninja_paths(names)
