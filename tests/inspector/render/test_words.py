"""A path or a command is never broken across lines or code spans."""

import pytest

from debugaudit.inspector.render.markdown import prose
from debugaudit.inspector.render.text import wrapped
from debugaudit.parsers.sentences import FilePath, sentence


@pytest.mark.parametrize(
    "whole", ["touch -d @0", "--require lines", "-Xarch_device -O0", FilePath("my work/a b.o"), FilePath("deep/" * 30)]
)
def test_it_stays_whole(whole):
    for padding in range(70, 100):
        text = sentence("{} use {}, and go on", "x" * padding, whole)
        assert any(whole in line for line in wrapped(text))
    assert f"use `{whole}`, and" in prose(text)


def test_a_bracket_of_the_sentence_stays_outside_a_code_span():
    assert prose("remove -G (or give -lineinfo)") == "remove `-G` (or give `-lineinfo`)"
    assert prose("a note (--verbose shows it)") == "a note (`--verbose` shows it)"
