"""Containers inside containers, and the references that lead back to their bytes."""

import itertools
import pickle

import pytest

from debugaudit.parsers.limits import Limits
from debugaudit.parsers.unpack.loader import Loader
from debugaudit.parsers.unpack.payload import ByteSource, Payload
from debugaudit.parsers.unpack.walk import ContainerWalk
from support import containers as build
from support.elf_writer import Section, build_elf

TEXT = build.ptx("a")
WRAPPERS = {
    "ar": lambda data: build.ar({"member": data}),
    "zip": lambda data: build.zip_file({"member": data}),
    "tar": lambda data: build.tar({"member": data}),
    "xz": build.COMPRESSORS["xz"],
    "fatbin": lambda data: build.fatbin(build.fatbin_entry(data, codec="lz4")),
    "offload": build.offload_binary,
    "bundle": lambda data: build.compressed_bundle(build.bundle({build.GFX90A_ID: data})),
}
HOST = build_elf([Section(".nv_fatbin", build.ptx_fatbin("b") + build.ptx_fatbin("c", "a", codec="zstd"))])
PACKAGE = build.zstd(build.tar({"dist/pkg.whl": build.zip_file({"lib/libk.a": build.ar({"k.o": HOST})})}))


@pytest.mark.parametrize(("outer", "inner"), list(itertools.product(WRAPPERS, repeat=2)))
def test_any_container_in_any_other(read, outer, inner):
    assert read(WRAPPERS[outer](WRAPPERS[inner](TEXT))).sound_kernels() == ["a"]


def test_a_place_names_each_member_and_entry_on_the_way(read):
    outcome = read(PACKAGE)
    members = ("dist/pkg.whl", "lib/libk.a", "k.o")
    assert outcome.places == [(*members, f".nv_fatbin{entry}") for entry in ("[0][0]", "[1][0]", "[1][1]")]
    assert {found.payload.packaged for found in outcome.found} == {2}
    assert {found.host.description for found in outcome.found} == {"ELF x86-64 object"}


def test_a_pickled_reference_reopens_its_bytes(read):
    payload = pickle.loads(pickle.dumps(read(PACKAGE).found[-1].payload))
    assert Loader(Limits()).load(payload.source) == TEXT


def test_a_held_payload_gives_the_same_stream_later(read, tmp_path):
    places = read(PACKAGE).places
    root = Payload(ByteSource(str(tmp_path / "input")))
    (held,) = ContainerWalk(Loader(Limits()), len(PACKAGE), hold=lambda payload: bool(payload.members))(root)
    assert held.kind is None
    *images, host = ContainerWalk(Loader(Limits()), len(PACKAGE))(held)
    assert [(*image.members, image.location) for image in images] == places
    assert host.members == places[0][:-1]


@pytest.mark.parametrize(("entries", "size"), [(32, 1 << 20), (256, 1 << 10)])
def test_listing_a_file_releases_its_pages_whether_the_entries_are_large_or_many(tmp_path, monkeypatch, entries, size):
    path = tmp_path / "input.a"
    path.write_bytes(build.ar({f"{number}.o": bytes(size) for number in range(entries)}))
    releases = []
    monkeypatch.setattr("debugaudit.parsers.unpack.loader.release", releases.append)
    walk = ContainerWalk(Loader(Limits()), path.stat().st_size, hold=lambda payload: True)
    assert len(list(walk(Payload(ByteSource(str(path)))))) == entries
    assert len(releases) == 4
