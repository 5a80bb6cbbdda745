"""The manual shows what the product does. After a change of output, run `make docs` and read the difference."""

import re

import pytest

from debugaudit.inspector.policy import config
from support.command import run
from support.containers import zip_file
from support.docs import PAGES, blocks, shell, transcript
from support.samples import ROOT, sample, write


def each(language, holding=""):
    found = [(page.name, block) for page in PAGES for block in blocks(page, language) if holding in block]
    assert found
    return pytest.mark.parametrize("block", [block for _, block in found], ids=[name for name, _ in found])


@pytest.fixture
def project(here, monkeypatch):
    """The files that the examples name."""
    for name in ("a.out", "app", "build/libkernels.so"):
        write(here / name, sample("exe_G"))
    write(here / "kernel.o", sample("G.o"))
    write(here / "kernels/k.cubin", sample("chain_sm80.cubin"))
    write(here / "core.nvcudmp", sample("fault.nvcudmp"))
    monkeypatch.setenv("TRITON_CACHE_DIR", "kernels")
    write(here / "dist/pkg.whl", zip_file({"pkg/k.o": sample("plain.o").read_bytes()}))
    return here


@each("console")
def test_shown_output_is_real(block):
    assert block == transcript(block)


def test_example_commands_succeed(project):
    commands = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    ours = [command for command in commands if command.startswith("debugaudit")]
    assert ours and [shell(command, project).returncode for command in ours] == [0] * len(ours)


@each("python", holding="debugaudit")
def test_python_examples_pass(block, project):
    write(project / "test_example.py", block)
    assert "2 passed" in shell("pytest -q -p no:cacheprovider", project).stdout


def test_the_pytest_recipe_fails_with_the_fix(project):
    write(project / "test_example.py", *blocks(ROOT / "docs/recipes.md", "python"))
    write(project / "a.out", sample("plain.o"))
    out = shell("pytest -q -p no:cacheprovider", project).stdout
    assert "1 failed, 1 passed" in out and "-lineinfo" in out


@each("toml")
def test_configurations_load(block, tmp_path):
    assert config.load(str(write(tmp_path / "debugaudit.toml", block))).is_gate


@each("make")
def test_the_make_recipe_fails_twice_and_then_passes(block, here):
    write(here / "Makefile", block.replace("$(LINK.o) $^ -o $@", "cp $^ $@"))
    write(here / "kernel.o", sample("plain.o"))
    assert "FAIL" in shell("make", here).stdout and "FAIL" in shell("make", here).stdout
    write(here / "kernel.o", sample("lineinfo.o"))
    assert shell("make", here).returncode == 0


def test_the_rules_page_is_the_rules_own_text():
    assert (ROOT / "docs/rules.md").read_text(encoding="utf-8") == run("explain", "--format", "markdown").out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
