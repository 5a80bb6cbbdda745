"""Logs in the wording of each tool, written for the samples. The chains are those in samples/frames/chains."""

import io
import re
import subprocess
import sys

import pytest
from elftools.elf.elffile import ELFFile

from debugaudit.inspector.commands.where import function_index
from debugaudit.parsers.images.dwarf import image_dwarf
from support.command import SCRIPT, run
from support.samples import sample, write

ADDED = re.compile(r"(?m)^    >>> .*\n")
AT_0X130 = ["chain.h:3", "chain.h:7", "chain.cu:21"]
AMD_CHAIN = ["chain.h:3", "chain.h:6", "chain.cu:3", "chain.cu:15"]
FAULT = "=========     at second(float *, const float *, int)+0x130\n"
INLINED = """========= Invalid __global__ read of size 4 bytes
=========     at leaf(const float *, int)+0x130 in chain.h:3
=========     by thread (3,0,0) in block (0,0,0)
=========     Device Frame: mid(const float *, int)+0x120 in chain.h:7
=========     Device Frame: second(float *, const float *, int)+0x120 in chain.cu:21
=========     Saved host backtrace up to driver entry point at kernel launch time
=========     Host Frame: second(float *, const float *, int) [0x130] in a.out
=========
"""
AGENT = """Disassembly for function first(float*, float const*):
    code object: file:///a.out#offset=4096&size=9088
    loaded at: [0x7f0000000000-0x7f0000004000]
    0x7f0000001a4c <+76>:    s_branch 5  # 0x7f0000001a60 <first(float*, float const*)+96>
 => 0x7f0000001a50 <+80>:    s_waitcnt vmcnt(0)
"""


@pytest.fixture
def annotate(monkeypatch):
    def annotate(log, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(log if isinstance(log, bytes) else log.encode())))
        paths = arguments if arguments and not str(arguments[0]).startswith("-") else ("chain_sm80.cubin", *arguments)
        return run("where", *(sample(word) if "." in word[1:] and "/" not in word else word for word in paths), "-")

    return annotate


def lines_in(out):
    return re.findall(r"\w+\.(?:h|cu):\d+", "".join(ADDED.findall(out)))


@pytest.mark.parametrize(
    "line",
    [
        FAULT.rstrip(),
        "=========     at second(float *, const float *, int)+0x130 in /my work/chain.cu:21",
        "=========     at second(float *, const float *, int)+0x130 in C:\\work\\chain.h:3",
        "=========     at 0x130 in second(float *, const float *, int)",
        "=========     at 0x130 in /work/chain.h:3:second(float *, const float *, int)",
        "=========     at 0x00000130 in C:/work/chain.h:3:second(float*, float const *, int)",
        "=========     Device Frame:second(float *, const float *, int)+0x130",
        "=========         Device Frame: second(float *, const float *, int)+0x130 in chain.cu:21",
        "=========     Device Frame:/work/chain.cu:21:second(float *, const float *, int) [0x130]",
        "=========     Device Frame:/w/chain.h:3:leaf(float const *, int) (second(float*, float const *, int) : 0x130)",
        "========= Error: Race reported between Write access at second(float *, const float *, int)+0x130",
        "=========     and Read access at second(float *, const float *, int)+0x130 in chain.h:3 [16 hazards]",
        "=========     Write Thread (0,0,0) at 0x130 in second(float *, const float *, int)",
        "2026-01-02T03:04:05Z [rank0]: \x1b[31m=========     at _Z6secondPfPKfi+0x130\x1b[0m  ",
        "=========     at second(float *, const float *, int):0x130 in chain.h:3",
        "[rank 3 of 8]     at second(float *, const float *, int)+0x130",
        "san-4711     at 0x130 in second(float *, const float *, int)",
        "san-4711     Device Frame: second(float *, const float *, int)+0x130",
        "========= Deadlock detected in Cuda::barrier wait called by threads starting at (0,0,0) in block (0,0,0), "
        "(active mask: 0xffffffff), barrier address: 0x0 at second+0x130 in chain.h:3",
        "========= Barrier called by threads starting at (0,0,0) in block (0,0,0), (active mask: 0xf) at second+0x130",
        "Dump of assembler code for function _Z6secondPfPKfi:\n*> 0x00007fff12340130 <+304>:\tLDG.E R2, [R2.64]",
        "=> 0x7fff12340130 <_Z6secondPfPKfi+304>:\tLDG.E R2, [R2.64]",
        "$1 = (void (*)()) 0x7fff12340130 <second(float*, float const*, int)+304>",
        'Line 3 of "chain.h" starts at address 0x7130 <_Z6secondPfPKfi+304> and ends at 0x7140 <_Z6secondPfPKfi+320>.',
        "second(float*, float const*, int) + 304 in section .text._Z6secondPfPKfi",
        "Dump of assembler code for function _Z6secondPfPKfi:\n=> 0x00007fff12340130 <+304>:\tLDG.E R2, [R2.64]",
    ],
)
def test_frames_go_under_a_location(annotate, line):
    result = annotate(f"before\n{line}\nafter\n")
    assert (result.status, result.err, lines_in(result.out)) == (0, "", AT_0X130)
    assert ADDED.sub("+", result.out) == f"before\n{line}\n++++after\n"


@pytest.mark.parametrize(
    "log",
    [
        AGENT,
        AGENT.replace(" <+80>", ""),
        "wave_1: pc=0x7f01a50 (kernel_code_entry=0x7f01a00 <first(float*, float const*)>, kernargs=0x7f) (stopped)\n",
        "wave_1: pc=0x7f0000001a50 (stopped, reason: MEMORY_VIOLATION)\n" + AGENT,
    ],
)
def test_the_rocm_debug_agent(annotate, log):
    result = annotate(log, "chain_O2.hsaco")
    assert (result.status, lines_in(result.out)) == (0, AMD_CHAIN)


def test_a_wave_that_stopped_in_a_callee(annotate):
    """`called` lies before the kernel, at 0x1900."""
    out = annotate("wave_1: pc=0x7f01908 (kernel_code_entry=0x7f01a00 <_Z5firstPfPKf>) (stopped)", "chain_O2.hsaco").out
    assert lines_in(out) == ["chain.h:3", "chain.cu:6"]


@pytest.mark.parametrize("searches", [True, False])
def test_an_inlined_name_counts_from_the_function_that_holds_it(annotate, monkeypatch, searches):
    if not searches:
        monkeypatch.setattr(function_index, "_MOST_BYTES_TO_SEARCH", 0)
    result = annotate(INLINED * 2)
    assert (result.status, lines_in(result.out), ADDED.sub("", result.out)) == (0, AT_0X130 * 2, INLINED * 2)
    assert f"{'chain.h:3' if searches else 'chain.cu:21'}\n    >>> " in result.out


def test_a_real_call_has_frames_for_callee_and_caller(annotate):
    log = "========= at called(const float *, int)+0x30\n========= Device Frame: first(float *, const float *)+0x1a0\n"
    assert lines_in(annotate(log).out) == ["chain.cu:6", "chain.cu:16"]


def test_the_line_in_the_log_chooses_the_target(annotate):
    name = "void tiles::v2::scale<(int)256, (bool)1, (Mode)1, float>(const T4 *, T4 *)"
    out = annotate(f"========= at {name}+0x40 in spellings.cu:6\n", "spellings.fatbin").out
    assert lines_in(out) == ["spellings.cu:6"] and "sm_90" in out and "sm_80" not in out


def test_a_log_of_another_build_is_doubted(annotate):
    assert "is this the build that ran?" in annotate(FAULT.replace("\n", " in chain.cu:99\n")).out


@pytest.mark.parametrize(
    ("log", "image", "status", "words"),
    [
        ("all is well\n   0x555 <main+4>:\tmov\n", "chain_sm80.cubin", 0, "no device location"),
        ("Memory access fault by GPU node-2 on address 0x7f00.\n", "chain_O2.hsaco", 0, "librocm-debug-agent"),
        ("", "chain_sm80.cubin", 0, "no device location"),
        (FAULT.replace("second", "secnd"), "chain_sm80.cubin", 1, "did you mean second?"),
        ("The exception was triggered at PC 0x7fff12340130\n", "chain_sm80.cubin", 3, "x/i"),
        ("========= at saxpy(int, float, float *, float *)+0x40\n", "ptx_only.o", 3, "only as ptx"),
    ],
)
def test_what_has_no_frames_is_told_on_standard_error(annotate, log, image, status, words):
    result = annotate(log, image)
    assert (result.status, result.out) == (status, log) and words in result.err


def unwrapped(text):
    return " ".join(text.replace(">>>", "").split())


@pytest.mark.parametrize(("before", "mark"), [("", "*>"), ("The exception was triggered at PC 0x7f0130\n", "  ")])
def test_cuda_gdb_faults_before_it_stops(annotate, before, mark):
    listing = f"Dump of assembler code for function _Z6secondPfPKfi:\n{mark} 0x7f0130 <+304>:\tLDG\n"
    result = annotate(f"{before}{listing}   0x7f0140 <+320>:\tLDG\n=> 0x7f0150 <+336>:\tFMUL\n", "--format", "json")
    fault, stop = result.json["places"]
    assert (result.status, fault["offset"], fault["notes"], stop["offset"]) == (0, 0x130, [], 0x150)
    assert "earlier instruction" in stop["notes"][-1]


@pytest.mark.parametrize(("reason", "is_late"), [("MEMORY_VIOLATION", True), ("ASSERT_TRAP", False)])
def test_an_amd_memory_fault_is_reported_late(annotate, reason, is_late):
    wave = f"wave_1: pc=0x7f01a50 (kernel_code_entry=0x7f01a00 <_Z5firstPfPKf>) (stopped, reason: {reason})\n"
    assert annotate(wave + AGENT, "chain_O2.hsaco").out.count("--precise-memory") == 2 * is_late


def test_the_address_of_a_barrier_is_no_location(annotate):
    result = annotate(FAULT + "=========     Barrier at 0x400 in CTA 0 is not located in destination CTA\n")
    assert (result.status, result.err, lines_in(result.out)) == (0, "", AT_0X130)


def test_a_prefixed_sanitizer_still_complains_of_an_unknown_name(annotate):
    frame = "san     at secnd(int)+0x10\n"
    assert annotate(frame).status == 0
    assert annotate("san Invalid __global__ read of size 4 bytes\n" + frame).status == 1


def symbol_in_first(ending):
    """The name and offset of a function that ptxas placed inside `first`, according to pyelftools."""
    with sample("chain_sm80.cubin").open("rb") as file:
        symbols = list(ELFFile(file).get_section_by_name(".symtab").iter_symbols())
    section = next(symbol["st_shndx"] for symbol in symbols if symbol.name == "_Z5firstPfPKf")
    return next((s.name, s["st_value"]) for s in symbols if s["st_shndx"] == section and s.name.endswith(ending))


def test_an_offset_in_a_clone_counts_from_its_kernel(annotate):
    _, start = symbol_in_first("calledPKfi")
    frame = f"[clone first(float *, const float *)] called(const float *, int)+{start + 0x30:#x}"
    assert lines_in(annotate(f"========= at {frame}\n").out) == ["chain.cu:6"]


def test_an_offset_in_a_helper_counts_from_its_kernel(annotate):
    name, start = symbol_in_first("slowpath")
    (place,) = annotate(f"========= at {name}+{start + 0x20:#x}\n", "--format", "json").json["places"]
    assert (place["function"], place["offset"], place["outcome"]) == ("_Z5firstPfPKf", start + 0x20, "helper")


NAMES_ONLY = [
    ("The exception was triggered at PC 0x7f0130  {}", "x/i $errorpc"),
    ("The exception was triggered at PC 0x7f0130  {}  (k.cu:21)", "x/i $errorpc"),
    ("0x00007f0140 in {}<<<(1,1,1),(32,1,1)>>> ()", "x/i $errorpc"),
    ("#1  {}<<<(1,1,1),(32,1,1)>>> ()", "x/i $errorpc"),
    ("[10:00:00.000002] coredump:   #0\t0x7f0150\t{}", "the core dump has the offset"),
]


@pytest.mark.parametrize(("line", "advice"), NAMES_ONLY)
def test_a_kernel_without_an_offset(annotate, line, advice):
    with_lines = annotate(2 * (line.format("second(float*, float const*, int)") + "\n"))
    assert (with_lines.status, with_lines.err, lines_in(with_lines.out)) == (3, "", [])
    assert unwrapped(with_lines.out).count("has line info") == 1 and advice in unwrapped(with_lines.out)
    without = annotate(line.format("_Z5saxpyifPfS_") + "\n", "plain.o")
    assert without.status == 1 and "-lineinfo" in without.out and advice in unwrapped(without.out)


def test_a_session_that_goes_on_to_the_offset_is_answered(annotate):
    log = "The exception was triggered at PC 0x7f0130  second\n*> 0x7f0130 <_Z6secondPfPKfi+304>:\tLDG\n"
    result = annotate(log)
    assert (result.status, lines_in(result.out)) == (0, AT_0X130)


def test_the_kernel_that_the_offload_runtime_names(annotate):
    result = annotate("OFFLOAD ERROR: Kernel 'omp target in void f<S>(int) @ 12 (__omp_offloading_1_2_f_l12)'\n")
    assert result.status == 1 and "__omp_offloading_1_2_f_l12: no function has this name" in result.err


@pytest.mark.parametrize(("line", "status", "said"), [(15, 0, "their source lines already"), (0, 3, "has line info")])
def test_a_frame_of_amd_s_address_sanitizer(annotate, line, status, said):
    log = "==1==ERROR: AddressSanitizer: heap-buffer-overflow on amdgpu device 0 at pc 0x7f01a50\n"
    result = annotate(f"{log}  #0 0x7f01a50 in first(float*, float const*) at /w/chain.cu:{line}:3\n", "chain_O2.hsaco")
    assert result.status == status and said in result.out + result.err


def test_code_without_lines_gets_the_fix(annotate):
    result = annotate("========= at saxpy(int, float, float *, float *)+0x40\n", "plain.o")
    assert result.status == 1 and "-lineinfo" in result.out


def test_damage_does_not_stop_the_log(annotate, tmp_path):
    data = sample("chain_sm80.cubin").read_bytes()
    header = data.index(b"/src/frames/work") - 24
    result = annotate(
        FAULT + "after\n", str(write(tmp_path / "bad", data[: header - 4] + b"\xff" * 16 + data[header + 12 :]))
    )
    assert (result.status, result.out) == (3, FAULT + "after\n") and ".debug_line" in result.err


def piped(log):
    return subprocess.run([SCRIPT, "where", sample("chain_sm80.cubin"), "-"], input=log, capture_output=True)


def test_every_byte_passes_through():
    noise = b"\xef\xbb\xbf" + bytes(range(256)) + b"\r" + b"========= at 0x <+" * 70_000 + b"\n"
    log = noise + FAULT.encode().replace(b"\n", b"\r\n") + noise + b"no newline"
    done = piped(log)
    assert (done.returncode, re.subn(rb"    >>> .*\r\n", b"", done.stdout)) == (0, (log, 4))


def test_a_last_line_without_its_newline(annotate):
    assert annotate(FAULT.rstrip()).out == annotate(FAULT).out


def test_carriage_returns_alone_end_lines_too(annotate):
    assert lines_in(annotate(f"50%\r{FAULT}{FAULT}".replace("\n", "\r")).out) == AT_0X130 * 2


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_log_that_powershell_saved(annotate, encoding):
    log = ("é " * 40_000 + "\n" + FAULT).replace("\n", "\r\n")
    assert annotate(("\ufeff" + log).encode(encoding)) == annotate(log)
    assert lines_in(annotate(log).out) == AT_0X130


def test_utf16_without_its_mark_is_named():
    done = piped(FAULT.encode("utf-16-le"))
    assert done.stdout == FAULT.encode("utf-16-le") and b"UTF-16" in done.stderr


def test_each_line_is_answered_before_the_next_comes():
    command = [SCRIPT, "where", sample("chain_sm80.cubin"), "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"(cuda-gdb) ")
        assert process.stdout.read(100) == b"(cuda-gdb) "
        process.stdin.write(b"\n" + FAULT.encode())
        assert b"chain.cu:21" in [process.stdout.readline() for _ in range(6)][-1]
    assert process.returncode == 0


def test_an_image_is_decoded_once_and_only_if_needed(annotate, monkeypatch):
    calls, read_programs = [], image_dwarf.read_programs
    monkeypatch.setattr(image_dwarf, "read_programs", lambda sections: calls.append(1) or read_programs(sections))
    log = "".join(FAULT.replace("0x130", hex(offset)) for offset in range(0, 0x400, 16))
    result = annotate(log * 3, "chain_sm80.cubin", "spellings.fatbin")
    assert (result.status, len(calls)) == (0, 1)


def test_json_a_file_and_redaction(annotate, tmp_path):
    (place,) = annotate(FAULT * 2, "--format", "json").json["places"]
    assert [frame["line"] for frame in place["frames"]] == [3, 7, 21]
    assert annotate(FAULT, "--redact", "-o", str(tmp_path / "log")).out == ""
    saved = (tmp_path / "log").read_text(encoding="utf-8")
    assert lines_in(saved) == AT_0X130 and "/src" not in saved


@pytest.mark.parametrize("words", [["-", "-"], [sample("G.o"), "k+4", "-"]])
def test_a_log_stands_alone(words):
    assert run("where", *words).status == 2


@pytest.mark.parametrize(("second", "words"), [((), "rebuild the same"), (("--lines-from", "lineinfo.o"), "are from")])
def test_a_remark_is_not_repeated_under_each_frame(annotate, second, words):
    log = "".join(f"========= at saxpy(int, float, float *, float *)+{offset:#x}\n" for offset in (0x40, 0x50, 0x60))
    out = annotate(log, "plain.o", *second).out
    assert (out.count(words), out.count("note: as above")) == (1, 2)
