"""The lowest version that we allow of every dependency works."""

import re
import subprocess
import sys
import tomllib

from support.samples import ROOT

SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
EXTRAS = SETTINGS["project"]["optional-dependencies"]
REQUIRED = [*SETTINGS["project"]["dependencies"], *EXTRAS["llvm"]]
# Between them these call each dependency in each way that the product does.
USERS = [
    "tests/inspector/cli/test_command_line.py::test_progress_is_for_terminals",
    "tests/inspector/render",
    "tests/inspector/symbols/test_names.py",
    "tests/parsers/formats/test_against_llvmlite.py",
    "tests/parsers/host",
    "tests/parsers/images",
    "tests/parsers/unpack",
    "tests/test_samples.py::test_sample_has_its_answer",
]


def lowest(requirement):
    pinned, count = re.subn(r"^([\w.-]+)>=([\d.]+)[^;]*", r"\1==\2", requirement)
    assert count, f"{requirement} has no floor"
    return pinned


def test_the_lowest_versions(checkout, tmp_path):
    python = tmp_path / "env/bin/python"

    def pip(*arguments):
        subprocess.run([sys.executable, "-m", "pip", "--python", python, "--quiet", *arguments], check=True)

    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    pip("install", *map(lowest, SETTINGS["build-system"]["requires"]))
    pip("install", "--no-build-isolation", "--only-binary", ":all:", f"{checkout}[test]", *map(lowest, REQUIRED))
    # Newer Pythons do not bring it along, and it would hide a dependency's use of pkg_resources or distutils.
    pip("uninstall", "--yes", "setuptools")
    subprocess.run([python, "-m", "pytest", "--quiet", *USERS], cwd=checkout, check=True)
