"""Images that have variables and no function, under a ceiling and in `compare`."""

import json

import pytest

from support.command import run, run_json
from support.samples import sample

MODULE = """target triple = "amdgcn-amd-amdhsa"
@table = addrspace(1) global i32 0
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug, globals: !2)
!1 = !DIFile(filename: "table.c", directory: ".")
!2 = !{%s}
!3 = !DIGlobalVariableExpression(var: !4, expr: !DIExpression())
!4 = distinct !DIGlobalVariable(name: "table", scope: !0, file: !1, type: !5, isDefinition: true)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
"""


@pytest.fixture
def modules(here):
    (here / "described.ll").write_text(MODULE % "!3")
    (here / "empty.ll").write_text(MODULE % "")


def test_only_a_unit_that_lists_something_breaks_a_ceiling(modules):
    assert run("described.ll", "--max", "lines").status == 1
    assert run("described.ll", "--max", "lines", "--unit", "table.c").status == 1
    assert run("empty.ll", "--max", "lines", "--allow-empty").status == 0


@pytest.mark.parametrize(("old", "new", "direction"), [("empty", "described", "rose"), ("described", "empty", "fell")])
def test_compare_sees_them_come_and_go(modules, old, new, direction):
    run(f"{old}.ll", "--functions", "--format", "json", "-o", "old.json")
    for before in (f"{old}.ll", "old.json"):
        result = run_json("compare", before, f"{new}.ll", "--fail-on", direction)
        assert (result.status, [change["direction"] for change in result.json["variables"]]) == (1, [direction])


def test_the_same_variables_have_not_moved(modules):
    assert run("compare", "described.ll", "described.ll", "--fail-on", "fell,rose").status == 0


def test_a_report_that_does_not_record_them_shows_no_move(here):
    report = run_json(sample("data_only.o"), "--functions").json
    del report["files"][0]["images"][0]["unused_level"]
    (here / "old.json").write_text(json.dumps(report))
    assert run_json("compare", "old.json", sample("data_only.o")).json["variables"] == []
