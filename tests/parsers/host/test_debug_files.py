"""Separate debug files count only if they are regular files and their checksum or build id matches."""

import io
import os

import pytest
from elftools.elf.elffile import ELFFile

from debugaudit.parsers.images.dwarf import debug_files
from support.reading import read_file
from support.samples import sample

HOST, DEBUG = sample("app_stripped").read_bytes(), sample("app_stripped.debug").read_bytes()
BUILD_ID = next(ELFFile(io.BytesIO(HOST)).get_section_by_name(".note.gnu.build-id").iter_notes())["n_desc"]
BY_ID = f".build-id/{BUILD_ID[:2]}/{BUILD_ID[2:]}.debug"
SOURCES = ["a.hip", "b.hip", "c.hip", "d.hip"]


@pytest.fixture
def place(tmp_path, monkeypatch):
    """Makes room for a file. The host is bin/app, and the system's debug folder is root/."""
    monkeypatch.setattr(debug_files, "DEBUG_ROOT", str(tmp_path / "root"))

    def place(name):
        path = tmp_path / name.format(folder=tmp_path / "bin")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    place("bin/app").write_bytes(HOST)
    return place


def sources(path):
    contents = read_file(path)
    assert len(contents.images) == 4
    found = [unit.source for image in contents.images for unit in image.units]
    assert contents.hosts[0][1].has_debug_info == bool(found)
    return found


@pytest.mark.parametrize(
    "name",
    [
        "bin/app_stripped.debug",
        "bin/.debug/app_stripped.debug",
        "root{folder}/app_stripped.debug",
        f"root/{BY_ID}",
        f"bin/{BY_ID}",
    ],
)
def test_the_places_where_a_debugger_looks(place, name):
    assert sources(place("bin/app")) == []
    place(name).write_bytes(DEBUG)
    assert sources(place("bin/app")) == SOURCES


def test_a_link_to_the_host_finds_the_file_beside_its_target(place):
    place("bin/app_stripped.debug").write_bytes(DEBUG)
    place("links/app").symlink_to(place("bin/app"))
    assert sources(place("links/app")) == SOURCES


def test_a_wrong_checksum_is_passed_over(place):
    place("bin/app_stripped.debug").write_bytes(DEBUG + b"\0")
    assert sources(place("bin/app")) == []
    place("bin/.debug/app_stripped.debug").write_bytes(DEBUG)
    assert sources(place("bin/app")) == SOURCES


def test_a_debug_link_without_an_end_is_passed_over(place):
    link = ELFFile(io.BytesIO(HOST)).get_section_by_name(".gnu_debuglink").data()
    place("bin/app").write_bytes(HOST.replace(link, b"x" * len(link)))
    place("bin/app_stripped.debug").write_bytes(DEBUG)
    assert sources(place("bin/app")) == []


def test_a_wrong_build_id_is_passed_over(place):
    place(f"root/{BY_ID}").write_bytes(DEBUG.replace(bytes.fromhex(BUILD_ID), bytes(20)))
    assert sources(place("bin/app")) == []


@pytest.mark.parametrize("name", ["bin/app_stripped.debug", f"root/{BY_ID}"], ids=["debuglink", "build-id"])
@pytest.mark.parametrize(
    "make",
    [
        os.mkfifo,
        os.mkdir,
        lambda path: path.symlink_to(path),
        lambda path: path.touch(),
        lambda path: path.write_bytes(DEBUG[:999]),
    ],
    ids=["fifo", "folder", "link-loop", "empty", "cut"],
)
def test_anything_else_under_the_name_is_ignored(place, name, make):
    make(place(name))
    assert sources(place("bin/app")) == []


def test_a_companion_says_where_the_device_code_is(place):
    place("bin/.debug/app.debug").write_bytes(DEBUG)
    contents = read_file(place("bin/.debug/app.debug"))
    assert contents.images == []
    assert contents.hosts[0][1].external_code == (False, (str(place("bin/app")),), BUILD_ID)


def test_a_companion_names_no_file_of_another_build(place):
    place("bin/app.debug").write_bytes(DEBUG.replace(bytes.fromhex(BUILD_ID), bytes(20)))
    assert read_file(place("bin/app.debug")).hosts[0][1].external_code.places == ()
