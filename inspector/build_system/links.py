"""Reads the link commands that CMake and Meson record, which `compile_commands.json` leaves out."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .build_files import ninja_paths, text_of, without_ninja_escapes
from .database import UnreadableCommand, split_command, with_response_files

_NINJA_LINK = r"(?m)^build ((?:\$.|[^:$\n])+): (\w*LINKER\S*)(.*)((?:\n +.*)*)"
_NINJA_FLAGS = ("LANGUAGE_COMPILE_FLAGS", "FLAGS", "ARCH_FLAGS", "LINK_FLAGS", "ARGS", "LINK_ARGS")


class LinkCommand(NamedTuple):
    """A command that links or archives objects."""

    output: str
    """The absolute path of the file that it writes."""
    object_folder: str
    """The absolute path of the folder for the objects of its target."""
    inputs: frozenset[str]
    arguments: tuple[str, ...]
    kind: str
    """What it makes, in the words of CMake's variables: STATIC, SHARED, MODULE or EXE."""
    is_device_link: bool
    """Whether it is nvcc's separate link of the device code."""


class Links:
    """The links of one build folder, which are read only if a fix changes one."""

    def __init__(self, folder: str) -> None:
        self._folder = os.path.abspath(folder)

    def of_object(self, path: str | None) -> list[LinkCommand]:
        """Return the links that take the device code of an object, directly or from a static library."""
        direct = self._by_input.get(path or "", [])
        indirect = (
            link for archive in direct if archive.kind == "STATIC" for link in self._by_input.get(archive.output, [])
        )
        links = [link for link in dict.fromkeys((*direct, *indirect)) if link.kind != "STATIC"]
        with_device_link = {link.object_folder for link in links if link.is_device_link}
        return [link for link in links if link.is_device_link or link.object_folder not in with_device_link]

    @cached_property
    def _by_input(self) -> dict[str, list[LinkCommand]]:
        by_input: dict[str, list[LinkCommand]] = {}
        for link in (*self._from_ninja(), *self._from_makefiles()):
            for path in link.inputs:
                by_input.setdefault(path, []).append(link)
        return by_input

    def _from_ninja(self) -> Iterator[LinkCommand]:
        for file in (Path(self._folder, "build.ninja"), *sorted(Path(self._folder).glob("CMakeFiles/impl-*.ninja"))):
            for outputs, rule, inputs, body in re.findall(_NINJA_LINK, text_of(file)):
                values = dict(re.findall(r"(?m)^ +(\w+) = (.*)", without_ninja_escapes(body)))
                output = ninja_paths(outputs)[0]
                with suppress(ValueError):
                    yield LinkCommand(
                        output=_absolute(self._folder, output),
                        object_folder=_absolute(self._folder, values.get("OBJECT_DIR", f"{output}.p")),
                        inputs=frozenset(_absolute(self._folder, name) for name in ninja_paths(inputs.split("||")[0])),
                        arguments=tuple(split_command(" ".join(values.get(name, "") for name in _NINJA_FLAGS))),
                        kind=_kind_of_rule(rule),
                        is_device_link="DEVICE_LINKER" in rule,
                    )

    def _from_makefiles(self) -> Iterator[LinkCommand]:
        for object_folder in text_of(self._folder, "CMakeFiles/TargetDirectories.txt").splitlines():
            folder = os.path.dirname(os.path.dirname(object_folder))
            for name in ("dlink.txt", "link.txt"):
                with suppress(ValueError, IndexError, UnreadableCommand):
                    line = text_of(object_folder, name).partition("\n")[0]
                    words = with_response_files(split_command(line), folder)
                    is_archive = "-o" not in words
                    output = words[2] if is_archive else words[words.index("-o") + 1]  # ar qc LIBRARY OBJECTS
                    yield LinkCommand(
                        output=_absolute(folder, output),
                        object_folder=os.path.normpath(object_folder),
                        inputs=frozenset(_absolute(folder, word) for word in words if word != output),
                        arguments=tuple(words),
                        kind="STATIC" if is_archive else _kind_of_command(words),
                        is_device_link=name == "dlink.txt",
                    )


def _kind_of_rule(rule: str) -> str:
    kind = re.search(r"(STATIC|SHARED|MODULE)(?:_LIBRARY)?_LINKER", rule)
    return kind[1] if kind else "EXE"


def _kind_of_command(words: list[str]) -> str:
    if "-shared" not in words:
        return "EXE"
    return "SHARED" if any("-soname" in word for word in words) else "MODULE"


def _absolute(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path))
