"""The table of kinds against all that must agree with it, so that a forgotten row or column fails here."""

import json
from importlib import import_module

import pytest
from fuzz.targets import TARGETS, seeds_by_kind

from debugaudit.parsers.model import Format
from debugaudit.parsers.unpack.kinds import DEVICE_CONTAINERS, HOSTS, IMAGES, Kind, KindGroup, ending_for
from support.samples import ROOT


def modules_defining(folder, function):
    paths = (ROOT / "parsers" / folder).glob("[a-z]*.py")
    return {path.stem for path in paths if f"\ndef {function}(data" in path.read_text(encoding="utf-8")}


def test_every_container_module_has_a_row():
    listed = {kind.row.module for kind in Kind if kind.row.group in (KindGroup.CONTAINER, KindGroup.DEVICE_CONTAINER)}
    assert modules_defining("unpack/containers", "unpack") == listed


def test_every_image_module_has_a_row():
    assert modules_defining("images", "read") | modules_defining("images", "view") == {k.row.module for k in IMAGES}


def test_every_host_module_has_a_row():
    assert modules_defining("host", "read") == {kind.row.host for kind in HOSTS}
    assert all(import_module(f"debugaudit.parsers.host.{kind.row.host}").read for kind in HOSTS)


@pytest.mark.parametrize("kind", sorted(IMAGES), ids=lambda kind: kind.name)
def test_an_image_has_a_format_and_an_ending(kind):
    assert kind.row.format is not Format.UNKNOWN
    assert kind.row.ending.startswith(".")


def test_every_format_can_be_extracted_but_gimple():
    assert [image_format for image_format in Format if not ending_for(image_format)] == [Format.GCC_LTO]


def test_the_schema_lists_every_format():
    schema = json.loads((ROOT / "inspector/report.schema.json").read_text(encoding="utf-8"))
    assert set(schema["$defs"]["image"]["properties"]["format"]["enum"]) == set(Format)


@pytest.mark.parametrize("kind", [kind for kind in Kind if kind.row.scanned], ids=lambda kind: kind.name)
def test_the_scan_can_find_the_end_of_what_it_looks_for(kind):
    if kind in DEVICE_CONTAINERS:
        assert {"is_plausible", "extent"} <= set(dir(kind.module))
    elif kind.row.magics != Kind.HOST_ELF.row.magics:
        assert {"is_plausible", "embedded_size"} <= set(dir(kind.layout))


def test_every_reader_is_met_in_a_sample_or_a_built_input():
    """These are the seeds of its fuzz target too."""
    assert set(seeds_by_kind()) == {target.kind for target in TARGETS.values()}
