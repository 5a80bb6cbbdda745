"""Every cubin and amdgcn sample: our answers against `break` and `info scope`. Each difference must have a reason."""

import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from debugaudit.parsers.model import Level, StaleDebugData
from debugaudit.parsers.unpack.kinds import Kind
from support.agreement import line_answers, variable_answers
from support.debuggers import Debugger
from support.images import images_for_a_debugger, view_of

IMAGES = images_for_a_debugger(Kind.CUBIN, Kind.AMDGCN)

STALE_ROWS = "the debugger follows the rows of a discarded copy, which is what stale-debug-info warns of"
STALE_ENTRIES = "the debugger lists the variables of a discarded -G copy, and the kept code has none"
GCC_PROLOGUE = "GCC marks no prologue, and gdb guesses that this function has none"
GCC_OUTLINED = "GCC describes an outlined region inside a parent without code, and gdb does not look in there"


@cache
def answers(index):
    _, kind, data = IMAGES[index]
    with tempfile.TemporaryDirectory() as folder:
        view, debugger = view_of(kind, data), Debugger(data, Path(folder))
        return view, line_answers(view, debugger), variable_answers(view, debugger) if view.units() else []


def why_a_line_differs(name, view, answer):
    stale = {function.name for function in view.functions() if function.stale is StaleDebugData.MISLEADING}
    if answer.theirs and all(stop.function in stale for stop in answer.theirs):
        return STALE_ROWS
    return GCC_PROLOGUE if name.startswith("gcc-acc-gcn-g:") and answer[:2] == ("acc.c", 2) else None


def why_a_variable_differs(name, view, answer):
    is_mixed_link = name.split(":")[0] in ("dlink_G_and_lineinfo.cubin", "dlink_template_lost.cubin", "rdc_mixed_exe")
    is_template = answer.function.name.startswith(("_Z6negateI", "_Z4flipI", "_Z4sameI"))
    if (is_mixed_link or name.startswith("twins_")) and is_template and answer.function.level < Level.FULL:
        return STALE_ENTRIES
    return GCC_OUTLINED if answer.function.name == "stretch._omp_fn.0" else None


def differences(index):
    name, (view, lines, variables) = IMAGES[index].name, answers(index)
    found = [(why_a_line_differs(name, view, answer), answer) for answer in lines if not answer.agree]
    return found + [(why_a_variable_differs(name, view, answer), answer) for answer in variables if not answer.agree]


@pytest.mark.parametrize("index", range(len(IMAGES)), ids=[image.name for image in IMAGES])
def test_each_difference_has_a_reason(index):
    assert [answer for reason, answer in differences(index) if reason is None] == []


def test_99_percent_agree():
    every = range(len(IMAGES))
    lines = [answer for index in every for answer in answers(index)[1]]
    variables = [answer for index in every for answer in answers(index)[2]]
    kept = [any(stop.line == answer.line for stop in answer.theirs) for answer in lines if answer.we_say_yes]
    tallies = {
        "lines": [answer.agree for answer in lines],
        "'yes' answers": kept,
        "variables": [answer.agree for answer in variables],
        "in all": [answer.agree for answer in (*lines, *variables)],
    }
    print(f"{len(IMAGES)} images", *(f"{name}: {sum(own)} of {len(own)}" for name, own in tallies.items()), sep="\n")
    for reason, count in Counter(reason for index in every for reason, _ in differences(index)).most_common():
        print(f"{count:3} x {reason}")
    assert len(kept) > 400 and len(variables) > 400
    assert all(sum(tallies[name]) >= 0.99 * len(tallies[name]) for name in ("lines", "'yes' answers", "in all"))
