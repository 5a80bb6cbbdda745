"""Finds the lines of a project's CMake code that give a flag to a target."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from .cmake_code import Branch, Call, all_hold, is_let_through, is_taken
from .cmake_files import CMakeFiles

_FLAGS_VARIABLE = r"CMAKE_([A-Za-z]+|[A-Z]+_LINKER)_FLAGS(?:_([A-Z]+))?"
_COMPILE_CALLS = ("target_compile_options", "add_compile_options", "add_definitions")
_LINK_CALLS = ("target_link_options", "add_link_options", "target_link_libraries")
_PROPERTY_CALLS = ("set_property", "set_target_properties", "set_source_files_properties")
_ONLY_READING_CALLS = ("message", "option", "string", "list")
_FLAG_SETTING_CALLS = (*_COMPILE_CALLS, "target_compile_definitions", "add_compile_definitions", "set", "string")
_DEBUG_OPTION_NAME = r"(?i)debug|dbg|line_?info|profil|symbol"
_DEBUG_FLAG = r"-(?:G|g[\w-]*|O[0g]|lineinfo|Xarch_\w+|-device-debug|-generate-line-info|-?dopt|src-in-ptx)"
_UNDER_AN_OPTION = r"\$<(?:\$<AND:[^\s]*?)?\$<BOOL:\$\{(\w+)\}>[^\s:]*(?::\w+>+)?:[^>]*\Z"
_USUAL_CONFIGURATIONS = ("", "Debug", "Release", "RelWithDebInfo", "MinSizeRel")
_MOST_VARIABLES = 3  # A flag is followed through this many of the project's own variables.


class Receiver(NamedTuple):
    """The compile or the link of a target, which got the flag."""

    target: str
    list_files: tuple[str, ...]
    """The `CMakeLists.txt` of the target's folder, and then those of its parents."""
    configuration: str | None
    languages: tuple[str, ...]
    is_link: bool


class Origin(NamedTuple):
    """A line that gives the flag, or may give it."""

    file: str
    line: int
    is_certain: bool
    is_confined: bool
    """Whether the line is for the receiver's configuration alone."""
    variable: str | None
    """The variable of CMake's own, such as `CMAKE_CUDA_FLAGS`, through which the flag comes."""
    takes_expressions: bool
    """Whether a generator expression can stand in the flag's place."""
    switch: str | None
    """The setting of one of the project's options, such as `KERNEL_DEBUG=OFF`, that turns the line off."""


class OriginFinder:
    """Searches the code that configured one build folder."""

    def __init__(self, files: CMakeFiles) -> None:
        self._files = files
        self._mentions = cache(self._find_mentions)

    def origins(self, flags: str, receiver: Receiver) -> list[Origin]:
        """Return the lines that can give these flags to the receiver."""
        words = r"""[\s;"]+""".join(map(re.escape, flags.split()))
        return list(dict.fromkeys(self._origins(rf"(?<![\w-]){words}(?![\w=-])", receiver, _MOST_VARIABLES)))

    def is_overwritten(self, variable: str, receiver: Receiver) -> bool:
        """Return whether the project may replace the cached value of a variable, so that `-D` has no effect."""
        return any(
            ("FORCE" in call.words or ("CACHE" not in call.words and f"${{{variable}}}" not in call.text))
            and all_hold([self._is_run(call, receiver), self._is_in_scope(call, receiver)]) is not False
            for call, _ in self._mentions(rf'^\s*"?{re.escape(variable)}\b')
            if call.name == "set"
        )

    def _origins(self, pattern: str, receiver: Receiver, variables_left: int) -> Iterator[Origin]:
        for call, offset in self._mentions(pattern):
            before = call.text[:offset]
            applies = self._applies(call, before, receiver)
            is_only_searched_for = call.replacement and offset < call.replacement.end("old")
            if applies is False or is_only_searched_for or self._is_taken_out_later(call, pattern, receiver):
                continue
            others = {*_USUAL_CONFIGURATIONS, *self._files.configurations} - {receiver.configuration}
            is_confined = all(
                self._applies(call, before, receiver._replace(configuration=name)) is False for name in others
            )
            for use in self._uses(call, before, receiver, variables_left):
                yield use._replace(
                    file=call.file,
                    line=call.line + before.count("\n"),
                    is_certain=use.is_certain and bool(applies),
                    is_confined=use.is_confined or is_confined,
                    switch=self._switch(call, before) or use.switch,
                )

    def _is_taken_out_later(self, call: Call, pattern: str, receiver: Receiver) -> bool:
        """Return whether a `string(REPLACE)` takes the flag out of the variable in which this call has put it."""
        for other, offset in self._mentions(pattern):
            if other.replacement and offset < other.replacement.end("old") and other.variable == call.variable:
                is_later = other.line > call.line if other.file == call.file else other.file in receiver.list_files[:1]
                if is_later and self._is_run(other, receiver) and self._is_in_scope(other, receiver):
                    return True
        return False

    def _uses(self, call: Call, before: str, receiver: Receiver, variables_left: int) -> list[Origin]:
        """Return the way by which a flag in this call gets to the receiver, if there is one."""
        variable = call.variable
        of_cmake = re.fullmatch(_FLAGS_VARIABLE, variable or "")
        reaches: bool | None
        if of_cmake:
            is_for_kind = of_cmake[1] in receiver.languages or (receiver.is_link and "LINKER" in of_cmake[1])
            is_for_configuration = of_cmake[2] in (None, (receiver.configuration or "").upper())
            reaches = is_for_kind and is_for_configuration and self._is_in_scope(call, receiver)
        elif variable:
            if not variables_left or self._is_in_scope(call, receiver) is False:
                return []
            uses = self._origins(rf"\$\{{{re.escape(variable)}\}}", receiver, variables_left - 1)
            return [use for use in uses if use.variable or use.takes_expressions][:1]
        else:
            reaches = self._call_reaches(call, before, receiver)
        origin = Origin(
            file=call.file,
            line=call.line,
            is_certain=bool(reaches),
            is_confined=bool(of_cmake and of_cmake[2]),
            variable=variable,
            takes_expressions=call.name in (*_COMPILE_CALLS[:2], *_LINK_CALLS, *_PROPERTY_CALLS),
            switch=None,
        )
        return [] if reaches is False else [origin]

    def _call_reaches(self, call: Call, before: str, receiver: Receiver) -> bool | None:
        """Return whether a call that sets no variable gives its flags to the receiver, or None if it may."""
        if call.name in _ONLY_READING_CALLS or call.name in (_COMPILE_CALLS if receiver.is_link else _LINK_CALLS):
            return False
        if call.name.startswith("target_") and "$" not in (target := call.words[0]):
            scope = ["PRIVATE", *re.findall(r"\b(PRIVATE|PUBLIC|INTERFACE)\b", before)][-1]
            if target == receiver.target:
                return scope != "INTERFACE"
            return scope != "PRIVATE" and self._links(receiver.target, target)
        if call.name in _PROPERTY_CALLS and ("LINK_" in before) != receiver.is_link:
            return False
        if call.name == "set_target_properties" and "$" not in (targets := before.partition("PROPERTIES")[0]):
            return receiver.target in targets.split()
        is_in_scope = self._is_in_scope(call, receiver)
        if call.name not in ("add_compile_options", "add_link_options"):
            return is_in_scope and None
        # These two reach only the targets that are added after them.
        added = self._definitions.get(receiver.target)
        is_too_late = added and added.file == call.file and added.line < call.line and not call.is_in_function
        return not is_too_late and is_in_scope

    def _is_in_scope(self, call: Call, receiver: Receiver, includes_left: int = 4) -> bool | None:
        """Return whether what a call sets for its folder holds in the receiver's, or None if it may."""
        if call.is_in_function or not receiver.list_files or {"CACHE", "PARENT_SCOPE"} & set(call.words):
            return None
        if posixpath.basename(call.file) != "CMakeLists.txt":
            includes = self._includes.get(_module_name(call.file), []) if includes_left else []
            answers = [self._is_in_scope(include, receiver, includes_left - 1) for include in includes]
            return True if True in answers else None if None in answers or not answers else False
        if call.file not in receiver.list_files:
            return False
        # A subfolder gets a copy of what its parent has set so far.
        below = receiver.list_files[: receiver.list_files.index(call.file)]
        entered = (self._subfolders.get((call.file, posixpath.dirname(file))) for file in below)
        return all(line is None or call.line < line for line in entered)

    def _is_run(self, call: Call, receiver: Receiver) -> bool | None:
        build_type = "" if self._files.configurations else receiver.configuration
        return all_hold([is_taken(branch, self._files.switches.get, build_type) for branch in call.branches])

    def _applies(self, call: Call, before: str, receiver: Receiver) -> bool | None:
        """Return whether the conditions around a flag hold, or None if that is not known."""

        def test(name: str, argument: str) -> bool | None:
            if name == "BOOL":
                return self._files.switches.get(argument.strip("${}"))
            if name in ("COMPILE_LANGUAGE", "LINK_LANGUAGE"):
                return not set(receiver.languages).isdisjoint(argument.split(","))
            if name == "CONFIG" and receiver.configuration is not None:
                return receiver.configuration.upper() in argument.upper().split(",")
            return None

        return all_hold([self._is_run(call, receiver), is_let_through(before, test)])

    def _switch(self, call: Call, before: str) -> str | None:
        """Return the setting of an option that takes the flag away, and nothing that the build needs."""
        switches = self._files.switches
        if (found := re.search(_UNDER_AN_OPTION, before)) and switches.get(found[1]):
            return f"{found[1]}=OFF"
        for branch in reversed(call.branches):
            names = (
                [] if " OR " in branch.condition else [part.strip("${}") for part in branch.condition.split(" AND ")]
            )
            for name in names:
                if switches.get(name) and _is_about_debug_flags(name, branch):
                    return f"{name}=OFF"
        return None

    def _links(self, target: str, library: str) -> bool | None:
        """Return whether a target links a library, directly or not, or None if a variable hides the answer."""
        seen, waiting = {target}, [target]
        while waiting:
            new = self._libraries.get(waiting.pop(), set()) - seen
            seen |= new
            waiting += new
        is_hidden = not self._libraries or any("$" in name for name in (*seen, *self._libraries))
        return True if library in seen else None if is_hidden else False

    def _find_mentions(self, pattern: str) -> list[tuple[Call, int]]:
        return [(call, found.start()) for call in self._files.calls for found in re.finditer(pattern, call.text)]

    @cached_property
    def _libraries(self) -> dict[str, set[str]]:
        """The words that follow each target's name where it is linked to others, or made an alias."""
        libraries: dict[str, set[str]] = {}
        for call in self._files.calls:
            if call.name == "target_link_libraries" or (call.name == "add_library" and "ALIAS" in call.words):
                libraries.setdefault(call.words[0], set()).update(call.words[1:])
        return libraries

    @cached_property
    def _definitions(self) -> dict[str, Call]:
        calls = (call for call in self._files.calls if call.name in ("add_library", "add_executable"))
        return {call.words[0]: call for call in calls if not call.is_in_function}

    @cached_property
    def _includes(self) -> dict[str, list[Call]]:
        includes: dict[str, list[Call]] = {}
        for call in self._files.calls:
            if call.name == "include":
                includes.setdefault(_module_name(call.words[0]), []).append(call)
        return includes

    @cached_property
    def _subfolders(self) -> dict[tuple[str, str], int]:
        """The line at which each file enters each of its subfolders."""
        return {
            (call.file, posixpath.normpath(posixpath.join(posixpath.dirname(call.file), call.words[0]))): call.line
            for call in self._files.calls
            if call.name == "add_subdirectory" and not call.is_in_function
        }


def _is_about_debug_flags(option: str, branch: Branch) -> bool:
    """Return whether the branch only sets flags for debugging, unlike that of an option such as `USE_CUDA`."""
    calls = [call for call in branch.calls if call.name != "message"]
    flags = (flag for call in calls for flag in re.findall(r"(?<![\w-])-[\w-]+", call.text))
    only_sets_flags = all(call.name in (*_FLAG_SETTING_CALLS, "list", "target_link_options") for call in calls)
    is_named_so = re.search(_DEBUG_OPTION_NAME, option) is not None
    has_only_debug_flags = all("-" in call.text for call in calls) and all(re.fullmatch(_DEBUG_FLAG, f) for f in flags)
    return only_sets_flags and (is_named_so or has_only_debug_flags)


def _module_name(path: str) -> str:
    return posixpath.basename(path).removesuffix(".cmake")
