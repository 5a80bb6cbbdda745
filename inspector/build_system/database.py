"""Reads `compile_commands.json`, as clangd does."""

import json
import os
import re
import shlex
import stat
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ...parsers.binary.files import shown_path
from ...parsers.provenance import OptionsOrigin, RecordedOptions
from ...parsers.sentences import FilePath, sentence
from ..errors import UsageError
from ..toolchains import commands as compilers

_WORD = re.compile(r"""(?s)([^\s"'\\]++)(?!\S)|((?:[^\s"'\\]++|\\.|"(?:[^"\\]++|\\.)*+"|'[^']*+'|["'\\].*)++)""")
_LARGEST_RESPONSE_FILE = 16 << 20
_MOST_RESPONSE_FILES = 64  # of one command; ends a file that names itself


class CompileCommand(NamedTuple):
    """A compile that makes device code."""

    source: str  # absolute
    output: str | None  # absolute
    recorded: RecordedOptions


class Database(NamedTuple):
    path: str
    modified: float
    commands: list[CompileCommand]
    root: str  # the folder that holds every source
    left_out: list[str]  # the sources whose commands are not known in full, each with the reason


class _Unreadable(Exception):
    pass


def read(build: str) -> Database:
    """`build` is the file, or its folder."""
    path = os.path.join(build, OptionsOrigin.COMPILE_COMMANDS) if os.path.isdir(build) else build
    entries = _entries(path)
    commands, sources, left_out = [], [], []
    for number, entry in enumerate(entries, 1):
        try:
            folder, source, arguments, output = _fields(entry)
        except ValueError as error:
            raise UsageError(sentence("{}: entry {}: {}", FilePath(shown_path(path)), number, error)) from None
        folder = os.path.join(os.path.dirname(os.path.abspath(path)), folder)
        source = os.path.normpath(os.path.join(folder, source))
        sources.append(source)
        try:
            arguments = compilers.without_launcher(_with_response_files(arguments, folder))
        except _Unreadable as error:
            left_out.append(sentence("{}: {}", FilePath(source), error.args[0]))
            continue
        if tool := compilers.device_compiler(arguments, source):
            output = output or _output_in(arguments)
            output = output and os.path.normpath(os.path.join(folder, output))
            commands.append(
                CompileCommand(source, output, RecordedOptions(tool, OptionsOrigin.COMPILE_COMMANDS, tuple(arguments)))
            )
    return Database(path, os.path.getmtime(path), list(dict.fromkeys(commands)), _root(sources), left_out)


def _entries(path: str) -> list[object]:
    try:
        entries = json.loads(Path(path).read_bytes())
    except FileNotFoundError:
        how = "CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, Meson always, and Bear for other builds"
        raise UsageError(sentence("{} does not exist; {}", FilePath(shown_path(path)), how)) from None
    except OSError as error:
        raise UsageError(sentence("{}: {}", FilePath(shown_path(path)), error.strerror)) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(sentence("{} is not JSON: {}", FilePath(shown_path(path)), error)) from None
    if not isinstance(entries, list):
        raise UsageError(sentence("{}: expected a list of compile commands", FilePath(shown_path(path))))
    return entries


def _fields(entry: object) -> tuple[str, str, Sequence[str], str | None]:
    if not isinstance(entry, dict):
        raise ValueError("expected an object")
    folder, source, output, arguments = map(entry.get, ("directory", "file", "output", "arguments"))
    if not (isinstance(folder, str) and isinstance(source, str)):
        raise ValueError('expected "directory" and "file"')
    if arguments is None and isinstance(command := entry.get("command"), str):
        arguments = _split(command)
    if not (arguments and isinstance(arguments, list) and all(isinstance(word, str) for word in arguments)):
        raise ValueError('expected a "command", or a list of "arguments"')
    return folder, source, arguments, output if isinstance(output, str) else None


def _split(text: str) -> list[str]:
    if os.name == "nt":  # where a backslash escapes only a quote
        text = re.sub(r'\\(?!")', r"\\\\", text).replace("'", "\\'")
    # shlex reads a character at a time. Giving it only the words that need it is 30 times as fast.
    return [word for plain, quoted in _WORD.findall(text) for word in ([plain] if plain else shlex.split(quoted))]


def _with_response_files(arguments: Sequence[str], folder: str) -> list[str]:
    opened = 0

    def expanded(words: Sequence[str]) -> Iterator[str]:
        nonlocal opened
        for word in compilers.with_response_files_marked(words):
            if not word.startswith("@"):
                yield word
                continue
            opened += 1
            if opened > _MOST_RESPONSE_FILES:
                raise _Unreadable(f"it takes more than {_MOST_RESPONSE_FILES} response files")
            yield from expanded(_response_file(os.path.join(folder, word[1:])))

    return list(expanded(arguments))


def _response_file(path: str) -> list[str]:
    try:
        found = os.stat(path)
        if not stat.S_ISREG(found.st_mode) or found.st_size > _LARGEST_RESPONSE_FILE:
            raise _Unreadable(sentence("its response file {} is no regular file of a plausible size", FilePath(path)))
        with open(path, "rb") as file:
            text = file.read(found.st_size).decode("utf-8-sig")
        return _split(text)
    except OSError as error:
        raise _Unreadable(
            sentence("its response file {} cannot be read ({})", FilePath(path), error.strerror)
        ) from None
    except ValueError as error:
        raise _Unreadable(sentence("its response file {} cannot be read ({})", FilePath(path), error)) from None


def _output_in(arguments: Sequence[str]) -> str | None:
    after = (following for word, following in pairwise(arguments) if word == "-o")
    return next(after, None)


def _root(sources: Sequence[str]) -> str:
    try:
        return os.path.commonpath([os.path.dirname(source) for source in sources])
    except ValueError:  # none, or on several drives
        return ""
