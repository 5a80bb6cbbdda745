"""The one direction in which the code depends on itself, and what a small audit may import."""

import ast
import graphlib
import subprocess
import sys
import tomllib
from collections import defaultdict

import pytest

from support.samples import ROOT, sample

# From the bottom up. A module may import from its own layer and from those before it.
LAYERS = [
    "parsers.sentences",
    "parsers.errors parsers.limits parsers.model parsers.paths parsers.privacy parsers.provenance",
    "parsers.binary",
    "parsers.formats",
    "parsers.unpack",
    "parsers.context",
    "parsers.images",
    "parsers.host",
    "parsers.read",
    "inspector.descriptors inspector.errors inspector.atomic_write inspector.version inspector.wording",
    "inspector.quoting",
    "inspector.symbols",
    "inspector.model",
    "inspector.inputs inspector.redaction inspector.toolchains",
    "inspector.scan",
    "inspector.rules",
    "inspector.policy",
    "inspector.diagnosis inspector.summary",
    "inspector.build_system inspector.saved inspector.sources",
    "inspector.audit_request",
    "inspector.judging",
    "inspector.auditing inspector.commands",
    "inspector.api inspector.render",
    "inspector.cli",
    "inspector.__main__",
]
RANKS = {part: rank for rank, layer in enumerate(LAYERS) for part in layer.split()}
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for top in ("parsers", "inspector")
    for path in (ROOT / top).rglob("*.py")
}


def imports(path):
    """The project's modules that a file imports, also inside a function or for type checking alone."""
    package = ["debugaudit", *path.parent.relative_to(ROOT).parts]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = [*package[1 : len(package) + 1 - node.level], *filter(None, [node.module])]
            for alias in node.names:
                module = ".".join([*base, alias.name])
                yield module if module in SOURCES else ".".join(base)


GRAPH = {module: set(imports(path)) - {module} for module, path in SOURCES.items() if "." in module}


def part_of(module):
    return ".".join(module.split(".")[:2])


def test_every_part_has_a_layer():
    assert set(map(part_of, GRAPH)) == RANKS.keys()


def test_no_layer_imports_one_above_it():
    uses = [(module, used) for module in GRAPH for used in GRAPH[module]]
    assert len(uses) > len(GRAPH)
    assert [use for use in uses if RANKS[part_of(use[1])] > RANKS[part_of(use[0])]] == []


def test_no_import_cycle():
    assert set(graphlib.TopologicalSorter(GRAPH).static_order()) == GRAPH.keys()


@pytest.mark.parametrize(
    ("part", "forbidden"),
    [
        ("parsers.formats", {"parsers.model"}),
        ("inspector.render", {"inspector.policy.policy", "inspector.policy.evaluate"}),
    ],
    ids=["a layout knows no level", "a renderer decides nothing"],
)
def test_a_part_keeps_to_its_job(part, forbidden):
    assert forbidden <= GRAPH.keys()
    assert [module for module in GRAPH if part_of(module) == part and GRAPH[module] & forbidden] == []


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for module, path in SOURCES.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(module)
    assert homes["Place"] == ["inspector.commands.where.results"]
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["packages"]
    assert set(listed) == {f"debugaudit.{module}" for module, path in SOURCES.items() if path.name == "__init__.py"}


@pytest.mark.parametrize("name", ["none.o", "app_mixed"])
def test_a_small_audit_imports_no_heavy_library(name):
    code = "import sys; from debugaudit.inspector.cli import main; main(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", code, sample(name), "--format", "json"]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert "debugaudit.parsers.images.amdgcn" in loaded
    assert not loaded & {"elftools", "capstone", "llvmlite", "numpy", "tabulate", "jinja2", "tqdm", "multiprocessing"}
