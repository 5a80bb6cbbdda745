#!/usr/bin/env python3
"""Print the device images of each FILE in the shape of expected.json, without using debugaudit.

This script only cuts images out of files. Every level comes from llvm-dis, llvm-dwarfdump, llvm-readelf,
ptxas, nvdisasm, cuobjdump, tileirdisasm or the PTX text. LLVM15, LLVM22, LLVM23 and CUDA134 name installation
prefixes, as in toolchains.sh; NVIDIA's other tools come from PATH, then from CUDA130. README.md lists its limits.
"""

import argparse
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

TOOLS = os.environ.get("TOOLS", "/opt/toolchains")
LLVM15 = Path(os.environ.get("LLVM15", "/usr/lib/llvm-15"), "bin")
LLVM22 = Path(os.environ.get("LLVM22", "/usr/lib/llvm-22"), "bin")
LLVM23 = Path(os.environ.get("LLVM23", f"{TOOLS}/llvm-23"), "bin")
CUDA130 = Path(os.environ.get("CUDA130", "/usr/local/cuda"), "bin")
CUDA134 = Path(os.environ.get("CUDA134", f"{TOOLS}/cuda-13.4"), "bin")

LEVELS = ("none", "line-directives", "line-tables", "full")
EMISSION_KINDS = dict(zip(("NoDebug", "DebugDirectivesOnly", "LineTablesOnly", "FullDebug"), LEVELS, strict=True))

ET_REL = 1
EM_CUDA = 190
EM_AMDGPU = 224

ARCHIVE_MAGICS = (b"!<arch>\n", b"!<thin>\n")
BITCODE_MAGIC = b"BC\xc0\xde"
ELF_MAGIC = b"\x7fELF"
TILE_MAGIC = b"\x7fTileIR\0"
IMAGE_START = re.compile(
    rb"(?P<offload_binary>\x10\xff\x10\xad[\x01\x02]\0\0\0)"
    rb"|(?P<fatbin>\x50\xed\x55\xba\x01\0\x10\0)"
    rb"|(?P<gpu_elf>\x7fELF\x02\x01\x01.{11}[\xbe\xe0]\0)"
    rb"|(?P<compressed_bundle>CCOB[\x01-\x03]\0[\0\x01]\0)"
    rb"|(?P<gcc_ptx>// BEGIN PREAMBLE)",
    re.DOTALL,
)
SYMBOL_ROW = re.compile(
    r"^ *\d+: (?P<value>\w{16}) +(?P<size>\d+) (?P<type><.*?>: \d+|\w+) +\w+ +\w+ +(?:\[.*?\])? *"
    r"(?P<section>\w+) ?(?P<name>.*)$",
    re.MULTILINE,
)


class OracleError(Exception):
    """A tool failed, or its output was not what was expected."""


@dataclass(frozen=True)
class Image:
    format: str
    arch: str | None
    levels: dict[str, str]  # of every defined function, kernels included
    kernels: list[str]


@dataclass(frozen=True)
class Symbol:
    name: str
    type: str
    section: str
    value: int
    size: int


@dataclass(frozen=True)
class LineRow:
    section: str | None  # None where addresses are unique across the image
    address: int
    level: str


def run(*argv: str | Path, cwd: Path | None = None, check: bool = True) -> str:
    path = os.pathsep.join([*os.get_exec_path(), str(CUDA130)])
    result = subprocess.run(argv, cwd=cwd, env=os.environ | {"PATH": path}, capture_output=True, check=False)
    if check and result.returncode:
        raise OracleError(f"{argv[0]} failed: {result.stderr.decode(errors='replace').strip()}")
    return result.stdout.decode("latin-1")


def readelf(path: Path, option: str) -> str:
    return run(LLVM22 / "llvm-readelf", "--wide", option, path)


def dwarfdump(path: Path, *options: str) -> str:
    # It exits 1 on relocation types that it does not know, yet prints everything.
    return run(LLVM22 / "llvm-dwarfdump", *options, path, check=False)


@contextmanager
def saved(data: bytes, name: str = "image") -> Iterator[Path]:
    """Put data in a file of its own temporary folder, where tools may write too."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(data)
        yield path


def capture(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    if not match:
        raise OracleError(f"nothing matches {pattern!r} in {text[:80]!r}")
    return match[1]


def highest(levels: Iterable[str]) -> str:
    return max(levels, key=LEVELS.index, default="none")


def disassemble(bitcode: bytes) -> str:
    with saved(bitcode) as path:
        if b"clang version 23" not in bitcode:
            return run(LLVM22 / "llvm-dis", path, "-o", "-")
        # LLVM 22 cannot read this bitcode, and conda-forge's clang-23 comes without llvm-dis.
        triple = capture(r"(amd(?:gcn|gpu[\d.]+)-amd-amdhsa|nvptx64-nvidia-cuda)", bitcode.decode("latin-1"))
        options = ("-cc1", "-x", "ir", "-emit-llvm", "-disable-llvm-passes", "-triple", triple)
        return run(LLVM23 / "clang-23", *options, path, "-o", "-")


def read_ir(text: str) -> Image:
    """A function with a located instruction has the emissionKind of its subprogram's unit."""
    nodes = dict(re.findall(r"^(!\d+) = (.*)", text, re.MULTILINE))
    levels, kernels = {}, []
    for line, body in re.findall(r"^(define .*)((?s:.*?))^}", text, re.MULTILINE):
        name = capture(r'@("[^"]+"|[^(]+)\(', line).strip('"')
        levels[name] = "none"
        if (subprogram := re.search(r"!dbg (!\d+)", line)) and "!dbg" in body:
            unit = nodes[capture(r"unit: (!\d+)", nodes[subprogram[1]])]
            levels[name] = EMISSION_KINDS[capture(r"emissionKind: (\w+)", unit)]
        if re.search(r" (ptx|amdgpu)_kernel ", line):
            kernels.append(name)
    cpus = re.findall(r'"target-cpu"="([^"]+)"', text)
    cpus += (f"gfx{major}{minor}" for major, minor in re.findall(r'target triple = "amdgpu(\d+)\.(\w+)-', text))
    return Image("bitcode", max(cpus, key=cpus.count, default=None), levels, kernels)


def read_dxil(data: bytes) -> Image:
    """The part ILDB is the module with its debug info. Later releases than LLVM 15 refuse DXC's bitcode."""
    offsets = struct.unpack_from(f"<{int.from_bytes(data[28:32], 'little')}I", data, 32)
    parts = {data[offset : offset + 4]: data[offset + 16 :] for offset in offsets}
    program = parts.get(b"ILDB", parts[b"DXIL"])
    offset, size = struct.unpack_from("<II", program, 8)
    with saved(program[offset : offset + size]) as path:
        text = run(LLVM15 / "llvm-dis", path, "-o", "-").replace("\\01", "")  # which marks a name as final
    profile = capture(r'= !\{!"(\w+", i32 6, i32 \d+)\}', text).replace('"', "").replace(", i32 ", "_")
    entry_points = re.findall(r'= !\{void \(\)\* @"?([^",]+)"?, !"', text)
    return Image("dxil", profile, read_ir(text).levels, entry_points)


def read_tile_ir(data: bytes, arch: str | None = None) -> Image:
    """The format can describe units and functions, and no variable."""
    with saved(data) as path:
        text = run(CUDA134 / "tileirdisasm", "-g", path)
    known = set(re.findall(r"^(#loc\d*) = (?!loc\(unknown)", text, re.MULTILINE))
    bodies = dict(re.findall(r"^entry @([^(]+).*((?s:.*?))^}", text, re.MULTILINE))
    described = "line-tables" if "di_compile_unit" in text else "line-directives"
    levels = {name: described if known & set(re.findall(r"#loc\d*", body)) else "none" for name, body in bodies.items()}
    return Image("tile-ir", arch, levels, list(levels))


def tile_entries(fatbin: bytes) -> Iterator[Image]:
    """cuobjdump does not extract them."""
    offset = 16
    while offset < len(fatbin):
        kind, header_size, size, packed_size, sm = struct.unpack_from("<H2xIQI8xI", fatbin, offset)
        if kind == 0x80:
            with saved(fatbin[offset + header_size :][:packed_size]) as path:
                yield read_tile_ir(run("zstd", "-dc", path).encode("latin-1"), f"sm_{sm}")
        offset += header_size + size


def unit_levels(path: Path) -> dict[int, str]:
    """Map the offset of each line table to the level of the units that own it."""
    levels: dict[int, str] = {}
    for unit in re.split(r"DW_TAG_(?:compile|skeleton)_unit", dwarfdump(path, "--debug-info"))[1:]:
        table = int(capture(r"DW_AT_stmt_list\t\(0x(\w+)", unit), 16)
        described = re.search(r"DW_TAG_(variable|formal_parameter|base_type|unspecified_type)", unit)
        level = "full" if described else "line-tables"
        levels[table] = highest((level, levels.get(table, level)))
    return levels


def line_rows(path: Path) -> Iterator[tuple[int, LineRow]]:
    """Yield each row that has a line, with the offset in .debug_line of its sequence's address operand."""
    levels = unit_levels(path)
    level, operand = "none", 0
    for line in dwarfdump(path, "-v", "--debug-line").splitlines():
        if table := re.match(r"debug_line\[0x(\w+)\]", line):
            level = levels.get(int(table[1], 16), "line-directives")
        elif "DW_LNE_set_address" in line:
            operand = int(line.split(":")[0], 16) + 3  # past the escape, length and opcode bytes
        elif (row := re.match(r" *0x(\w{16}) +[1-9]", line)) and "end_sequence" not in line:
            yield operand, LineRow(None, int(row[1], 16), level)


def sequence_ends(path: Path) -> dict[int, int]:
    """Map the offset of each sequence's first address operand to the address at which the sequence ends."""
    ends, operand = {}, None
    for line in dwarfdump(path, "-v", "--debug-line").splitlines():
        if "DW_LNE_set_address" in line:
            operand = operand or int(line.split(":")[0], 16) + 3
        elif operand and (row := re.match(r" *0x(\w{16}) .* end_sequence", line)):
            ends[operand], operand = int(row[1], 16), None
    return ends


def relocated_rows(path: Path, symbols: list[Symbol], machine: int) -> Iterator[LineRow]:
    """Where each function has its own section and starts at 0, only the relocations say whose rows are whose."""
    # They are unpacked here because ptxas 12.0 can write a wrong sh_link, which llvm-readelf refuses.
    data = path.read_bytes()
    targets, sizes = {}, {}
    for rela, offset, size in re.findall(r"\.rel(a?)\.debug_line +RELA? +\w+ (\w+) (\w+)", readelf(path, "-S")):
        entries = data[int(offset, 16) :][: int(size, 16)]
        for place, _, index, *addend in struct.iter_unpack("<QIIq" if rela else "<QII", entries):
            # llvm-dwarfdump has already applied every machine's relocations but CUDA's.
            base = symbols[index].value + sum(addend) if machine == EM_CUDA else 0
            targets[place] = symbols[index].section, base
            if machine == EM_CUDA and symbols[index].type == "FUNC" and not base:
                sizes[place] = symbols[index].size
    # A device link can tie the sequence of a discarded copy to the code of the kept one. It ends elsewhere.
    stale = {operand for operand, end in sequence_ends(path).items() if sizes.get(operand, end) != end}
    for operand, row in line_rows(path):
        if operand in targets and operand not in stale:
            section, base = targets[operand]
            yield LineRow(section, base + row.address, row.level)


def symbol_level(symbol: Symbol, rows: list[LineRow]) -> str:
    addresses = range(symbol.value, symbol.value + symbol.size)
    return highest(row.level for row in rows if row.section in (None, symbol.section) and row.address in addresses)


def describe_cubin(path: Path, symbol_table: str, levels: dict[str, str]) -> Image:
    # nvdisasm 13 refuses anything before sm_75.
    if old := re.search(r"Flags:.*(sm_(?:[3-6]\d|7[02]))\b", readelf(path, "-h")):
        return Image("cubin", old[1], levels, re.findall(r"FUNC .*\[<other: 0x1\w>\] +\d+ (\S+)", symbol_table))
    listing = run("nvdisasm", "-g", "-c", path)
    if ("//## File" in listing) != (highest(levels.values()) != "none"):
        raise OracleError("nvdisasm and llvm-dwarfdump disagree on whether a cubin has source lines")
    arch = "sm_" + capture(r"(?:\.target\s+sm_|EF_CUDA_SM)(\d+a?)", listing)
    return Image("cubin", arch, levels, re.findall(r'\.other\s+(\S+),@"STO_CUDA_ENTRY', listing))


def read_elf(data: bytes) -> Image:
    """A function has the highest level among the line rows inside its symbol."""
    file_type, machine = struct.unpack_from("<HH", data, 16)
    with saved(data) as path:
        table = readelf(path, "--syms").split("Symbol table")[-1]
        symbols = [
            Symbol(row["name"], row["type"], row["section"], int(row["value"], 16), int(row["size"]))
            for row in SYMBOL_ROW.finditer(table)
        ]
        if machine == EM_CUDA or file_type == ET_REL:
            rows = list(relocated_rows(path, symbols, machine))
        else:
            rows = [row for _, row in line_rows(path)]
        defined = [symbol for symbol in symbols if symbol.type == "FUNC" and symbol.section != "UND"]
        levels = {symbol.name: symbol_level(symbol, rows) for symbol in defined}

        if machine == EM_CUDA:
            return describe_cubin(path, table, levels)
        if machine == EM_AMDGPU:
            kernels = [symbol.name.removesuffix(".kd") for symbol in symbols if symbol.name.endswith(".kd")]
            return Image("amdgcn", capture(r"Flags:.*?(gfx[\w-]+)", readelf(path, "-h")), levels, kernels)
    kernels = [name for name in levels if re.fullmatch(r"__omp_offloading_\w+_l\d+(_\d+)?", name)]
    return Image("cpu-elf", None, levels, kernels)


def closing_brace(text: str, start: int) -> int:
    """Find the end of the block whose opening brace lies just before start."""
    depth = 1
    for brace in re.compile("[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.start()
    raise OracleError("a PTX function has no end")


def read_ptx(data: bytes) -> Image:
    """A function needs a .loc in its body; ptxas turns any DWARF sections into something that LLVM can read."""
    text = re.sub(r'"[^"\n]*"|//[^\n]*|/\*.*?\*/', "", data.decode(), flags=re.DOTALL)
    arch = capture(r"\.target\s+(sm_\w+)", text)
    described = {}
    if re.search(r"\.section\s+\.debug_info", text):
        with saved(data.rstrip(b"\0"), "image.ptx") as path:
            cubin = path.with_suffix(".cubin")
            run("ptxas", "-g", "-c", "-arch", arch, path, "-o", cubin)
            described = read_elf(cubin.read_bytes()).levels
    levels, kernels = {}, []
    for header in re.finditer(r"\.(entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)[^;{]*\{", text):
        kind, name = header.groups()
        body = text[header.end() : closing_brace(text, header.end())]
        levels[name] = described.get(name, "line-directives") if re.search(r"\.loc\s", body) else "none"
        if kind == "entry":
            kernels.append(name)
    return Image("ptx", arch, levels, kernels)


def read_fatbin(data: bytes) -> Iterator[Image]:
    with saved(data, "image.fatbin") as path:
        for option, pattern, read in (("-xelf", "*.cubin", read_elf), ("-xptx", "*.ptx", read_ptx)):
            # A fatbin may hold nothing of the kind asked for.
            run("cuobjdump", option, "all", path.name, cwd=path.parent, check=False)
            yield from (read(member.read_bytes()) for member in sorted(path.parent.glob(pattern)))
    yield from tile_entries(data)


def read_offload_binary(data: bytes) -> Iterator[Image]:
    version, _, entries, count = struct.unpack_from("<IQQQ", data, 4)
    # Version 1 has one entry, and stores its size in place of the count.
    for index in range(count if version > 1 else 1):
        offset, size = struct.unpack_from("<QQ", data, entries + 40 * index + 24)
        payload = data[offset : offset + size]
        if payload.startswith(BITCODE_MAGIC):
            yield read_ir(disassemble(payload))
        elif payload.startswith(ELF_MAGIC):
            yield read_elf(payload)
        elif payload.startswith(b"//"):
            yield read_ptx(payload)
        else:
            yield from carve(payload)


def elf_size(data: bytes) -> int:
    e_phoff, e_shoff = struct.unpack_from("<QQ", data, 32)
    e_phentsize, e_phnum, e_shentsize, e_shnum = struct.unpack_from("<4H", data, 54)
    return int(max(e_phoff + e_phentsize * e_phnum, e_shoff + e_shentsize * e_shnum))


def carve(data: bytes) -> Iterator[Image]:
    """Find images by their first bytes alone, so that the answer does not rest on the host's format."""
    while start := IMAGE_START.search(data):
        data = data[start.start() :]
        if start["offload_binary"]:
            size = int.from_bytes(data[8:16], "little")
            yield from read_offload_binary(data[:size])
        elif start["fatbin"]:
            size = 16 + int.from_bytes(data[8:16], "little")
            yield from read_fatbin(data[:size])
        elif start["gpu_elf"]:
            size = elf_size(data)
            yield read_elf(data[:size])
        elif start["compressed_bundle"]:
            raise OracleError("holds a compressed bundle; unpack it with clang-offload-bundler first")
        else:
            size = data.index(b"\0")
            yield read_ptx(data[:size])
        data = data[max(size, 1) :]


def ir_string(literal: str) -> bytes:
    """Undo the escapes of an LLVM IR c"..." constant."""
    text = re.sub(r"\\(\\|..)", lambda escape: "\\" if escape[1] == "\\" else chr(int(escape[1], 16)), literal)
    return text.encode("latin-1")


def read_bitcode_file(data: bytes) -> Iterator[Image]:
    text = disassemble(data)
    if re.search(r'target triple = "(nvptx|amdgcn|amdgpu)', text):
        yield read_ir(text)
        return
    for literal in re.findall(r'x i8\] c"([^"]*)", section "\.(?:llvm\.offloading|nv_fatbin|hip_fatbin)', text):
        yield from carve(ir_string(literal))


def read_file(path: Path) -> Iterator[Image]:
    data = path.read_bytes()
    if data.startswith(ARCHIVE_MAGICS):
        for name in run("ar", "t", path.name, cwd=path.parent).splitlines():
            member = run("ar", "p", path.name, name, cwd=path.parent).encode("latin-1")
            with saved(member) as copy:
                yield from read_file(copy)
    elif b".gnu.offload_lto_.opts" in data:
        yield Image("gcc-lto", None, {}, [])
    elif data.startswith(BITCODE_MAGIC):
        yield from read_bitcode_file(data)
    elif data.startswith(b"DXBC"):
        yield read_dxil(data)
    elif data.startswith(TILE_MAGIC):
        yield read_tile_ir(data)
    elif path.suffix == ".ll":
        llvm = LLVM15 if b"clang version 15" in data else LLVM22  # text has no promise of compatibility
        bitcode = run(llvm / "llvm-as", path, "-o", "-").encode("latin-1")
        yield replace(read_ir(disassemble(bitcode)), format="llvm-text")
    elif path.suffix == ".ptx":
        yield read_ptx(data)
    else:
        yield from carve(data)


def answer(image: Image, wanted: re.Pattern[str]) -> dict[str, object]:
    levels = image.levels
    return {
        "format": image.format,
        "arch": image.arch,
        # GIMPLE is private to one GCC version.
        "level": "unknown" if image.format == "gcc-lto" else highest(levels.values()),
        # GCC's entry stub has no lines; the kernel's body is NAME$impl.
        "kernels": {name: levels.get(f"{name}$impl", levels[name]) for name in image.kernels},
        "functions": {name: levels[name] for name in levels if name not in image.kernels and wanted.search(name)},
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--functions", default="", type=re.compile, metavar="REGEX", help="list only these non-kernels")
    options = parser.parse_args()

    cases, status = [], 0
    for path in options.files:
        try:
            cases.append({"file": str(path), "images": [answer(image, options.functions) for image in read_file(path)]})
        except (OracleError, OSError) as error:
            print(f"{path}: {error}", file=sys.stderr)
            status = 1
    print(json.dumps(cases, indent=2))
    return status


if __name__ == "__main__":
    sys.exit(main())
