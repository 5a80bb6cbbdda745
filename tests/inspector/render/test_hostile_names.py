"""Text from a binary or from the file system stays text in every format."""

import json
import tomllib
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from support.command import run
from support.containers import bundle, fatbin, fatbin_entry, ptx, tar
from support.elf_writer import Section, Symbol, build_elf
from support.samples import write

EVIL = "a|b\\|`c``<img src=x>*d*[e](f)@me #1 <!--&lt;\x1b[2J\x07\r\n# h\u202e{0}"
EM_CUDA, STT_FUNC, STO_CUDA_ENTRY, SHF_EXECINSTR = 190, 2, 0x10, 4


@pytest.fixture
def report(here):
    kernel = Symbol(EVIL + "</script>", ".text.k", size=16, type=STT_FUNC, other=STO_CUDA_ENTRY)
    cubin = build_elf([Section(".text.k", bytes(16), flags=SHF_EXECINSTR)], [kernel], machine=EM_CUDA, flags=80)
    lined = ptx("k", lines=True).replace(b"k.cu", b"/<b>|`\xff\xc2\x9b.cu")
    members = {
        EVIL: fatbin(fatbin_entry(cubin, kind=2, options=EVIL), fatbin_entry(lined, name=EVIL, options="-g " + EVIL)),
        EVIL + "2": bundle({f"hipv4-amdgcn-amd-amdhsa--{EVIL}": b"\x7fELF" + bytes(9)}),
    }
    write(here / EVIL, tar(members))
    return lambda *flags: run(EVIL, "--require", "full", "--functions", *flags)


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.seen, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.seen.append(tag)

    def handle_comment(self, data):
        self.seen.append("comment")

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("output_format", ["table", "markdown", "html", "json", "sarif"])
def test_no_control_character_gets_out(report, output_format):
    result = report("--format", output_format)
    assert result.status == 1 and result.err
    assert (result.out + result.err).replace("\n", "").isprintable()


def test_nor_from_the_other_commands(report):
    for command in (["compare", EVIL, "."], ["where", EVIL, "x.cu:3"], ["extract", EVIL, "-o", EVIL + "out"]):
        result = run(*command)
        assert (result.out + result.err).replace("\n", "").isprintable()


def test_json_keeps_names_exactly_and_spells_out_bad_bytes(report):
    result = report("--format", "json")
    assert result.paths == [EVIL]
    assert result.images[0]["functions"][0]["name"] == EVIL + "</script>"
    assert "\\xff" in result.images[1]["sources"][0]
    json.dumps(result.json, ensure_ascii=False).encode()


def test_markdown_gains_no_markup(report):
    parser, text = MarkdownIt("commonmark").enable("table"), report("--format", "markdown").out
    page = Tags(parser.render(text))
    # The only block of code is the exemption to paste, and the hostile name stays a value inside it.
    (block,) = (token.content for token in parser.parse(text) if token.type in ("code_block", "fence"))
    (exemption,) = tomllib.loads(block)["exempt"]
    assert "<img src=x>" in exemption["path"] and page.seen.count("pre") == 1
    ours = {"p", "strong", "h3", "code", "table", "thead", "tbody", "tr", "th", "td", "ul", "li", "details", "summary"}
    assert set(page.seen) == ours | {"sub", "pre"} and page.seen.count("h3") == 1
    assert page.text.count("<img src=x>*d*[e](f)@me") > 5


def test_html_gains_no_markup(report):
    page = Tags(report("--format", "html").out)
    assert page.seen.count("script") == 2 and not {"img", "b", "comment", "a", "link"} & set(page.seen)
    assert "<img src=x>" in page.text
