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
from ...parsers.provenance import OptionsOrigin, RecordedOptions, Tool
from ...parsers.sentences import FilePath, FolderPath, Spelled, sentence
from ..errors import UsageError
from ..quoting import for_shell
from ..toolchains import commands as compilers

_WORD = re.compile(r"""(?s)([^\s"'\\]++)(?!\S)|((?:[^\s"'\\]++|\\.|"(?:[^"\\]++|\\.)*+"|'[^']*+'|["'\\].*)++)""")
_NO_SOURCES = (".o", ".obj", ".a", ".lib", ".so", ".txt", ".cmake", ".ninja", ".build", ".util")
_LARGEST_RESPONSE_FILE = 16 << 20
_MOST_RESPONSE_FILES = 64  # This limit for one command also ends a file that names itself.


class CompileCommand(NamedTuple):
    """One entry of the database."""

    source: str
    """The absolute path of the source file."""
    output: str | None
    """The absolute path of the object file."""
    recorded: RecordedOptions


class Database(NamedTuple):
    """The contents of a `compile_commands.json`."""

    path: str
    modified: float
    commands: list[CompileCommand]
    """The commands that show that they compile device code."""
    others: list[CompileCommand]
    """The rest. A launcher or a wrapper may still have sent one of them to a device compiler."""
    root: str
    """The folder that holds every source."""
    left_out: list[str]
    """The sources whose commands are not known in full, each with the reason."""


class UnreadableCommand(Exception):
    """A command has a response file that cannot be read."""


def read(build: str) -> Database:
    """Return the database that `build` names, which is the file or its folder."""
    path = os.path.join(build, OptionsOrigin.COMPILE_COMMANDS) if os.path.isdir(build) else build
    entries = _entries(path)
    commands, others = list[CompileCommand](), list[CompileCommand]()
    sources, left_out = [], []
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, dict) and entry.get("command") == "":
            continue  # `ninja -t compdb` lists the phony rules too.
        try:
            folder, source, arguments, output = _fields(entry)
        except ValueError as error:
            raise UsageError(sentence("{}: entry {}: {}", FilePath(shown_path(path)), number, error)) from None
        if not source or source.endswith(_NO_SOURCES):
            continue  # It also lists links and the rule that runs the generator.
        folder = os.path.join(os.path.dirname(os.path.abspath(path)), folder)
        source = os.path.normpath(os.path.join(folder, source))
        sources.append(source)
        try:
            arguments = compilers.without_launcher(with_response_files(arguments, folder))
        except UnreadableCommand as error:
            left_out.append(sentence("{}: {}", FilePath(source), error.args[0]))
            continue
        tool = compilers.device_compiler(arguments, source)
        output = output or _output_in(arguments)
        output = output and os.path.normpath(os.path.join(folder, output))
        recorded = RecordedOptions(tool or Tool.DRIVER, OptionsOrigin.COMPILE_COMMANDS, tuple(arguments))
        if arguments:
            (commands if tool else others).append(CompileCommand(source, output, recorded))
    return Database(
        path=path,
        modified=os.path.getmtime(path),
        commands=list(dict.fromkeys(commands)),
        others=list(dict.fromkeys(others)),
        root=_root(sources),
        left_out=left_out,
    )


def _how_to_write(path: str) -> str:
    """Return the way to get the missing database at `path`."""
    folder = os.path.dirname(path) or "."
    shown = Spelled(FolderPath(shown_path(folder)), for_shell)
    if os.path.isfile(os.path.join(folder, "build.ninja")):
        # -x expands response files, which Ninja deletes after a build.
        file = Spelled(FilePath(shown_path(path)), for_shell)
        return sentence("write it with: ninja -C {} -t compdb -x > {}", shown, file)
    if os.path.isfile(os.path.join(folder, "CMakeCache.txt")):
        return sentence("write it with: cmake {} -DCMAKE_EXPORT_COMPILE_COMMANDS=ON", shown)
    return "CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, Meson always, and Bear for other builds"


def _entries(path: str) -> list[object]:
    try:
        entries = json.loads(Path(path).read_bytes())
    except FileNotFoundError:
        how = _how_to_write(path)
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
        arguments = split_command(command)
    if not (arguments and isinstance(arguments, list) and all(isinstance(word, str) for word in arguments)):
        raise ValueError('expected a "command", or a list of "arguments"')
    return folder, source, arguments, output if isinstance(output, str) else None


def split_command(text: str) -> list[str]:
    """Return the words of a command line. Raise ValueError if a quote is not closed."""
    if os.name == "nt":  # There a backslash escapes only a quote.
        text = re.sub(r'\\(?!")', r"\\\\", text).replace("'", "\\'")
    # shlex reads a character at a time. Giving it only the words that need it is 30 times as fast.
    return [word for plain, quoted in _WORD.findall(text) for word in ([plain] if plain else shlex.split(quoted))]


def with_response_files(arguments: Sequence[str], folder: str) -> list[str]:
    """Return the arguments with the contents of each response file in place of its name."""
    opened = 0

    def expanded(words: Sequence[str]) -> Iterator[str]:
        nonlocal opened
        for word in compilers.with_response_files_marked(words):
            if not word.startswith("@"):
                yield word
                continue
            opened += 1
            if opened > _MOST_RESPONSE_FILES:
                raise UnreadableCommand(f"it takes more than {_MOST_RESPONSE_FILES} response files")
            yield from expanded(_response_file(os.path.join(folder, word[1:])))

    return list(expanded(arguments))


def _response_file(path: str) -> list[str]:
    try:
        found = os.stat(path)
        if not stat.S_ISREG(found.st_mode) or found.st_size > _LARGEST_RESPONSE_FILE:
            raise UnreadableCommand(
                sentence("its response file {} is no regular file of a plausible size", FilePath(path))
            )
        with open(path, "rb") as file:
            text = file.read(found.st_size).decode("utf-8-sig")
        return split_command(text)
    except OSError as error:
        raise UnreadableCommand(
            sentence("its response file {} cannot be read ({})", FilePath(path), error.strerror)
        ) from None
    except ValueError as error:
        raise UnreadableCommand(sentence("its response file {} cannot be read ({})", FilePath(path), error)) from None


def _output_in(arguments: Sequence[str]) -> str | None:
    after = (following for word, following in pairwise(arguments) if word == "-o")
    return next(after, None)


def _root(sources: Sequence[str]) -> str:
    try:
        return os.path.commonpath([os.path.dirname(source) for source in sources])
    except ValueError:  # There are no sources, or they are on several drives.
        return ""
