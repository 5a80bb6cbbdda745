"""The quick way to import gives what importlib would, or leaves the module to it."""

import importlib.util
import os
import py_compile

import pytest

from debugaudit.inspector.own_modules import Finder


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "part.py"
    path.write_text("VALUE = 1\n")
    py_compile.compile(path, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    return path


def find(source, package="debugaudit"):
    return Finder().find_spec(f"{package}.part", [str(source.parent)])


def test_a_module_with_fresh_bytecode(source):
    spec = find(source)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert (module.VALUE, module.__file__, module.__package__) == (1, str(source), "debugaudit")
    assert spec.cached == importlib.util.cache_from_source(source)


def edited_within_the_second(source):
    before = source.stat()
    source.write_text("VALUE = 22\n")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "another time": lambda source: os.utime(source, (0, 0)),
    "another size": edited_within_the_second,
    "no source": lambda source: source.unlink(),
    "no bytecode": lambda source: os.remove(importlib.util.cache_from_source(source)),
    "checked by hash": lambda source: py_compile.compile(
        source, invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH
    ),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_anything_else_is_left_to_importlib(source, change):
    change(source)
    assert find(source) is None


def test_other_packages_are_left_to_importlib(source):
    assert find(source, "debugaudit_plugin") is None
