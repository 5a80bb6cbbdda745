"""A lookup reads no more than it must, and what it drops from memory changes no answer."""

import io
import sys

import pytest

from debugaudit.inspector.commands.where import function_index, image_cache, reading
from support.command import run
from support.samples import sample


def test_recent_values_drop_the_oldest_but_never_the_newest():
    recent = image_cache.RecentValues(10)
    for key in "abc":
        recent.add(key, key.upper(), 4)
    assert [recent.take(key) for key in "ab"] == [None, "B"]
    recent.add("d", "D", 11)
    assert [recent.take(key) for key in "cd"] == [None, "D"]


@pytest.mark.parametrize("decoded_bytes", [0, 1 << 20])
def test_a_log_gets_the_same_frames_when_images_must_be_opened_again(monkeypatch, tmp_path, decoded_bytes):
    copy = tmp_path / "copy.cubin"
    copy.write_bytes(sample("chain_sm80.cubin").read_bytes())
    frames = [f"{name}+{offset:#x}" for offset in (0x10, 0x130) for name in ("first", "second")]

    def annotated():
        log = "".join(f"=========     at {frame}\n" for frame in frames)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(log.encode())))
        return run("where", sample("chain_sm80.cubin"), copy, "-")

    with_room = annotated()
    monkeypatch.setattr(function_index, "_MOST_BYTES_TO_SEARCH", 0)
    monkeypatch.setattr(function_index, "_MOST_IMAGE_BYTES", 0)
    monkeypatch.setattr(function_index, "_MOST_DECODED_BYTES", decoded_bytes)
    assert annotated() == with_room
    assert "chain.cu:21" in with_room[1]


@pytest.mark.parametrize(("other", "scans"), [("first", 1), ("absent", 2)])
def test_repeated_filters_cost_a_second_scan_only_if_one_selects_nothing(monkeypatch, other, scans):
    calls, scan_inputs = [], reading.scan_inputs
    monkeypatch.setattr(reading, "scan_inputs", lambda *arguments: calls.append(1) or scan_inputs(*arguments))
    _, _, err = run("where", sample("chain_sm80.cubin"), "second+0x130", "--kernel", "second", "--kernel", other)
    assert len(calls) == scans
    assert ("--kernel absent matches nothing" in err) == (other == "absent")
