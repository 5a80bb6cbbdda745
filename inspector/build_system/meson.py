"""Meson keeps the objects of a target in `FILE.p`, and describes the build in `meson-info`."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ...parsers.sentences import FilePath, join, sentence
from ..model.fix import BuildEdit
from ..toolchains import commands as compilers
from ..toolchains.commands import Option
from .database import CompileCommand
from .targets import BuildSystem, spelled

_KEYWORDS = {"CUDA": "cuda_args", "C": "c_args", "Fortran": "fortran_args"}
_WITHOUT_DEBUG_FLAGS = "override_options: ['optimization=3']"


def has_written(command: CompileCommand) -> bool:
    return os.path.dirname(command.output or "").endswith(".p")


class Meson(BuildSystem):
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def target_of(self, command: CompileCommand) -> str:
        file = os.path.basename(os.path.dirname(command.output or "")).removesuffix(".p")
        return self._names.get(file, file)

    def edit(
        self, command: CompileCommand, sources: Sequence[str], removed: Sequence[Option], added: Sequence[Option]
    ) -> BuildEdit:
        steps = (self._to_remove(command, removed), self._to_add(command, added) if added else "")
        return BuildEdit(tuple(filter(None, steps)))

    def _to_add(self, command: CompileCommand, options: Sequence[Option]) -> str:
        words = [word for option in options for word in option]
        return sentence(
            "add {}: {} to target {} in meson.build", _keyword(command), words, FilePath(self.target_of(command))
        )

    def _to_remove(self, command: CompileCommand, options: Sequence[Option]) -> str:
        target, keyword, settings = self.target_of(command), _keyword(command), self._settings
        own = compilers.MESON_ADDS.get((command.recorded.tool, str(settings.get("optimization"))))
        steps = []
        if own and (own,) in options:
            steps.append(
                sentence(
                    "add {} to target {} in meson.build, as Meson itself adds {}",
                    _WITHOUT_DEBUG_FLAGS,
                    FilePath(target),
                    own,
                )
            )
        # It may be there a second time.
        if given := [option for option in options if command.recorded.arguments.count(option[0]) > (option == (own,))]:
            is_global = any(option[0] in (settings.get(keyword) or ()) for option in given)
            place = (
                f"the option {keyword}"
                if is_global
                else sentence("the {} of target {}, or of the project", keyword, FilePath(target))
            )
            steps.append(sentence("remove {} from {}", spelled(given), place))
        return join("; ", steps)

    @cached_property
    def _names(self) -> dict[str, str]:
        """Of the targets, by the files that they make."""
        targets = self._info("intro-targets.json")
        return {os.path.basename(file): str(item.get("name")) for item in targets for file in item.get("filename", ())}

    @cached_property
    def _settings(self) -> dict[str, Any]:
        return {str(item.get("name")): item.get("value") for item in self._info("intro-buildoptions.json")}

    def _info(self, name: str) -> list[dict[str, Any]]:
        """Empty where the database was copied out of its build folder."""
        try:
            items = json.loads(Path(self._folder, "meson-info", name).read_bytes())
        except (OSError, ValueError):
            return []
        return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _keyword(command: CompileCommand) -> str:
    language = compilers.language_of(command.recorded, command.source)
    is_cuda_to_meson = command.source.endswith(".cu")
    return _KEYWORDS.get(language, "cpp_args") if language != "CUDA" or is_cuda_to_meson else "cpp_args"
