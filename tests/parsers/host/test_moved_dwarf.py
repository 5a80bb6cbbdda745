"""DWARF of which a part lies in another file. The answers are the flags in build_moved.sh."""

import shutil

import pytest

from support import containers as build
from support.command import run, run_json
from support.reading import read_file
from support.samples import ROOT, sample, write

MOVED = ROOT / "tests/parsers/host/moved"
DWZ = [("a.hip", "full"), ("b.hip", "line-tables")]
DWP = [("a.hip", "full"), ("b.hip", "full")]
# The folder, the host, the other file, and the units.
HOSTS = [
    ("dwz-gnu", "lib.so", "shared.debug", DWZ),
    ("dwz-dwarf5", "lib.so", "shared.debug", DWZ),
    ("dwz-no-locals", "lib.so", "shared.debug", DWZ),
    ("dwp-4", "lib.so", "lib.so.dwp", DWP),
    ("dwp-5", "lib.so", "lib.so.dwp", DWP),
    ("type-units", "first.o", "first.dwo", [("first.cu", "full")]),
]


def units(path):
    return [(unit.source, unit.level) for found in read_file(path).images for unit in found.units]


@pytest.mark.parametrize(("folder", "host", "other", "expected"), HOSTS)
def test_units_are_named_and_rated_through_the_other_file(folder, host, other, expected):
    assert units(MOVED / folder / host) == expected


@pytest.mark.parametrize("state", ["there", "missing", "cut", "stale"])
@pytest.mark.parametrize(("folder", "host", "other", "expected"), HOSTS)
def test_no_unit_slips_past_a_selector(here, folder, host, other, expected, state):
    """No image of these hosts has debug info."""
    write(here / host, MOVED / folder / host)
    whole = (MOVED / folder / other).read_bytes()
    contents = {"there": whole, "cut": whole[: len(whole) // 2], "stale": MOVED / "dwp-5/a.hsaco.dwp"}
    if state in contents:
        write(here / other, contents[state])
    source = expected[0][0]
    write(here / "debugaudit.toml", f'require = "none"\n[[override]]\nunit = "{source}"\nrequire = "lines"')
    for flags in ([], ["--no-config", "--unit", source, "--require", "lines", "--allow-empty"]):
        assert run(host, *flags).status in ((1,) if state == "there" else (1, 3))


def test_a_shared_file_of_another_build_names_nothing(here):
    write(here / "shared.debug", (MOVED / "dwz-gnu/shared.debug").read_bytes())
    host = write(here / "lib.so", MOVED / "dwz-no-locals/lib.so")
    data = host.read_bytes()
    at = data.index(b"shared.debug\0") + len("shared.debug\0")
    write(host, data[:at] + bytes(20) + data[at + 20 :])
    assert [source for source, _ in units(host)] == ["", ""]
    assert not any(image.get("sources") for image in run_json(host).images)


@pytest.mark.parametrize("version", [4, 5])
def test_a_code_object_with_a_package(here, version):
    shutil.copytree(MOVED / f"dwp-{version}", here, dirs_exist_ok=True)
    result = run_json("a.hsaco", "--require", "full", "--deep")
    assert (result.status, result.loud_rules) == (0, set())
    (here / "link.hsaco").symlink_to("a.hsaco")
    assert run("link.hsaco", "--require", "full").status == 0
    shutil.move("lib.so.dwp", "a.hsaco.dwp")
    result = run_json("a.hsaco", "--require", "full")
    assert result.status == 1 and "split-dwarf-missing" in result.rules


def test_a_package_is_no_image_of_its_own():
    (found,) = read_file(MOVED / "dwp-5/a.hsaco.dwp").images
    assert found.image.remarks == ("split DWARF without code, which gives its level to the image that names it",)


@pytest.mark.parametrize(
    "path", [MOVED / "dwp-4/a.hsaco.dwp", MOVED / "dwp-5/a.hsaco.dwp", sample("split_present_gfx90a.dwo")]
)
def test_a_split_file_that_ships_is_held_to_the_ceiling(here, path):
    write(here / "k.whl", build.zip_file({"k.o": sample("none.o").read_bytes(), path.name: path.read_bytes()}))
    assert [run("k.whl", "--max", level).status for level in ("none", "lines", "full")] == [1, 1, 0]
    assert "leave it out" in run_json("k.whl", "--max", "none").finding("above-maximum")["fix"]


def test_a_split_file_of_the_host_is_not():
    assert run(MOVED / "dwp-5/lib.so.dwp", "--max", "none", "--allow-empty").status == 0


def test_units_without_their_line_table_are_held_to_the_ceiling(here):
    """As `objcopy -R .debug_line` leaves them."""
    write(here / "a.hsaco", (MOVED / "dwp-5/a.hsaco").read_bytes().replace(b".debug_line\0", b".other_name\0"))
    write(here / "a.hsaco.dwp", MOVED / "dwp-5/a.hsaco.dwp")
    result = run_json("a.hsaco", "--max", "lines")
    assert (result.status, [image["level"] for image in result.images]) == (1, ["none"])


@pytest.mark.parametrize("pack", [build.zip_file, lambda members: build.COMPRESSORS["gz"](build.tar(members))])
@pytest.mark.parametrize(("folder", "host", "other", "expected"), HOSTS)
def test_the_other_file_is_found_among_the_members_of_a_package(here, pack, folder, host, other, expected):
    names = {
        f"lib/{other}": "dwp-5/a.hsaco.dwp",
        f"lib/{host}": f"{folder}/{host}",
        f"debug/{other}": f"{folder}/{other}",
    }
    write(here / "package", pack({name: (MOVED / path).read_bytes() for name, path in names.items()}))
    assert units(here / "package") == expected


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ([MOVED / "dwp-5/a.hsaco", MOVED / "dwp-5/a.hsaco.dwp"], 0),
        ([MOVED / "dwp-5/a.hsaco"], 1),
        ([sample("split_present.o"), sample("split_present_gfx90a.dwo")], 0),
        ([sample("split_present.o")], 1),
    ],
)
def test_a_wheel_has_variables_if_it_ships_the_split_file(here, files, status):
    write(here / "k.whl", build.zip_file({f"pkg/{path.name}": path.read_bytes() for path in files}))
    assert run("k.whl", "--require", "full").status == status


def test_a_debug_link_leads_to_a_member(here):
    members = {f"usr/{name}": sample(name).read_bytes() for name in ("app_stripped", "app_stripped.debug")}
    write(here / "k.tar", build.tar(members))
    assert [source for source, _ in units(here / "k.tar")] == ["a.hip", "b.hip", "c.hip", "d.hip"]
