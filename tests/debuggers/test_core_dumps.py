"""Seeded random dumps. cuda-gdb gives the exception, the thread and the real frames, and nvdisasm the inlined ones."""

import random
import re
import subprocess
from collections import Counter
from functools import cache

import pytest

from debugaudit.inspector import where
from support.dump_writer import DRIVERS, DumpWriter, Warp
from support.frame_oracles import by_nvdisasm
from support.mock_core import module
from support.samples import sample, write

CUBINS = [("embed_lineinfo.cubin", "chain_wrong_context.cubin"), ("chain_sm80.cubin", "chain_linked.cubin")]
FORMS = [{"kept": True}, {}]  # cuda-gdb has no lines if the relocations were not applied.
CODES = [*range(4, 11), 12, 14, *range(17, 36)]
INSTRUCTION = 16


@cache
def instructions(name):
    """Return what nvdisasm says of each instruction, by function and offset."""
    return {(found.function, found.offset): found for found in by_nvdisasm(sample(name))}


def cuda_gdb(path, *commands):
    commands = ["set width 0", "set print frame-info location-and-address", f"target cudacore {path}", *commands]
    arguments = [word for command in commands for word in ("-ex", command)]
    done = subprocess.run(["cuda-gdb", "-nx", "-batch", *arguments], capture_output=True, text=True, timeout=120)
    return done.stdout


def triple(text):
    return tuple(map(int, text.split(",")))


def random_dump(seed, folder, change):
    """Return a dump's path, and the name of the cubin in which its warps run. `change` may make some of them fault."""
    rng = random.Random(seed)
    name, other = CUBINS[seed % 2]
    number = rng.randrange(2)
    code = module(sample(name).read_bytes(), number, **rng.choice(FORMS))
    modules = sorted([code, module(sample(other).read_bytes(), 1 - number)], key=lambda item: item.number)
    places = [place for place, found in instructions(name).items() if ":" in found.chain]
    warps = []
    for _ in range(rng.randint(2, 12)):
        # A stack runs from a kernel to a function that ptxas placed in its section.
        function = rng.choice(places)[0]
        kernel = function.split("$")[1] if function.startswith("$") else function
        at, error, elsewhere = (code.at(*rng.choice([p for p in places if p[0] == function])) for _ in range(3))
        calls = [p for p in places if p[0] == kernel and (kernel, p[1] + INSTRUCTION) in instructions(name)]
        callers = [code.at(kernel, rng.choice(calls)[1] + INSTRUCTION)] if kernel != function else []
        lanes = rng.getrandbits(32) | 1 << 31
        block = rng.randrange(3), rng.randrange(2), rng.randrange(2)
        warp = Warp(at, callers, lanes=lanes, diverged=lanes & rng.getrandbits(31), other=elsewhere, block=block)
        warp.sm = sum(block) % 4
        change(rng, warp, error, is_first=not warps)
        warps.append(warp)
    rng.shuffle(warps)
    block_size = rng.choice([(1024, 1, 1), (16, 8, 8), (4, 4, 64)])
    # Unless a lane has faulted, cuda-gdb 13.2 reads an SM's exception, even from rows that are too old to have one.
    drivers = DRIVERS if any(warp.exception for warp in warps) else [driver for driver in DRIVERS if driver >= 555]
    writer = DumpWriter(drivers[seed % len(drivers)], rng.random() < 0.5, block_size, shuffle=rng.shuffle)
    return write(folder / "core", writer.write(modules, warps)), name


def assert_frames_are_nvdisasms(stack, name):
    for level, place in enumerate(stack.places):
        theirs = instructions(name)[place.function, place.offset - INSTRUCTION * bool(level)]
        assert theirs.agrees(place.frames), (theirs, place)


def assert_focus_is_cuda_gdbs(crash, theirs):
    focus = re.search(r"block \((.*?)\), thread \((.*?)\), device (\d+), sm (\d+), warp (\d+), lane (\d+)", theirs)
    assert (crash.block, crash.thread) == (triple(focus[1]), triple(focus[2]))
    assert (crash.device.id, crash.sm, crash.warp, crash.lane) == tuple(map(int, focus.groups()[2:]))


@pytest.mark.parametrize("seed", range(len(CODES)))
def test_a_fault(seed, tmp_path):
    def change(rng, warp, error, is_first):
        if is_first or rng.random() < 0.3:
            warp.exception, warp.error, warp.faulting = CODES[seed], error, rng.getrandbits(32) | 1 << 31

    path, name = random_dump(seed, tmp_path, change)
    found, theirs = where(path), cuda_gdb(path, "bt", "p/x $errorpc")
    crash = found.crash
    assert found.exit_status == 0
    assert re.search(rf"(?m)^(CUDA Exception: )?{crash.exception.name}\.?$", theirs)
    assert_focus_is_cuda_gdbs(crash, theirs)
    callers = re.findall(r"(?m)^#[1-9]\d* +(0x\w+) in ", theirs)
    addresses = [re.search(r"\$1 = (0x\w+)", theirs)[1], *callers]
    assert [call.address for call in crash.calls] == [int(address, 16) for address in addresses]
    launch = re.search(r"<<<\((.*?)\),\((.*?)\)>>>", theirs)
    assert (crash.grid_size, crash.block_size) == (triple(launch[1]), triple(launch[2]))
    assert crash.kernel == crash.places[-1].function
    for stack in found.stacks:
        assert_frames_are_nvdisasms(stack, name)


@pytest.mark.parametrize("seed", range(100, 104))
def test_a_trap(seed, tmp_path):
    def change(rng, warp, error, is_first):
        warp.trap = is_first or rng.random() < 0.3

    path, name = random_dump(seed, tmp_path, change)
    crash, theirs = where(path).crash, cuda_gdb(path)
    assert "SIGTRAP" in theirs and crash.exception.code is None
    assert_focus_is_cuda_gdbs(crash, theirs)
    assert_frames_are_nvdisasms(crash, name)


@pytest.mark.parametrize("seed", range(200, 208))
def test_a_hang(seed, tmp_path):
    path, name = random_dump(seed, tmp_path, lambda *_, is_first: None)
    found, ours, theirs = where(path), Counter(), Counter()
    for stack in found.stacks:
        ours[stack.calls[0].address] += stack.threads
        assert_frames_are_nvdisasms(stack, name)
    for count, pc in re.findall(r"\) +(\d+) (0x\w+) ", cuda_gdb(path, "info cuda threads sm all")):
        theirs[int(pc, 16)] += int(count)
    assert found.crash is None and ours == theirs


@pytest.mark.parametrize("seed", range(300, 306))
def test_inlined_frames_of_a_debug_build(seed, tmp_path):
    rng, name = random.Random(seed), "chain_G.cubin"
    code = module(sample(name).read_bytes(), kept=True)
    places = [place for place, found in instructions(name).items() if ":" in found.chain and place[1]]
    kernel = "_Z6secondPfPKfi"
    at = code.at(*rng.choice([place for place in places if place[0] != kernel and "first" not in place[0]]))
    caller = code.at(*rng.choice([place for place in places if place[0] == kernel]))
    path = write(tmp_path / "core", DumpWriter(originals=bool(seed % 2)).write([code], [Warp(at, [caller], at, 14)]))
    theirs = dict(re.findall(r"(?m)^#(\d+) .* at \S+:(\d+)$", cuda_gdb(path, "bt")))
    assert [frame.line for frame in where(path).crash.frames] == list(map(int, theirs.values()))
