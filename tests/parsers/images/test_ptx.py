"""PTX spellings. ptxas 13.0 accepts each kernel of `test_spellings`, and gave it that line."""

import re

import pytest

from debugaudit.parsers.images.ptx import without_padding
from debugaudit.parsers.unpack.kinds import Kind
from support import dwarf_writer as dw
from support.images import examined, kernels, levels, read_bytes, refusal, sample_images, view_of

HEAD = ".version 8.0\n.target sm_80\n.address_size 64\n"
FILE = '.file 1 "a.cu"\n'


def outside_comments_and_strings(pattern, replacement):
    kept = rb'(//[^\n]*|/\*(?s:.*?)\*/|"[^"\n]*")|'
    return lambda text: re.sub(kept + pattern, lambda found: found[1] or found.expand(replacement), text)


RESPELLINGS = {
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "BOM": lambda text: b"\xef\xbb\xbf" + text,
    "Latin-1 comments": outside_comments_and_strings(rb";", b'; /* d\xe9j\xe0 { .loc 1 9 9 */ // \xff " } .entry x\n'),
    "wide spacing": outside_comments_and_strings(rb"[ \t]", b" \t "),
    "spaces around punctuation": outside_comments_and_strings(rb"([(){},])", rb" \2 "),
    "no indentation": outside_comments_and_strings(rb"\n\s+", b"\n"),
    "names on their own lines": outside_comments_and_strings(rb"(\.entry|\.func|\.section)\s", rb"\2\n"),
    "NUL padding": lambda text: text + bytes(7),
}


def read(text, **read_options):
    return read_bytes(Kind.PTX, text.encode(), **read_options)


@pytest.mark.parametrize("respell", RESPELLINGS.values(), ids=RESPELLINGS)
def test_reads_like_the_clean_file(respell):
    changed = 0
    for sample in sample_images(Kind.PTX):
        clean = bytes(without_padding(memoryview(sample.data)))
        images = [read_bytes(Kind.PTX, text, deep=True) for text in (clean, respell(clean))]
        assert images[0].problem is None
        assert images[1]._replace(size=0, debug_bytes=0) == images[0]._replace(size=0, debug_bytes=0), sample.name
        assert examined(Kind.PTX, respell(clean)) == examined(Kind.PTX, clean), sample.name
        changed += respell(clean) != clean
    assert changed >= 20


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (FILE + ".visible.entry k(){.loc 1 3 0\nret;}", 3),
        ('.file 1"a.cu"\n.entry k(){.loc 0x1 0x13 0\nret;}', 19),
        ('.file 0x1 "a.cu"\n.entry k(){.loc 1 013 0 ret;}', 11),
        (FILE + ".entry k(){.loc 1 0b11 0U\nret;}", 3),
        (FILE + ".entry k(){.loc 1 0xb 0\nret;}", 11),
        (FILE + '.entry k(){.loc 1 3 0\nret;}\n#line 3 "x"\n', 3),
        (FILE + '.entry k() .pragma "nounroll"; {.loc 1 3 0\nret;}', 3),
        ('.entry k() .maxntid 64,1,1 {{.loc 1 3 0\nret;}}\n.file 1 "a.cu", 1700000000, 20\n', 3),
    ],
)
def test_spellings(text, line):
    image = read(HEAD + text, deep=True)
    assert kernels(image) == {"k": "line-directives"}
    view = view_of(Kind.PTX, (HEAD + text).encode())
    assert [(row.file, row.line) for row in view.rows(*view.functions())] == [("a.cu", line)]
    assert examined(Kind.PTX, (HEAD + text).encode()).by_function["k"].line_coverage == 1


@pytest.mark.parametrize("zero", ["0", "00", "0x0", "0b0", "0U"])
def test_line_zero_is_no_line(zero):
    assert kernels(read(HEAD + FILE + f".entry k(){{.loc 1 {zero} 5\nret;}}")) == {"k": "none"}


def test_declarations_are_not_functions():
    text = ".extern .func (.param .b32 r) outside(.param .b32 a);\n.func inside() .noreturn;\n"
    text += ".func .attribute(.unified(1, 2)) (.param .b32 r) marked() {ret;}\n.func inside() .noreturn {trap;}\n"
    assert levels(read(HEAD + text)) == {"marked": "none", "inside": "none"}


def test_a_new_gpu_and_isa_keep_their_numbers():
    image = read(".version 99.9\n.target sm_990z, texmode_independent\n.entry k(){ret;}")
    assert (image.arch, image.level) == ("sm_990z", "none")


def with_dwarf(info, target="sm_80, debug"):
    """`info` is the text of a unit that holds a variable."""
    _, abbrev = dw.unit(dw.Entry(dw.DW_TAG_compile_unit, (), [dw.Entry(dw.DW_TAG_variable)]), version=2)
    text = HEAD.replace("sm_80", target) + FILE + ".entry k(){.loc 1 3 0\nret;}\n"
    return read(text + f".section .debug_abbrev {{.b8 {','.join(map(str, abbrev))}}}\n.section .debug_info {{{info}}}")


@pytest.mark.parametrize(
    "info",
    [
        ".b32 10\n.b8 2,0\n.b32 .debug_abbrev\n.b8 8,1,2,0",
        ".b32 0xA\n.b16 2\n.b32 .debug_abbrev+0\n.b8 010,0b1,2U,-0x0",
        ".b32 $end-$start\n$start:\n.b16 2\n.b32 .debug_abbrev\n.b8 8,1,2,0\n$end:\n",
        ".b32 10, 2\n.b16 0\n.b8 8\n.b8 1\n}\n.section .debug_info {\n.b8 2,0",
    ],
    ids=["plain", "other bases", "labels that come later", "two blocks"],
)
def test_dwarf_spellings(info):
    assert with_dwarf(info).level == "full"
    assert with_dwarf(info, target="sm_80").level == "line-directives"  # ptxas drops the entries


def test_dwarf_6():
    assert refusal(with_dwarf(".b32 10\n.b16 6\n.b32 0\n.b8 8,1,2,0")).startswith("opaque: DWARF version 6 is newer")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (".entry k(){ret;", "closing braces"),
        (".entry k(){ret;}\n.visible .en", "the end of a statement"),
        (".entry k(){ret;} /* .entry", "the end of a comment"),
        (".entry k(){.loc 1 3 0\nret;}", "a .file for the .loc"),
        (".entry k(){ret;}\0.entry l(){ret;}", "a NUL byte"),
        ('.file 09 "a.cu"\n', "expected a number, found 09"),
    ],
)
def test_damage_is_named(text, reason):
    assert reason in refusal(read(HEAD + text))


@pytest.mark.parametrize(
    ("more", "times"), [("", []), (", 0, 20", []), (", 1700000000", [1700000000]), (", 0x10, 20", [16])]
)
def test_the_time_of_a_file(more, times):
    image = read(HEAD + f'.file 1 "a.cu"{more}\n.entry k(){{.loc 1 3 0\nret;}}')
    assert image.dated_files == tuple(("a.cu", time) for time in times)


def test_local_is_not_loc():
    assert levels(read(HEAD + ".entry k(){.local .b8 a[4];ld.local.u8 %r,[a];ret;}")) == {"k": "none"}
    assert "a .file for the .loc" in refusal(read(HEAD + ".entry k(){.local .b8 a[4];.loc 1 3 0\nret;}"))


def test_each_loc_counts_as_debug_data_to_the_end_of_its_line():
    first, second = ".loc 1 3 0", ".loc\t1 4 0, function_name $L, inlined_at 1 3 0"
    image = read(HEAD + f".entry k(){{.local .b8 a[4];\n{first}\nret;}}\n.entry l(){{\n{second}\nret;}}\n" + FILE)
    assert image.debug_bytes == len(first) + len(second)


def test_files_are_found_wherever_they_stand():
    gap = "\n" * 5000
    text = f'.file 1 /* "x" */ "a.cu"{gap}.entry k(){{.pragma "nounroll";.loc 2 3 0\nret;}}{gap}.file 2 "b" "c.cu"\n'
    assert [file.path for file in view_of(Kind.PTX, (HEAD + text).encode()).files()] == ["a.cu", "b/c.cu"]
