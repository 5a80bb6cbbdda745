"""`--deep` checks only the images that `--arch` selects, and says of them what it would have said anyway."""

import pytest

from debugaudit.inspector.scan import details
from support.command import run_json
from support.containers import fatbin, fatbin_entry, ptx
from support.samples import write


@pytest.fixture
def checked(monkeypatch):
    """The target of each image on which the checks of `--deep` ran."""
    targets, check = [], details.with_checks

    def recording(found, view, kernels):
        targets.append(view.facts().arch)
        return check(found, view, kernels)

    monkeypatch.setattr(details, "with_checks", recording)
    return targets


def library(tmp_path, *images):
    """Return a fatbin of PTX, given the real target of each image, the one on its label, and whether it has lines."""
    entries = (fatbin_entry(ptx(lines=lines, sm=sm), sm=label) for sm, label, lines in images)
    return write(tmp_path / "k.fatbin", fatbin(*entries))


@pytest.mark.parametrize("arch", ["sm_80", "80", "sm_8*", "sm_70,sm_80"])
def test_other_targets_are_not_checked(tmp_path, checked, arch):
    path = library(tmp_path, (75, 75, True), (80, 80, True), (90, 90, True))
    quick = run_json(path, "--deep", "--functions", "--arch", arch)
    assert checked == ["sm_80"]
    assert quick == run_json(path, "--deep", "--functions", "--arch", arch, "--no-shortcuts")
    assert checked[1:] == ["sm_75", "sm_80", "sm_90"]


def test_the_content_selects_and_not_the_label(tmp_path, checked):
    run_json(library(tmp_path, (80, 90, True), (90, 80, True)), "--deep", "--arch", "sm_80")
    assert checked == ["sm_80"]


def test_the_selected_image_is_still_compared_with_the_others(tmp_path):
    path = library(tmp_path, (75, 75, True), (80, 80, False), (90, 90, True))
    assert "mixed-images" in str(run_json(path, "--deep", "--arch", "sm_80"))
