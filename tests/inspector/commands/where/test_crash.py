"""`where DUMP` on synthetic dumps. The lines are those that `nvdisasm -gi` gives for samples/crash."""

import gzip
import random
import struct
import sys

import pytest

from debugaudit.inspector import UsageError, where
from support import containers
from support.command import run, run_json
from support.dump_writer import DRIVERS, SECRET, SECTION_HEADER, TYPES, Address, DumpWriter, Warp
from support.elf_writer import EM_AMDGPU, build_elf
from support.mock_core import FIRST_ADDRESS, module
from support.samples import sample, write

EMBED, LOOKUP, WAIT_FOR = "_Z5embedPfPKfPKi", "$_Z5embedPfPKfPKi$_Z6lookupPKfi", "_Z8wait_forPVi"
CUBIN = sample("embed_lineinfo.cubin").read_bytes()
CODE = module(CUBIN)
LOAD, STOP, CALLER = CODE.at(LOOKUP, 0x60), CODE.at(LOOKUP, 0x80), CODE.at(EMBED, 0x80)
SPIN, BARRIER = CODE.at(WAIT_FOR, 0x90), CODE.at(WAIT_FOR, 0xC0)
FAULT_LINES, ALL = [2, 4, 9], 0xFFFFFFFF
FORMATS = ("table", "markdown", "json")


def fault(**changes):
    return Warp(**{"at": STOP, "callers": [CALLER], "error": LOAD, "exception": 14} | changes)


def dump_of(*warps, modules=(CODE,), **options):
    return DumpWriter(**options).write(modules, warps)


def lines(stack):
    return [frame.line for frame in stack.frames]


@pytest.fixture
def core(tmp_path):
    """A function that writes a dump, or one of these warps, and returns its path."""
    return lambda *parts, **options: write(
        tmp_path / "core", parts[0] if parts and isinstance(parts[0], bytes) else dump_of(*parts, **options)
    )


def test_the_json_has_the_fault_and_the_frames_of_all_calls():
    result = run_json("where", sample("fault.nvcudmp"))
    crash = result.json["crash"]
    assert (result.status, result.err, result.json["stacks"]) == (0, "", [crash])
    assert crash["exception"] == {"code": 14, "name": "Warp Illegal Address"}
    assert [crash[key] for key in ("kernel", "block", "thread", "same_fault")] == [EMBED, [5, 0, 0], [0, 0, 0], 31]
    assert [frame["line"] for frame in crash["frames"]] == FAULT_LINES
    assert crash["frames"] == [frame for place in result.json["places"] for frame in place["frames"]]
    assert [(place["function"], place["offset"]) for place in result.json["places"]] == [(LOOKUP, 0x60), (EMBED, 0x80)]


@pytest.mark.parametrize("driver", DRIVERS)
def test_the_rows_of_every_driver_give_the_same_answer(driver, core):
    warps = [Warp(SPIN, lanes=ALL, sm=1), Warp(SPIN, sm=1), fault(lanes=0xF0, faulting=0xC0, sm=1, block=(1, 2, 3))]
    crash = where(core(*warps, driver=driver, block_size=(2, 2, 16))).crash
    assert (crash.kernel, crash.grid_size, crash.block_size) == (EMBED, (2, 3, 4), (2, 2, 16))
    assert (crash.block, crash.thread, crash.sm, crash.warp, crash.lane) == ((1, 2, 3), (0, 1, 1), 1, 2, 6)
    assert (lines(crash), crash.threads, crash.is_exact, crash.notes) == (FAULT_LINES, 2, True, ())


@pytest.mark.parametrize("originals", [True, False])
@pytest.mark.parametrize("form", [{"kept": True}, {}, {"applied": False, "kept": True}])
def test_every_form_of_loaded_cubin_gives_the_lines(form, originals, core):
    found = where(core(fault(), modules=[module(CUBIN, **form)], originals=originals))
    assert (lines(found.crash), found.exit_status) == (FAULT_LINES, 0)


@pytest.mark.parametrize("seed", range(4))
def test_the_first_fault_goes_by_ids_and_not_by_rows(seed, core):
    warps = [fault(sm=sm, block=(block, 0, 0), exception=6 + block) for sm in (5, 3, 4) for block in (2, 0, 1)]
    found = where(core(*warps, shuffle=random.Random(seed).shuffle))
    assert (found.crash.sm, found.crash.block, found.crash.same_fault) == (3, (2, 0, 0), 2)
    assert [(stack.exception.code, stack.threads) for stack in found.stacks] == [(8, 3), (6, 3), (7, 3)]


def test_an_address_is_looked_up_in_the_modules_of_its_device(core):
    other = module(sample("chain_sm80.cubin").read_bytes(), number=1, base=FIRST_ADDRESS)
    path = core(fault(device=1), modules=[other, CODE._replace(device=1)])
    crash = where(path).crash
    assert (crash.device.id, crash.kernel, lines(crash)) == (1, EMBED, FAULT_LINES)
    assert crash.places[0].image == run_json(path).images[1]["id"]


def test_without_an_error_pc_the_place_is_only_where_the_warp_stopped(core):
    path = core(fault(error=None))
    assert (where(path).crash.calls[0].address, where(path).crash.is_exact) == (STOP.value, False)
    assert "only where the warp stopped" in run("where", path).out


def test_the_sms_error_pc_stands_in_for_the_warps(core):
    crash = where(core(fault(error=None), Warp(error=LOAD, exception=14))).crash
    assert lines(crash) == FAULT_LINES and "the SM recorded" in crash.notes[0]


def test_active_lanes_get_the_sms_exception_if_only_their_warp_has_an_error(core):
    warps = [Warp(SPIN), fault(exception=0, lanes=0xF, diverged=0x3, other=STOP), Warp(error=LOAD, exception=30)]
    (crash,) = where(core(*warps)).stacks
    assert (crash.exception.name, crash.lane, crash.threads, lines(crash)) == ("Warp MMU Fault", 2, 2, FAULT_LINES)


def test_an_error_pc_without_any_exception_is_no_hang(core):
    assert where(core(fault(exception=0), driver=525)).crash.exception == (None, "Unknown exception")


def test_the_fault_of_a_warp_that_has_exited_has_no_thread(core):
    path = core(Warp(error=CODE.at(EMBED, 0xD0), exception=14, sm=1), Warp(SPIN))
    crash = where(path).crash
    assert (crash.kernel, crash.thread, crash.block, crash.sm, lines(crash)) == (EMBED, None, None, 1, [10])
    assert "already exited" in run("where", path).out


def test_a_fault_without_any_address_is_undecided(core):
    found = where(core(Warp(exception=10), Warp(SPIN)))
    assert (found.crash.exception.code, found.crash.frames, found.crash.kernel, found.exit_status) == (10, (), None, 3)


def test_a_code_without_a_name_is_shown_as_its_number(core):
    assert "Unknown exception (exception 99)" in run("where", core(fault(exception=99))).out


def test_a_cluster_exception_is_imprecise(core):
    crash = where(core(fault(exception=17))).crash
    assert not crash.is_exact and "imprecise" in crash.notes[0]


def test_callers_of_another_function_than_the_faults_get_a_note(core):
    (note,) = where(core(fault(error=CODE.at(EMBED, 0x50)))).crash.notes
    assert "stopped in lookup(" in note


def test_a_trap_is_a_crash_unless_there_is_a_fault(core):
    warps = [Warp(SPIN), Warp(BARRIER, trap=True)]
    crash = where(core(*warps)).crash
    assert (crash.exception.code, crash.thread, lines(crash)) == (None, (32, 0, 0), [16])
    assert where(core(*warps, fault(sm=1))).crash.exception.code == 14


def test_a_hang_is_grouped_by_stack(core):
    inner = CODE.at(LOOKUP, 0x10)
    warps = [Warp(SPIN, lanes=ALL, diverged=ALL - 1, other=BARRIER), Warp(BARRIER, lanes=ALL, sm=1, block=(1, 0, 0))]
    warps += [Warp(inner, [CALLER], lanes=0x7), Warp(inner, [CODE.at(EMBED, 0xE0)], lanes=0x3)]
    found = where(core(*warps))
    assert (found.crash, found.exit_status) == (None, 0)
    assert [(stack.threads, lines(stack)[-1]) for stack in found.stacks] == [(63, 16), (3, 9), (2, 10), (1, 15)]


def test_a_long_list_of_stacks_is_cut_unless_all_are_asked_for(core):
    path = core(*(Warp(CODE.at(WAIT_FOR, 0x10 * number)) for number in range(15)))
    assert "and 3 more stacks with 3 threads" in run("where", path).out
    assert run("where", path, "--functions").out.count("#0") == 15


@pytest.mark.parametrize(
    "rows",
    [
        [(1, CALLER), (0, STOP)],
        [(0, STOP), (0, CALLER)],
        [(0, STOP), (1, CALLER), (0, Address(0))],
        [(0, STOP), (1, CALLER), (2, SPIN)],
    ],
    ids=["out of order", "equal levels", "a last row of zeros", "more than the depth"],
)
def test_callers_go_by_level_up_to_the_depth(rows, core):
    crash = where(core(fault(callers=[STOP, CALLER], stack_rows=rows))).crash
    assert [call.address for call in crash.calls] == [LOAD.value, STOP.value, CALLER.value]


def test_missing_callers_are_reported(core):
    found = where(core(fault(stack_rows=[])))
    assert found.exit_status == 3 and "lacks 1 of this thread's 1 caller" in found.crash.notes[0]


def test_frames_inside_the_driver_are_left_out(core):
    inside = Address(0x7E55_0000_0040)
    found = where(core(fault(at=inside, error=inside, callers=[inside, CALLER], driver_depth=2, exception=12)))
    assert (lines(found.crash), found.exit_status) == ([9], 0) and "2 frames inside the driver" in found.crash.notes[0]


def test_a_frame_with_a_line_is_never_taken_for_the_drivers(core):
    assert lines(where(core(fault(driver_depth=1))).crash) == FAULT_LINES


def test_recursion_is_folded_and_a_deep_stack_is_cut(core):
    assert "the same call 499 more times" in run("where", core(fault(callers=[STOP] * 500 + [CALLER]))).out
    out = run("where", core(fault(callers=[STOP, LOAD] * 250 + [CALLER]))).out
    assert "462 calls left out" in out and "#501" in out


def test_a_wild_pc_is_not_in_a_function_that_was_never_loaded(core):
    lazy, wild = module(CUBIN, only=[EMBED], kept=True), Address(0x10)
    path = core(Warp(wild, [lazy.at(EMBED, 0x80)], wild, exception=8), modules=[lazy], originals=False)
    found = where(path)
    assert (found.crash.calls[0].place, lines(found.crash), found.exit_status) == (None, [None, 9], 1)
    assert "0x10, in no function" in run("where", path).out


def test_without_lines_it_gives_offsets_and_the_two_steps():
    result = run("where", sample("release.nvcudmp"))
    assert result.status == 1 and "int)+0x60" in result.out and "int const*)+0x80" in result.out
    assert (result.out.count("-lineinfo"), result.out.count("--lines-from")) == (1, 1)


def test_a_second_build_gives_the_lines_only_if_it_has_the_code():
    found = where(sample("release.nvcudmp"), lines_from=sample("embed_lineinfo.cubin"))
    assert (lines(found.crash), found.exit_status) == (FAULT_LINES, 0)
    assert {place.lines_from for place in found.places} == {str(sample("embed_lineinfo.cubin"))}
    assert lines(where(sample("release.nvcudmp"), lines_from=sample("chain_sm80.cubin")).crash) == [None, None]


@pytest.mark.parametrize(
    "pack",
    [*containers.COMPRESSORS.values(), lambda data: containers.zip_file({"logs/core": data, "k.cubin": CUBIN})],
    ids=[*containers.COMPRESSORS, "zip"],
)
def test_a_packed_dump_is_read(pack, core):
    found = where(core(pack(dump_of(fault()))))
    assert (lines(found.crash), found.exit_status) == (FAULT_LINES, 0)


@pytest.mark.parametrize("headers_first", [False, True])
def test_a_dump_that_is_cut_anywhere_is_an_error_and_never_a_hang(headers_first, core):
    whole = DumpWriter().write([CODE], [Warp(SPIN, lanes=0x3), fault(sm=1)], headers_first=headers_first)
    for size in [*range(64, len(whole), 701), len(whole) - 9]:
        result = run("where", core(whole[:size]))
        assert (result.status, result.err.count("the dump is cut off")) == (3, 1), size
        assert "No thread faulted" not in result.out
    assert "embed.cu:9" in result.out
    assert run(core(whole[:-9]), "--require", "lines").status == 3


def test_a_cut_compressed_dump_gives_what_it_has(core):
    whole = DumpWriter().write([CODE], [fault()], memory=1 << 16, headers_first=True)
    found = where(core(gzip.compress(whole + random.Random(0).randbytes(1 << 16))[:-5000]))
    assert (lines(found.crash), found.exit_status) == (FAULT_LINES, 3)


def with_header(dump, name, **fields):
    """Return the dump with other values in the header of the first section of this name."""
    (table,), changed = struct.unpack_from("<Q", dump, 0x28), bytearray(dump)
    for at in range(table, len(dump), SECTION_HEADER.size):
        keys = ("name", "type", "flags", "address", "offset", "size", "link", "info", "alignment", "row_size")
        header = dict(zip(keys, SECTION_HEADER.unpack_from(dump, at), strict=True))
        if header["type"] == 0x8000_0000 + TYPES[name]:
            SECTION_HEADER.pack_into(changed, at, *(header | fields).values())
            return bytes(changed)
    raise AssertionError(name)


@pytest.mark.parametrize("name", ["devtbl", "gridtbl", "smtbl", "ctatbl", "wptbl", "lntbl", "bt", "modtbl"])
@pytest.mark.parametrize("change", [{"row_size": 0}, {"row_size": 2**63}, {"offset": 2**64 - 8}, {"type": 0}], ids=str)
def test_a_damaged_table_is_reported(name, change, core):
    result = run("where", core(with_header(dump_of(fault()), name, **change)))
    assert result.status == 3 and "section" in result.err


def test_a_damaged_cubin_still_leaves_the_exception(core):
    found = where(core(fault(), modules=[CODE._replace(loaded=CODE.loaded[:200])], originals=False))
    assert (found.crash.exception.code, found.exit_status) == (14, 3) and "module 0" in found.troubles[0]


def test_a_dump_of_an_idle_gpu_says_so(core):
    result = run("where", core())
    assert (result.status, result.out) == (3, "") and "no running thread" in result.err


@pytest.mark.skipif(sys.platform != "linux", reason="needs a sparse file")
def test_the_memory_of_a_huge_dump_is_never_read(core):
    size = 300 << 30
    path = core(DumpWriter().write([CODE], [fault()], memory=size))
    with path.open("r+b") as file:
        file.truncate(path.stat().st_size + size)
    try:
        assert (run("where", path).status, run(path, "--require", "lines").status) == (0, 0)
    finally:
        path.unlink()


def test_the_count_of_very_many_sections_is_in_the_first_header(core):
    warps = [Warp(SPIN, lanes=ALL, sm=number // 64, block=(number // 32, 0, 0)) for number in range(700)]
    path = core(*warps, fault(sm=11))
    assert path.read_bytes()[0x3C:0x3E] == b"\0\0"
    assert (where(path).crash.sm, where(path).crash.device.name) == (11, "mock")


@pytest.mark.parametrize("output_format", FORMATS)
def test_memory_and_registers_change_nothing_in_the_report(output_format, core):
    dump = dump_of(fault(lanes=ALL), Warp(SPIN))
    assert dump.count(SECRET) > 100
    reports = [run("where", core(d), "--format", output_format) for d in (dump, dump.replace(SECRET, b"\1" * 16))]
    assert reports[0] == reports[1] and reports[0].status == 0


@pytest.mark.parametrize("output_format", FORMATS)
def test_redaction_reaches_frames_notes_and_problems(output_format, tmp_path):
    path = write(tmp_path / "vault/recipe.core", dump_of(fault(error=CODE.at(EMBED, 0x50)))[:-9])
    plain, cut, hidden = (
        "".join(run("where", path, "--format", output_format, *flags)[1:])
        for flags in ([], ["--redact"], ["--redact-names"])
    )
    folders, names = ("vault", "/src"), ("recipe", "embed", "lookup")
    assert [[word for word in (*folders, *names) if word in text] for text in (plain, cut, hidden)] == [
        [*folders, *names],
        [*names],
        [],
    ]


def test_text_from_the_dump_cannot_leave_the_markdown_block(core):
    out = run("where", core(fault(), name="x\n```\n@someone \x1b[2J"), "--format", "markdown").out
    assert "\x1b" not in out and [line for line in out.splitlines() if line.startswith("`")] == ["````text", "````"]


def test_an_audit_points_to_the_command():
    assert "debugaudit where" in run(sample("fault.nvcudmp")).out


def test_a_rocm_dump_points_to_the_debug_agent(core):
    result = run("where", core(build_elf(machine=EM_AMDGPU, file_type=4, section_table=False)))
    assert result.status == 3 and "debug agent's log" in result.err


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["G.o"], {}, "no location given"),
        (["fault.nvcudmp", "hang.nvcudmp"], {}, "one at a time"),
        (["fault.nvcudmp"], {"kernel": "embed"}, "need a location"),
    ],
)
def test_bad_usage(names, options, message):
    with pytest.raises(UsageError, match=message):
        where(map(sample, names), **options)
