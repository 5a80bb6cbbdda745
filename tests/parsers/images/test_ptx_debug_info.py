"""Which unit a PTX function belongs to, and what is wrong with debug info. Verdicts are those of ptxas 13.0."""

import re

import pytest

from debugaudit.parsers.model import DebugTarget, DefectKind, UnreachableReason
from debugaudit.parsers.unpack.kinds import Kind
from support import dwarf_writer as dw
from support.images import levels, read_bytes, refusal, sample_images, view_of
from support.samples import sample

HEAD = '.version 8.0\n.target sm_80\n.address_size 64\n.file 1 "a.cu"\n'
DEBUG_HEAD = HEAD.replace("sm_80", "sm_80, debug")
KERNEL = ".entry k(){\n.loc 1 3 0\nret;}\n"
NAMES = ".section .debug_str {\nname:\n.b8 97,0\n}\n"
LENGTH = ".section .debug_pubnames {\n.b32 end-start\nstart:\n.byte 1\n.quad 2\nend:\n}\n"
TWO_UNITS = sample("two_units.ptx").read_text(encoding="utf-8")


def read(text):
    return read_bytes(Kind.PTX, text.encode())


def functions(text):
    return {function.name: function for function in view_of(Kind.PTX, text.encode()).functions()}


def defects(text):
    return list(view_of(Kind.PTX, text.encode()).defects())


@pytest.mark.parametrize(
    "text",
    [
        '# 1 "x.ptx" 1 3\n' + HEAD + KERNEL,
        '#line 1 "x.ptx"\n' + HEAD + KERNEL.replace(" k(", '\n# 4 "x.ptx" 2\nk('),
        HEAD + ".extern .func f(.param .b32 a)\n" + KERNEL,
        HEAD + ".extern .func f(.param .b32 a)\n.global .b8 x[2] = {1,2};\n" + KERNEL,
        HEAD + KERNEL + ".extern .func f(.param .b32 a)\n",
        HEAD + KERNEL + ".extern .func f(.param .b32 a)\n" + NAMES,
        HEAD + KERNEL.replace(".loc 1 3", ".loc /* a */ 1 // b\n 3"),
        HEAD + KERNEL.replace("()", "( // no parameter\n) // begin\n"),
        (HEAD + "// a comment\n" + KERNEL).replace("\n", "\r"),
    ],
)
def test_what_ptxas_accepts(text):
    assert levels(read(text)) == {"k": "line-directives"}


@pytest.mark.parametrize("end", [".visible .func f(.param .b32 a)", ".entry l()", ".section .debug_info"])
def test_a_cut_before_a_body_is_no_prototype(end):
    assert "the end of a statement" in refusal(read(HEAD + KERNEL + end))


@pytest.mark.parametrize("comment", ["// .loc 1 3 0", "//.loc 1 3 0", "/// a\n/* b\n.loc 1 3 0 */", '// " }', "// a;"])
def test_a_comment_gives_no_line_and_no_brace(comment):
    assert levels(read(HEAD + f".entry k(){{ {comment}\nret;}} {comment}")) == {"k": "none"}


def test_a_no_break_space_is_named_unless_it_is_in_a_comment():
    assert "a no-break space" in refusal(read(HEAD + KERNEL.replace(".loc ", ".loc\xa0")))
    assert read(HEAD + "// a\xa0b\n" + KERNEL).level == "line-directives"


def test_a_function_has_its_own_unit_and_source():
    found = functions(TWO_UNITS)
    assert (found["blend"].level, found["blend"].source) == ("line-tables", "mathlib.py")
    assert (found["tiles"].level, found["tiles"].source) == ("line-directives", "/srv/job/tiles.py")


def test_a_kernel_from_a_header_is_not_given_to_another_unit():
    assert functions(TWO_UNITS.replace("/srv/job/tiles.py", "/srv/job/tiles.h"))["tiles"].source is None


def test_the_unit_that_made_the_target_say_debug():
    assert read(TWO_UNITS).debug_target == DebugTarget(("mathlib.py",))
    assert read(HEAD + KERNEL).debug_target is None


def test_entries_that_ptxas_drops_still_name_the_producer():
    image = read(TWO_UNITS.replace("sm_80, debug", "sm_80"))
    assert set(levels(image).values()) == {"line-directives"}
    assert image.producers == read(TWO_UNITS).producers != ()


def test_a_unit_without_range_or_function_describes_all_and_leads_to_none():
    """As clang 22 writes it for -O0 -gline-tables-only."""
    info, abbrev = (",".join(map(str, data)) for data in dw.unit(dw.Entry(dw.DW_TAG_compile_unit), version=2))
    sections = f".section .debug_abbrev {{.b8 {abbrev}}}\n.section .debug_info {{.b8 {info}}}"
    kernel = functions(DEBUG_HEAD + KERNEL + sections)["k"]
    assert (kernel.level, kernel.unreachable) == ("line-tables", UnreachableReason.UNIT_WITHOUT_RANGE)


def test_no_sample_has_a_defect():
    images = sample_images(Kind.PTX)
    assert len(images) >= 20
    assert {image.name: found for image in images if (found := list(view_of(Kind.PTX, image.data).defects()))} == {}


def inlined(name="name", at="1 2 0"):
    return HEAD + f".entry k(){{\n.loc 1 2 0\n.loc 1 3 0, function_name {name}, inlined_at {at}\nret;}}\n" + NAMES


def test_a_difference_of_labels_is_accepted_from_version_7_5():
    assert defects(HEAD.replace("8.0", "7.5") + '.file 2 "C:/a.h"\n' + KERNEL + '.file 3 "C:/b.h"\n' + LENGTH) == []


def test_an_inlined_location_that_ptxas_accepts():
    assert defects(inlined()) == defects(inlined(name=".debug_str+0")) == []


@pytest.mark.parametrize(
    ("text", "kind", "named"),
    [
        (inlined(name="other"), DefectKind.UNDECLARED_SYMBOL, "other"),
        (inlined(at="1 9 0"), DefectKind.INLINE_CONTEXT, "9:0"),
        (inlined(at="1 2 5"), DefectKind.INLINE_CONTEXT, "2:5"),
        (HEAD + KERNEL.replace(".loc 1", ".loc 2"), DefectKind.DANGLING_REFERENCE, "file 2"),
        (DEBUG_HEAD + KERNEL, DefectKind.DANGLING_REFERENCE, ".target"),
        (re.sub(r"\.b32 \.debug_line", ".b32 anon.slot.1", TWO_UNITS), DefectKind.UNDECLARED_SYMBOL, "anon.slot.1"),
        (TWO_UNITS.replace("$L__func_end0:", ""), DefectKind.UNDECLARED_SYMBOL, "$L__func_end0"),
        (HEAD + KERNEL + "$L__sec_end0:\n" + NAMES, DefectKind.REFUSED_SYNTAX, "$L__sec_end0"),
        (HEAD + KERNEL + NAMES.replace(".b8 97", ".b84"), DefectKind.REFUSED_SYNTAX, ".b84"),
        (HEAD.replace("8.0", "7.4") + KERNEL + LENGTH, DefectKind.REFUSED_SYNTAX, ".version 7.5"),
    ],
    ids=["name", "line", "column", "file", "no section", "symbol", "label", "loose label", "directive", "difference"],
)
def test_defects(text, kind, named):
    (defect,) = defects(text)
    assert defect.kind is kind
    assert named in defect.seen
