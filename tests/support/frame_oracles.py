"""The chain of inlined calls at every instruction of an image, as other tools give it.

Run as a script, it rewrites the stored answers in samples/frames/chains.
"""

import json
import re
import subprocess
import tempfile
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

from debugaudit.parsers.context import ReadContext
from debugaudit.parsers.images import open_view
from debugaudit.parsers.limits import Limits
from debugaudit.parsers.model import ReadOptions
from debugaudit.parsers.unpack.kinds import identify
from debugaudit.parsers.unpack.payload import EntryLabel
from support import mock_core
from support.samples import SAMPLES

CHAINS = SAMPLES / "frames/chains"
NO_LINE, OUTER_FRAMES = "-", "..."


class Instruction(NamedTuple):
    function: str  # the symbol that holds it
    offset: int
    chain: str  # innermost first; each frame is FILE:LINE, or SYMBOL@FILE:LINE[:COLUMN] where the tool tells

    def agrees(self, frames):
        """`frames` are the product's, with the attributes of its `Frame`."""
        if self.chain == NO_LINE:
            return not frames
        wanted = self.chain.split()
        if wanted[-1] == OUTER_FRAMES:
            wanted, frames = wanted[:-1], frames[:1]
        return len(wanted) == len(frames) and all(map(_is_frame, wanted, frames))


class Chains:
    """The product's side, for a bare image."""

    def __init__(self, path, shortcuts=True):
        data = memoryview(Path(path).read_bytes())
        context = ReadContext(ReadOptions(shortcuts=shortcuts), Limits(), EntryLabel(), str(path))
        view = open_view(identify(data, in_device_container=False), data, context)
        self._stretches = {function.name: view.scopes(function) for function in view.functions()}

    def at(self, function, offset):
        return next((stretch for stretch in self._stretches[function] if stretch.offset <= offset < stretch.end), None)

    def differences(self, instructions):
        found = ((instruction, self.at(instruction.function, instruction.offset)) for instruction in instructions)
        return [(theirs, ours) for theirs, ours in found if not theirs.agrees(ours.frames if ours else ())]


def _is_frame(text, frame):
    function, _, place = text.rpartition("@")
    ours = [PurePosixPath(frame.file).name, str(frame.line), str(frame.column or 0)] if frame.line else ["?", "0", "0"]
    theirs = place.split(":")
    return function in ("", frame.function.rpartition("$")[2].replace(" ", "")) and theirs == ours[: len(theirs)]


def output(*command, given=None):
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def by_nvdisasm(path):
    """It prints a chain only where the innermost line changes. Elsewhere, only that line is known."""
    function, start, chain, is_fresh = None, None, [], False
    for line in output("nvdisasm", "-c", "-gi", path).splitlines():
        if found := re.match(r"\s*\.type\s+(\S+),@function", line):
            function, start, chain = found[1], None, []
        elif found := re.match(r'\s*//## File "([^"]*)", line (\d+)', line):
            chain = [*(chain if is_fresh else []), f"{PurePosixPath(found[1]).name}:{found[2]}"]
            is_fresh = True
        elif found := re.match(r"\s*/\*([0-9a-f]{4,})\*/", line):
            start = int(found[1], 16) if start is None else start
            text = " ".join(chain if is_fresh else [*chain[:1], OUTER_FRAMES]) if chain else NO_LINE
            yield Instruction(function, int(found[1], 16) - start, text)
            is_fresh = False


def by_addr2line(path):
    """For a cubin with entries, once its sections have addresses. nvdisasm tells which code has no line at all."""
    instructions = list(by_nvdisasm(path))
    with tempfile.NamedTemporaryFile() as placed:
        placed.write(mock_core.loaded(Path(path).read_bytes()))
        placed.flush()
        starts = _starts(placed.name)
        addresses = "".join(f"{starts[function] + offset:#x}\n" for function, offset, _ in instructions)
        answers = re.split(r"^0x\w+\n", output("addr2line", "-afi", "-e", placed.name, given=addresses), flags=re.M)
    for instruction, answer in zip(instructions, answers[1:], strict=True):
        frames = re.findall(r"^(\S+)\n(?:.*/)?(.*:\d+)", answer, re.M)
        chain = " ".join(f"{name.rpartition('$')[2]}@{place}" for name, place in frames)
        yield instruction if instruction.chain == NO_LINE else instruction._replace(chain=chain)


def by_llvm_symbolizer(path):
    starts, addresses = _starts(path), {}
    with open(path, "rb") as file:
        sizes = {symbol.name: symbol["st_size"] for symbol in _functions(file)}
    for line in output("llvm-objdump-22", "-d", path).splitlines():
        if found := re.match(r"\w+ <(.*)>:", line):
            function = found[1]
        elif (found := re.search(r"// ([0-9A-F]{12}):", line)) and int(found[1], 16) < starts[function] + sizes[
            function
        ]:
            addresses[int(found[1], 16)] = function
    given = "".join(f"{address:#x}\n" for address in addresses)
    answers = output("llvm-symbolizer-22", "--output-style=JSON", "--no-demangle", "-e", path, given=given)
    for (address, function), answer in zip(addresses.items(), answers.splitlines(), strict=True):
        frames = json.loads(answer)["Symbol"]
        chain = " ".join(
            f"{frame['FunctionName'].replace(' ', '')}@"
            + (f"{PurePosixPath(frame['FileName']).name}:{frame['Line']}:{frame['Column']}" if frame["Line"] else "?:0")
            for frame in frames
        )
        yield Instruction(function, address - starts[function], chain if frames[0]["FileName"] else NO_LINE)


def _functions(file):
    symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
    return [symbol for symbol in symbols if symbol["st_info"]["type"] == "STT_FUNC"]


def _starts(path):
    with open(path, "rb") as file:
        return {symbol.name: symbol["st_value"] for symbol in _functions(file)}


ORACLES = {
    "chain_sm80.cubin": by_nvdisasm,
    "chain_sm100.cubin": by_nvdisasm,
    "chain_linked.cubin": by_nvdisasm,
    "chain_G.cubin": by_addr2line,
    "chain_O2.hsaco": by_llvm_symbolizer,
}


def stored(name):
    """A line has a function, the offsets of some consecutive instructions, and their chain."""
    for line in (CHAINS / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        function, offsets, chain = line.split(maxsplit=2)
        yield from (Instruction(function, int(offset, 16), chain) for offset in offsets.split(","))


if __name__ == "__main__":
    for name, oracle in ORACLES.items():
        runs = groupby(oracle(SAMPLES / "frames/bin" / name), key=lambda found: (found.function, found.chain))
        lines = (
            f"{function} {','.join(f'{found.offset:x}' for found in run)} {chain}\n" for (function, chain), run in runs
        )
        (CHAINS / f"{name}.txt").write_text("".join(lines), encoding="utf-8")
