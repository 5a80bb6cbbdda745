"""The keys of expected.json that a report does not show as they are."""

import shutil
from collections import Counter

import pytest

from debugaudit.inspector import audit
from debugaudit.inspector.model.image import scope_bytes_in
from support.reading import read_file
from support.samples import ANSWERS, sample


def having(key):
    names = [name for name, case in ANSWERS.items() if any(key in image for image in case["images"])]
    assert names
    return names


def in_file_order(name, key, path=None):
    """Our image and the answer. Only the `amd` family keeps the order."""
    images = [found.image for found in read_file(path or sample(name)).images]
    return [
        (image, answer[key]) for image, answer in zip(images, ANSWERS[name]["images"], strict=True) if key in answer
    ]


def examined_in_order(name, key):
    pairs = zip(audit(sample(name), deep=True).images, ANSWERS[name]["images"], strict=True)
    return [(image, answer[key]) for image, answer in pairs if key in answer]


@pytest.mark.parametrize("name", having("parameters"))
def test_parameters(name):
    for image, answer in examined_in_order(name, "parameters"):
        counts = [detail.variables for detail in image.details.by_function.values() if detail.variables]
        assert sum(count.parameters for count in counts) == answer["total"]
        assert sum(count.located_parameters for count in counts) == answer["with_location"]


@pytest.mark.parametrize("name", having("scope_bytes"))
def test_scope_bytes(name):
    for image, answer in examined_in_order(name, "scope_bytes"):
        assert scope_bytes_in([image])._asdict() == answer


@pytest.mark.parametrize("name", having("target_id"))
def test_target_id(name):
    for image, answer in in_file_order(name, "target_id"):
        assert image.target_id == answer


@pytest.mark.parametrize("name", having("level_without_dwo"))
def test_level_without_dwo(name, tmp_path, monkeypatch):
    shutil.copy(sample(name), tmp_path / "alone.o")
    monkeypatch.chdir(tmp_path)
    for image, answer in in_file_order(name, "level_without_dwo", tmp_path / "alone.o"):
        assert image.level == answer
        assert [path.endswith("_gfx90a.dwo") for path in image.missing_dwo] == [True]


@pytest.mark.parametrize("name", having("debug_sets"))
def test_debug_sets(name):
    images = (found.image for found in read_file(sample(name)).images)
    ours = Counter((image.level, frozenset(image.debug_sets)) for image in images if image.format == "spirv")
    answers = [answer for answer in ANSWERS[name]["images"] if "debug_sets" in answer]
    # The answers list imports, and we list the sets in use. One module imports a set and has no instruction of it.
    if name.endswith("/sycl-split-compressed.so"):
        answers = [answer | {"debug_sets": []} if answer["level"] == "none" else answer for answer in answers]
    assert ours == Counter((answer["level"], frozenset(answer["debug_sets"])) for answer in answers)
