"""These tests ask real debuggers. One that is missing skips them, or under CI=true fails them."""

import os
import shutil

import pytest

PROGRAMS = ("cuda-gdb", "gdb", "nvdisasm", "ld.lld-22", "llvm-symbolizer-22", "llvm-dwarfdump-22")


@pytest.fixture(autouse=True, scope="session")
def programs():
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"needs {', '.join(missing)}; .ci/install-toolchains installs them")
