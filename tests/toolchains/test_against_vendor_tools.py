import hashlib
import json
import shutil
from pathlib import Path

import jsonschema
import pytest

from support.command import run
from support.samples import SAMPLES, sample, write


def contents(folder):
    files = [path.read_bytes() for path in Path(folder).iterdir() if path.stat().st_size]
    assert files
    return sorted((len(data), hashlib.sha256(data).hexdigest()) for data in files)


@pytest.mark.parametrize(
    "name", ["G.o", "compress_size.fatbin", "compress_speed_all.fatbin", "multi_lineinfo.fatbin", "rdc_mixed_exe"]
)
def test_extract_writes_cuobjdumps_bytes(sh, here, monkeypatch, name):
    assert run("extract", sample(name), "-o", "ours").status == 0
    (here / "theirs").mkdir()
    monkeypatch.chdir("theirs")
    sh("cuobjdump -all -xelf all -xptx all", sample(name))
    assert contents(here / "ours") == contents(here / "theirs")


@pytest.mark.parametrize("name", ["app_mixed", "target_ids.o"])
def test_extract_writes_llvm_objdumps_bytes(sh, here, name):
    assert run("extract", sample(name), "-o", "ours").status == 0
    copy = write(here / "theirs/input", sample(name))
    sh("llvm-objdump-22 --offloading", copy)
    copy.unlink()
    assert contents("ours") == contents("theirs")


def test_extract_unpacks_a_compressed_bundle_as_the_bundler_does(sh, here):
    """llvm-objdump 22 applies the offsets of the unpacked bundle to the packed file."""
    assert run("extract", sample("ccob3.o"), "-o", "ours").status == 0
    (here / "theirs").mkdir()
    sh("llvm-objcopy-22 --dump-section .hip_fatbin=bundle", sample("ccob3.o"), "unused.o")
    targets = [
        name for name in sh("clang-offload-bundler-22 --type=o --list --input=bundle").stdout.split() if "gfx" in name
    ]
    outputs = [f"--output=theirs/{number}" for number in range(len(targets))]
    sh("clang-offload-bundler-22 --type=o --unbundle --input=bundle", f"--targets={','.join(targets)}", *outputs)
    assert contents("ours") == contents("theirs")


def test_sarif_is_valid_against_the_official_schema(here, need):
    schema = json.loads(Path(need("SARIF_SCHEMA")).read_text(encoding="utf-8"))
    shutil.copy(sample("G.o"), "odd name [1].o")
    write(here / "cut", sample("G.o").read_bytes()[:3000])
    write(here / "debugaudit.toml", 'require = "full"\n[[exempt]]\narch = "gfx*"\nreason = "known"')
    log = run(SAMPLES, "odd name [1].o", "cut", "debugaudit.toml", "--format", "sarif").json
    assert len(log["runs"][0]["results"]) > 100
    jsonschema.validate(log, schema)
