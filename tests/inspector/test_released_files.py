"""released/ has a folder for each release, with configurations and the reports that it wrote. None is ever rewritten.

Both of the first two releases called themselves 0.1.0, so their folders are named after their commits.
"""

import json

import jsonschema
import pytest

from support.command import run_json
from support.samples import ROOT, SAMPLES

RELEASED = ROOT / "tests/inspector/released"
# What each report was written with, in samples/, besides its files and --functions.
CONFIGURED = ["5586621/debugaudit", "5586621/pyproject", "fa44b89/debugaudit"]
FLAGS = {name: ["--config", f"../tests/inspector/released/{name}.toml"] for name in CONFIGURED}
FLAGS |= {f"{release}/deep": ["--deep", "--no-config"] for release in ("5586621", "fa44b89")}


@pytest.fixture(autouse=True)
def in_samples(monkeypatch):
    monkeypatch.chdir(SAMPLES)


def stored(name):
    return json.loads((RELEASED / f"{name}.json").read_text(encoding="utf-8"))


def today(name):
    return run_json(*(file["path"] for file in stored(name)["files"]), "--functions", *FLAGS[name]).json


def keys(value, way=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, way)}
    if isinstance(value, dict):
        return {way}.union(*(keys(item, f"{way}.{key}") for key, item in value.items()))
    return {way}


def errors(report):
    findings = ((file["path"], found) for file in report["files"] for found in file["findings"])
    return {(path, f["rule"], f["exempt"], *f["kernels"]) for path, f in findings if f["severity"] == "error"}


@pytest.mark.parametrize("name", CONFIGURED)
def test_a_configuration_means_what_it_meant(name):
    old, new = stored(name), today(name)
    assert (new["exit_status"], errors(new)) == (old["exit_status"], errors(old))
    assert old["policy"].items() <= (new["policy"] | {"config": old["policy"]["config"]}).items()


@pytest.mark.parametrize("name", FLAGS)
def test_no_key_of_a_report_is_gone(name):
    assert keys(stored(name)) <= keys(today(name))


@pytest.mark.parametrize("name", [*FLAGS, "5586621/redacted", "fa44b89/redacted"])
def test_a_report_still_fits_the_schema_and_opens_whole(name):
    report, path = stored(name), RELEASED / f"{name}.json"
    jsonschema.validate(report, json.loads((ROOT / "inspector/report.schema.json").read_text(encoding="utf-8")))
    images = [image for file in report["files"] for image in file["images"]]
    kernels = {(f["name"], image["arch"]) for image in images for f in image["functions"] if f["kernel"]}
    emptied = run_json("compare", path, "amd/bin/data_only.o").json
    assert {(item["name"], item["arch"]) for item in emptied["removed"]} == kernels
