"""These tests compile with each producer. tests/producers/install sets the variables that name them."""

import os
import shlex
import shutil
import subprocess

import pytest

from support.samples import SAMPLES


@pytest.fixture
def sh(here):
    """Return a function that runs a line of shell in a folder that holds the samples' sources, and every cache."""
    for source in (*SAMPLES.glob("producers/src/*"), *SAMPLES.glob("dxil/src/*"), *SAMPLES.glob("tile/src/*")):
        shutil.copy(source, here)
    caches = dict.fromkeys(("TRITON_CACHE_DIR", "WARP_CACHE_PATH", "CUTE_DSL_CACHE_DIR"), str(here / "cache"))

    def sh(line):
        done = subprocess.run(
            ["sh", "-euc", line], env=os.environ | caches, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, f"{shlex.quote(line)}\n{done.stdout}{done.stderr}"
        return done.stdout

    return sh
