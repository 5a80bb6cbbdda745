"""Logs in the wording of each tool, written for the samples. The chains are those in samples/frames/chains."""

import io
import re
import subprocess
import sys

import pytest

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
        ("", "chain_sm80.cubin", 0, "no device location"),
        (FAULT.replace("second", "secnd"), "chain_sm80.cubin", 1, "did you mean second?"),
        ("The exception was triggered at PC 0x7fff12340130\n", "chain_sm80.cubin", 3, "x/i"),
        ("========= at saxpy(int, float, float *, float *)+0x40\n", "ptx_only.o", 3, "only as ptx"),
    ],
)
def test_what_has_no_frames_is_told_on_standard_error(annotate, log, image, status, words):
    result = annotate(log, image)
    assert (result.status, result.out) == (status, log) and words in result.err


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


def test_utf16_is_named():
    done = piped(FAULT.encode("utf-16"))
    assert done.stdout == FAULT.encode("utf-16") and b"UTF-16" in done.stderr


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
