"""Asks a real debugger about one image, without a GPU: cuda-gdb for a cubin, gdb for an AMD code object.

Starting a debugger costs more than a thousand questions, so each method takes all of them at once.
"""

import io
import re
import subprocess
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

from support import mock_core

_MARK = "@@next@@"
_LOCATION = re.compile(r"^(\d+)(?:\.\d+ +| +breakpoint +keep )y +0x(\w+) (?:.* at )?(\S+):(\d+)$", re.MULTILINE)
_SYMBOL = re.compile(r"^Symbol (\S+) is (?!a typedef|a label|a function)(.*)", re.MULTILINE)


class Stop(NamedTuple):
    """One place of a breakpoint."""

    function: str | None  # the symbol that holds the address, if any does
    offset: int
    file: str
    line: int


class Debugger:
    def __init__(self, image, folder):
        """`folder` takes the debugger's files, and may hold the image's .dwo."""
        self._folder = folder
        self.is_cubin = ELFFile(io.BytesIO(image))["e_machine"] == "EM_CUDA"
        if self.is_cubin:
            (folder / "core").write_bytes(mock_core.core_dump(image))
            image = mock_core.loaded(image)
            self._start = ["cuda-gdb", "-ex", "target cudacore core"]
        else:
            self._start = ["gdb", "image"]
            image = _linked(image, folder)
        self.path = folder / "image"
        self.path.write_bytes(image)
        self.functions = _functions(ELFFile(io.BytesIO(image)))

    def ask(self, commands):
        """The output of each command. They come on standard input, where an error does not end the rest."""
        settings = ["set prompt", "set width 0", "set height 0", "set confirm off", "set breakpoint pending off"]
        script = "".join(f"{line}\n" for line in settings)
        script += "".join(f"echo {_MARK}\n{command}\n" for command in commands)
        done = subprocess.run(
            [*self._start, "-nx", "-q"],
            input=script + f"echo {_MARK}\n",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self._folder,
            text=True,
            errors="replace",
            timeout=600,
        )
        answers = done.stdout.split(_MARK)[1:-1]
        assert len(answers) == len(commands), done.stdout[-2000:]
        return answers

    def breakpoints(self, places):
        """By `FILE:LINE`, where `break` lands. The list is empty if the debugger refuses."""
        *answers, table = self.ask([*(f"break {place}" for place in places), "info breakpoints"])
        stops = {}
        for number, address, file, line in _LOCATION.findall(table):
            stops.setdefault(number, []).append(Stop(*self.place_of(int(address, 16)), file, int(line)))
        numbers = (re.search(r"^Breakpoint (\d+) at", answer, re.MULTILINE) for answer in answers)
        return {place: stops.get(found[1], []) if found else [] for place, found in zip(places, numbers, strict=True)}

    def variables(self):
        """By function, each name that `info scope` lists at any instruction, and whether it has a location."""
        step = 16 if self.is_cubin else 4
        places = [(name, address) for name, code in self.functions.items() for address in code[::step]]
        found = {name: set() for name in self.functions}
        for (name, _), answer in zip(places, self.ask([f"info scope *{at:#x}" for _, at in places]), strict=True):
            found[name] |= {(symbol, "optimized out" not in where) for symbol, where in _SYMBOL.findall(answer)}
        return found

    def place_of(self, address):
        name = next((name for name, code in self.functions.items() if address in code), None)
        return name, address - self.functions[name].start if name else address


def _linked(code_object, folder):
    """gdb does not apply AMD's relocations."""
    if ELFFile(io.BytesIO(code_object))["e_type"] != "ET_REL":
        return code_object
    (folder / "image.o").write_bytes(code_object)
    subprocess.run(["ld.lld-22", "-shared", "image.o", "-o", "image"], cwd=folder, check=True)
    return (folder / "image").read_bytes()


def _functions(file):
    """The addresses of each function. One ends where the next starts: a cubin's kernel includes its helpers."""
    table = file.get_section_by_name(".symtab") or file.get_section_by_name(".dynsym")
    symbols = [s for s in table.iter_symbols() if s["st_info"]["type"] == "STT_FUNC" and s["st_shndx"] != "SHN_UNDEF"]
    starts = {symbol["st_value"] for symbol in symbols}
    return {
        symbol.name: range(
            symbol["st_value"],
            min([symbol["st_value"] + symbol["st_size"], *(start for start in starts if start > symbol["st_value"])]),
        )
        for symbol in symbols
    }
