import shutil
import subprocess

import pytest

from support.samples import ROOT


@pytest.fixture
def checkout(tmp_path):
    """A repository of the working tree, so that no build leaves anything in the real one."""
    copy = tmp_path / "checkout"
    left_out = shutil.ignore_patterns(".git", ".venv", ".*cache", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, copy, ignore=left_out)
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.invalid commit -qm all"):
        subprocess.run(["git", *command.split()], cwd=copy, check=True)
    return copy
