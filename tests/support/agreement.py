"""Puts the same questions to debugaudit and to a debugger, for one image."""

import posixpath
from typing import NamedTuple

from debugaudit.inspector.commands.where.breakpoints import breakpoints
from support.samples import SAMPLES

_SOURCE_LINES = {}
for _path in SAMPLES.glob("*/src/*"):
    _SOURCE_LINES[_path.name] = max(_SOURCE_LINES.get(_path.name, 0), _path.read_bytes().count(b"\n"))


class LineAnswers(NamedTuple):
    file: str
    line: int
    ours: list  # of Breakpoint
    theirs: list  # of Stop

    @property
    def we_say_yes(self):
        return any(found.lands_on == self.line for found in self.ours)

    @property
    def agree(self):
        """For a line with code, on every line where `break` stops. For one without, that it does not stop there."""
        landed = {stop.line for stop in self.theirs}
        return {found.lands_on for found in self.ours} - {None} == landed if self.ours else self.line not in landed


class VariableAnswers(NamedTuple):
    """Whether a name has a location anywhere in a function. None where it is not described."""

    function: object
    name: str
    ours: bool | None
    theirs: bool | None

    @property
    def agree(self):
        return self.ours == self.theirs


def line_answers(view, debugger):
    """For every line of the samples' own sources, and for the lines with code of any other file."""
    places = {(posixpath.basename(row.file), row.line) for f in view.functions() for row in view.rows(f) if row.line}
    for name in {posixpath.basename(file.path) for file in view.files()}:
        places |= {(name, line) for line in range(1, _SOURCE_LINES.get(name, 0) + 1)}
    places = sorted(places)
    stops = debugger.breakpoints([f"{file}:{line}" for file, line in places])
    return [LineAnswers(file, line, breakpoints(view, file, line), stops[f"{file}:{line}"]) for file, line in places]


def variable_answers(view, debugger):
    listed = debugger.variables()
    answers = []
    for function in view.functions():
        named = view.dwarf.named_variables(view.symbol_of(function))
        ours, theirs = _anywhere((v.name, v.is_located) for v in named), _anywhere(listed.get(function.name, ()))
        answers += [VariableAnswers(function, name, ours.get(name), theirs.get(name)) for name in ours | theirs]
    return answers


def _anywhere(pairs):
    return dict(sorted(pairs))  # True sorts last
