"""The demangled names are those that llvm-cxxfilt gives."""

import multiprocessing
import string
from concurrent.futures import ThreadPoolExecutor

import pytest

from debugaudit.inspector.symbols.display import listed_name
from debugaudit.inspector.symbols.names import demangled, demangling, signature_of
from support.command import run_json, spawn
from support.containers import ptx
from support.samples import write


def doubling(times):
    """f(P<int, int>, P<P<int, int>, P<int, int>>, ...)"""
    return "_Z1f1PIiiE" + "".join(f"S_IS{n}_S{n}_E" for n in (string.digits + string.ascii_uppercase)[:times])


def test_a_name_with_many_back_references_is_demangled():
    assert demangled("_Z1fPi" + "S_" * 20) == f"f({', '.join(['int*'] * 21)})"
    assert demangled("?saxpy@@YAXHM@Z") == "void __cdecl saxpy(int, float)"
    assert demangled(doubling(1)) == "f(P<int, int>, P<P<int, int>, P<int, int>>)"


def test_a_name_that_stands_for_gigabytes_is_left_as_it_is(tmp_path):
    result = spawn(write(tmp_path / "a.ptx", ptx(doubling(36))), "--functions")
    assert result.status == 0 and doubling(36) in result.out


@pytest.mark.parametrize(
    ("glob", "matches"),
    [
        *((glob, True) for glob in ("fill", "ns::fill", "ns::fill<int>", "*(int*", "_ZN2ns*")),
        ("fil", False),
        ("int", False),
    ],
)
def test_a_kernel_is_selected_by_any_of_its_names(tmp_path, glob, matches):
    path = write(tmp_path / "a.ptx", ptx("_ZN2ns4fillIiEEvPT_"))
    assert bool(run_json(path, "--kernel", glob).images) == matches


def check_many(tag):
    with demangling():
        for number in range(100):
            name = f"k_{tag}{number}"
            assert demangled(f"_Z{len(name)}{name}Pf{'S_' * 12}") == f"{name}({', '.join(['float*'] * 13)})"


def test_threads_and_forked_children_each_get_their_own_answers():
    with demangling():
        demangled("_Z6parentPf" + "S_" * 12)
        children = [multiprocessing.get_context("fork").Process(target=check_many, args=(tag,)) for tag in "abc"]
        for child in children:
            child.start()
        with ThreadPoolExecutor(3) as threads:
            list(threads.map(check_many, "def"))
        for child in children:
            child.join(60)
        assert [child.exitcode for child in children] == [0, 0, 0]
        assert demangled("_Z5afterPf" + "S_" * 12).startswith("after(float*")


def test_a_failure_to_demangle_lasts_for_one_audit_only(monkeypatch):
    name = "_Z5laterPf" + "S_" * 12
    with demangling(), monkeypatch.context() as patch:
        patch.setattr("sys.executable", "/nonexistent")
        assert [signature_of(name) for _ in range(5)] == [None] * 5
    with demangling():
        assert signature_of(name).startswith("later(float*")


def test_a_callee_inside_a_kernel_is_listed_with_both_names():
    assert listed_name("$_Z5saxpyifPfS_$_Z5blendff") == "blend(float, float) in saxpy(int, float, float*, float*)"
    assert listed_name("$__internal_0_$__cuda_sm20_div_u64") == "$__internal_0_$__cuda_sm20_div_u64"
