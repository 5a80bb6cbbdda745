"""Implements `--redact`, which cuts each path to its base name and removes the values of macros."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from ...parsers.paths import base_name
from ...parsers.privacy import TextKind
from ...parsers.sentences import (
    Composed,
    FilePath,
    FolderPath,
    ForeignText,
    SavedText,
    SectionName,
    Spelled,
    SymbolName,
)
from ..model.map_strings import map_strings
from .phrases import Phrases

_MARKS: dict[type, TextKind] = {
    FilePath: TextKind.PRIVATE,
    FolderPath: TextKind.FOLDER,
    SymbolName: TextKind.SYMBOL,
    ForeignText: TextKind.FOREIGN,
}
_FOLDER = "<folder>"
_HOME = r"(?i)[/\\](?:home\d*|users|documents and settings)[/\\]+[^/\\]+[/\\]*$"
_FILE_ENDING = r"\.(?:c|cc|cpp|cxx|cu|cuh|h|hpp|hip|cl|f90|py|o|a|so|ptx|cubin)"
_ROOT = r"(?:[/\\]|[A-Za-z]:[/\\])"
_OPTION = r"'?(?:--?[\w+-]+[=,](?:-[ILBF])?|-(?:isystem|iquote|idirafter|include|[ILBFo]))?"

# Some tools record their arguments without quoting, so a value or a path runs on until the next option. A space that
# is known to lie inside an argument is held as a NUL meanwhile.
_MACRO_VALUE = (
    r"""((?:^|(?<=[\s\0,='"]))(?:-D|--define-macro[= ]|/D(?=[A-Z_]+=))'?\s*['"]?[\w$]+(?:\([\w,\0 .]*\))?)="""
    rf"""(?:\\?"[^"]*"|(?!\s+'?-[-A-Za-z]|\s+\S+{_FILE_ENDING}(?:\s|$)).)*"""
)
_NEXT_ARGUMENT = rf"[\s\0]+'?-[-A-Za-z]|[\s,=:;]'?{_ROOT}|{_FILE_ENDING}\s"
_PATH_IN_COMMAND = (
    rf"""(?:^|(?<=[\s,=:;"])|(?<=\0)(?=-))(?P<option>{_OPTION})"""
    rf"""(?P<path>(?:[A-Za-z]:)?(?:[^\s\0,=:;'"/\\]|\0(?!-))*+[/\\](?:(?:(?!{_NEXT_ARGUMENT}).)*[/\\])?"""
    r"""(?:[^\s\0,;:='"]|\0(?!-))*"""
    r"""(?: [^\s,;:='"./\\-]+(?![^\s']))*)"""
)
# An argument that is known to have a space inside is one path, unless it starts with an option that takes none.
_WHOLE_ARGUMENT = rf"(?<![^ ])(?=[^ ]*\0)(?P<option>(?>{_OPTION}))(?P<path>(?!-)[^ ]*[/\\][^ =]*)"
_FOLDER_OPTION = (
    r"(?<!\w)-(?:[ILBF]|i(?:system|quote|dirafter)|[\w-]*(?:prefix-map|dir|directory|path|sysroot))"
    r"[\s\0=,']*(?:[^\s\0]*,)?$"
)
_LONGEST_OPTION = 60
# In another program's message, an absolute path runs on over spaces, up to the end of the clause or of a file's name.
_CLAUSE_END = rf"""[,;:.]\s|["`]|'\s|\s['(]?(?:-|{_ROOT})|\.[A-Za-z]\w*\s"""
_PATH_IN_MESSAGE = (
    rf"""(?:^|(?<=[\s,=:;!"'`(]))(?P<option>{_OPTION})(?P<path>"""
    rf"""(?:{_ROOT}(?:(?!{_CLAUSE_END}).)*|(?:[^\s,=:;!"'`(/\\][^\s,=;!"`(]*))[/\\][^\s,=:;!"'`)]*)"""
)
# A compiler built from source names its repository. Other slashes, as in `DPC++/C++`, are no paths.
_REPOSITORY = r"(?<![\w+.])(?:[\w+]+://|\w+@[\w.-]+:|/|[A-Za-z]:\\)[^()]*?(?=\s+[0-9a-f]{7,}|\)|$)"


class PathRedactor:
    """A mapper for `map_strings` that redacts paths and macro values.

    It first collects the paths in the fields of `result`, so that it also finds them in text that has no marks.
    """

    def __init__(self, result: object) -> None:
        self.known: dict[TextKind, set[str]] = defaultdict(set)
        map_strings(result, self._learn)
        cut = {path: self.path(path) for path in self.known[TextKind.PRIVATE] if _last_name(path) != path}
        folders = {folder: _FOLDER for folder in self.known[TextKind.FOLDER] if base_name(folder) not in ("", folder)}
        self._paths = Phrases(cut | folders)
        self._changes: dict[TextKind, Callable[[str], str]] = {
            TextKind.PRIVATE: cache(self.path),
            TextKind.PUBLIC: str,
            TextKind.FOLDER: lambda folder: _FOLDER,
            TextKind.SYMBOL: cache(self._symbol_or_position),
            TextKind.SENTENCE: cache(self._paths.replaced),  # This catches a path that lost its mark.
            TextKind.FOREIGN: cache(self.foreign_text),
            TextKind.PRODUCER: cache(self._producer),
        }
        self._command_line = cache(self.command_line)

    def __call__(self, holds: TextKind, texts: Sequence[str]) -> Sequence[str]:
        if holds is TextKind.ARGUMENT:
            return self._command_line(tuple(texts))
        return [self._changed(holds, text) for text in texts]

    def path(self, path: str) -> str:
        """Return the redacted form of a file's path."""
        return _last_name(_without_macro_values(path))

    def symbol(self, name: str) -> str:
        """Return the redacted form of a symbol. `--redact` alone keeps it."""
        return name

    def section(self, name: str) -> str:
        """Return the redacted form of a section's name. `--redact` alone keeps it."""
        return name

    def foreign_text(self, text: str) -> str:
        """Redact text that another program wrote, in which paths must be found by their shape."""
        text = _without_macro_values(self._paths.replaced(text))
        return re.sub(_PATH_IN_MESSAGE, lambda found: (found["option"] or "") + self.path(found["path"]), text)

    def command_line(self, arguments: tuple[str, ...]) -> list[str]:
        """Redact the arguments of one command together, since a path may have been split among several."""
        line = _without_macro_values(" ".join(self._paths.replaced(word).replace(" ", "\0") for word in arguments))
        for pattern in (_WHOLE_ARGUMENT, _PATH_IN_COMMAND):
            line = re.sub(pattern, _cut_in_command, line)
        return [argument.replace("\0", " ") for argument in line.split(" ")]

    def _changed(self, holds: TextKind, text: str) -> str:
        """Return `text` redacted by its mark or, if it has none, by what its field holds."""
        match text:
            case "":
                return ""
            case Composed():
                return "".join(self._changed(TextKind.SENTENCE, part) for part in text.parts)
            case Spelled():
                return text.spell(self._changed(TextKind.SENTENCE, text.value))
            case SavedText():
                return "<redacted>"
            case SectionName():
                return self.section(text)
        return self._changes[_MARKS.get(type(text), holds)](text)

    def _symbol_or_position(self, text: str) -> str:
        """Redact a symbol, or a FILE:LINE query of `where`. No symbol ends in a colon and a number."""
        found = re.fullmatch(r"(?s)(.+?)((?::\d+){1,2})\s*", text)
        return self.path(found[1]) + found[2] if found else self.symbol(text)

    def _producer(self, producer: str) -> str:
        name, dash, options = producer.partition(" -")
        name = re.sub(_REPOSITORY, lambda found: self.path(found[0]), name)
        return " ".join([name, *self.command_line(tuple(f"-{options}".split(" ")))]) if dash else name

    def _learn(self, holds: TextKind, texts: Sequence[str]) -> Sequence[str]:
        for text in texts:
            self.known[_MARKS.get(type(text), holds)].add(text)
        return texts


def _without_macro_values(text: str) -> str:
    return re.sub(_MACRO_VALUE, r"\1", text)


def _cut_in_command(found: re.Match[str]) -> str:
    """Return an option with the last name of its file. Of a folder not even that is kept."""
    before = found.string[max(0, found.start("path") - _LONGEST_OPTION) : found.start("path")]
    return found["option"] + (_FOLDER if re.search(_FOLDER_OPTION, before) else _last_name(found["path"]))


def _last_name(path: str) -> str:
    """Return the base name of a path, or `~` for a home folder, whose base name is its user's name."""
    name = base_name(path)
    is_home = re.match(_ROOT, path) and re.search(_HOME, path)
    return "~" if is_home and not re.search(_FILE_ENDING + "$", name) else name or path
