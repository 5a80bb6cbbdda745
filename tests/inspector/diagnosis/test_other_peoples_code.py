"""Code that the packager did not build gets diagnoses of its own."""

import json
import zipfile

import pytest

from support.command import run, run_json
from support.samples import sample, write


def errors(*arguments):
    diagnoses = run_json(*arguments, "--require", "lines").json["diagnoses"]
    return [item for item in diagnoses if item["severity"] == "error"]


def test_a_bundled_library_is_told_apart(here):
    with zipfile.ZipFile("p.whl", "w") as wheel:
        wheel.write(sample("plain.o"), "p/.libs/own.so")
        wheel.write(sample("plain.o"), "p.libs/libsecret-36e11081.so.13")
    own, theirs = errors("p.whl")
    assert "vendored" not in own["cause"] and "exemption" not in own
    assert theirs["cause"].startswith("libsecret is a vendored library")
    assert (
        'path = "p.libs/libsecret-[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f].so*"\nlevel = "none"'
        in theirs["exemption"]
    )
    assert "secret" not in run("p.whl", "--require", "lines", "--redact-names").out


@pytest.mark.parametrize("installer", ["pip", "conda"])
def test_a_file_of_an_environment_is_named_by_its_package(here, installer):
    for name in ("mine", "other"):
        write(here / f"env/{name}/k.so", sample("plain.o"))
        record = here / "env" / (f"{name}-1.2.dist-info/RECORD" if installer == "pip" else f"conda-meta/{name}.json")
        record.parent.mkdir(exist_ok=True)
        fields = {"name": name, "version": "1.2", "files": [f"{name}/k.so"]}
        record.write_text(f"{name}/k.so,,\n" if installer == "pip" else json.dumps(fields))
    mine, other = errors("env")
    assert "package mine 1.2" in mine["cause"] and "package other 1.2" in other["cause"]
    assert "package" not in errors("env/mine")[0]["cause"]
    if installer == "pip":
        (here / "env/mine-1.2.dist-info/direct_url.json").write_text("{}")
        assert ["package" in item["cause"] for item in errors("env")] == [False, True]
