"""Finds source text and build paths in a SPIR-V module. Stripping can remove a string's user and leave the string."""

import posixpath
import re
from collections.abc import Iterator

from ..formats.spirv.debug_sets import DebugOpcode
from ..formats.spirv.module import SpirvModule
from ..paths import absolute_folders, base_name, is_absolute

# This matches a path among a command's arguments. One with a single component could be an option, like DXC's /Zi.
_PATH_AMONG_OPTIONS = re.compile(r'(?:[\s="]|(?<!\S)-[A-Z])(/[^\s/"]++/[^\s"]*+|[A-Za-z]:[\\/][^\s"]*+)')
_STATEMENT_IN_BRACES = re.compile(r";\s*+\}")


def source_texts(module: SpirvModule) -> dict[int, str]:
    """Return the embedded source texts, keyed by the id of the string that names the file."""
    pieces: dict[int, list[str]] = {}
    for file, text in module.source_texts:
        pieces.setdefault(file, []).append(text)
    last: list[str] = []
    for instruction in module.debug.values():
        if instruction.number == DebugOpcode.Source:
            text = module.string(instruction.operand(3 if instruction.set_name.endswith(".200") else 1))
            last = [text]
            if text:
                pieces[instruction.operand(0)] = last
        elif instruction.number == DebugOpcode.SourceContinued:
            last.append(module.string(instruction.operand(0)))
    return {file: text for file, parts in pieces.items() if _has_code(text := "".join(parts))}


def has_source_text(module: SpirvModule) -> bool:
    """Return whether the module holds source code, even in a string that nothing uses."""
    loose = (text for text in _strings(module) if "\n" in text.strip() or _STATEMENT_IN_BRACES.search(text))
    return bool(source_texts(module)) or any(map(_has_code, loose))


def folders_in_strings(module: SpirvModule) -> Iterator[str]:
    """Yield the absolute folders in the module's strings and recorded command lines."""
    for text in (*_strings(module), *module.processed):
        if ("/" in text or "\\" in text) and "\n" not in text and not text.startswith("//"):
            paths = [text] if is_absolute(text) and " -" not in text else _PATH_AMONG_OPTIONS.findall(text)
            for path in map(posixpath.normpath, paths):
                yield from absolute_folders([path]) if "." in base_name(path) else [path]


def _strings(module: SpirvModule) -> Iterator[str]:
    return (module.string(result) for result in module.strings if result not in module.printed)


def _has_code(text: str) -> bool:
    """Return whether the text is more than comments, in which glslang puts options and llvm-spirv a checksum."""
    return any(line.strip() and not line.startswith(("//", "#line")) for line in text.splitlines())
