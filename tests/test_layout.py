"""The one direction in which the code depends on itself, and what a small audit may import."""

import ast
import subprocess
import sys

import pytest

from support.samples import ROOT, sample


def imports(path):
    package = ["debugaudit", *path.parent.relative_to(ROOT).parts]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            yield from (".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names)


@pytest.mark.parametrize(
    ("files", "forbidden"),
    [
        ("parsers/**/*.py", ["inspector"]),
        ("inspector/*.py", ["inspector.render", "inspector.cli"]),
        (
            "inspector/rules/*.py",
            ["inspector.gate.policy", "inspector.gate.judge", "inspector.render", "inspector.cli"],
        ),
        ("inspector/render/*.py", ["inspector.gate.policy", "inspector.gate.judge", "inspector.cli"]),
    ],
)
def test_a_layer_imports_none_above_it(files, forbidden):
    used = {(path.name, name) for path in ROOT.glob(files) for name in imports(path)}
    assert any(name.startswith("debugaudit.") for _, name in used)
    assert not [use for use in used if use[1].startswith(tuple(f"debugaudit.{layer}" for layer in forbidden))]


def test_a_small_audit_imports_no_heavy_library():
    code = "import sys; from debugaudit.inspector.cli import main; main(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", code, sample("none.o"), "--format", "json"]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert "debugaudit.parsers.images.amdgcn" in loaded
    assert not loaded & {"elftools", "capstone", "llvmlite", "tabulate", "jinja2", "tqdm", "multiprocessing"}
