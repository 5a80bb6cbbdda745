"""A large compressed member is unpacked once, and the workers share it."""

import os
import resource
import tempfile

import pytest

from debugaudit.inspector.scan import scheduler
from debugaudit.parsers.unpack import loader
from support.command import run_json
from support.containers import COMPRESSORS, ptx_fatbin, tar, zip_file
from support.elf_writer import Section, build_elf
from support.samples import write

LIBRARY = build_elf([Section(".nv_fatbin", b"".join(ptx_fatbin(f"k{n}", codec="lz4") for n in range(40)))])
PACKAGES = {
    "wheel": (zip_file({"a.so": LIBRARY, "b.so": LIBRARY}), 2),
    "tar.gz": (COMPRESSORS["gz"](tar({"a.so": LIBRARY, "b.so": LIBRARY})), 1),
    "wheel in a tar.gz": (COMPRESSORS["gz"](tar({"a.whl": zip_file({"a.so": LIBRARY, "b.so": LIBRARY})})), 3),
}


@pytest.fixture
def shared(monkeypatch, here):
    """Audits as if everything were large. Gives the result, and how often any process inflated something."""

    def logged(codec, *rest, pieces_of=loader.decompress_chunks):
        (here / "log" / f"{os.getpid()}-{os.urandom(8).hex()}").touch()
        return pieces_of(codec, *rest)

    def audit(path):
        for name in ("_POOL_FROM", "_BATCH_WEIGHT", "_SPLIT_FROM", "_SPOOL_FROM", "_LARGEST_WHOLE"):
            monkeypatch.setattr(scheduler, name, 1)
        monkeypatch.setattr(loader, "decompress_chunks", logged)
        return run_json(path, "--jobs", "2"), len(os.listdir(here / "log"))

    for folder in ("log", "temporary"):
        (here / folder).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(here / "temporary"))
    return audit


@pytest.mark.parametrize(("data", "streams"), PACKAGES.values(), ids=PACKAGES)
@pytest.mark.parametrize("has_proc", [True, False], ids=["nameless", "named"])
def test_each_stream_is_unpacked_once_and_nothing_stays(here, shared, monkeypatch, data, streams, has_proc):
    whole = run_json(write(here / "package", data), "--jobs", "1")
    assert len(whole.images) == 80
    monkeypatch.setattr(
        os.path, "isdir", lambda path, isdir=os.path.isdir: isdir(path) and (has_proc or "/proc" not in str(path))
    )
    assert shared(here / "package") == (whole, streams)
    assert os.listdir("temporary") == []


def test_a_temporary_folder_that_is_missing_or_full_changes_no_report(here, shared):
    whole = run_json(write(here / "package", PACKAGES["wheel"][0]))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        full, _ = shared(here / "package")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    os.rmdir("temporary")
    assert full == shared(here / "package")[0] == whole


def test_a_wrong_checksum_is_still_damage(here, shared):
    data = zip_file({"a.so": LIBRARY})
    crc = data[14:18]
    result, _ = shared(write(here / "package", data.replace(crc, bytes(4))))
    assert result.status == 3 and "checksum" in result.err
