import pickle
import shlex

import pytest

from debugaudit.inspector.redaction import redacted
from debugaudit.inspector.wording import listed
from debugaudit.parsers.errors import ReadError
from debugaudit.parsers.sentences import FilePath, FolderPath, Spelled, join, sentence

PATH = "my (old), work/a {b}.cu"
FILE = FilePath(PATH)


@pytest.mark.parametrize(
    ("text", "shown", "cut"),
    [
        (sentence("{} has {n:,} {{x}}", FILE, n=1000), f"{PATH} has 1,000 {{x}}", "a {b}.cu has 1,000 {x}"),
        (sentence("in {}.", sentence("{f!r}", f=FILE)), f"in '{PATH}'.", "in 'a {b}.cu'."),
        ("in " + FolderPath("my work") + "!", "in my work!", "in <folder>!"),
        (join("!", [FILE, FilePath("x y/z")]), f"{PATH}!x y/z", "a {b}.cu!z"),
        (listed([FILE, "others"]), f"{PATH} and others", "a {b}.cu and others"),
        (sentence("{b}: {}", FILE, b=FilePath("p q/r")), f"p q/r: {PATH}", "r: a {b}.cu"),
        (Spelled(FilePath("p q/r"), shlex.quote), "'p q/r'", "r"),
        (
            ReadError("is cut", 2, FILE).problem.reason,
            f"{PATH} at offset 0x2: is cut",
            "a {b}.cu at offset 0x2: is cut",
        ),
    ],
)
def test_marks_survive_composing_and_pickling(text, shown, cut):
    copy = pickle.loads(pickle.dumps(text))
    assert copy == text == shown
    assert redacted(copy, paths=True, names=False) == cut
