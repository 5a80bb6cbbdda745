"""SPIR-V, against its specification and the grammars of the debug sets."""

import pytest

from debugaudit.parsers.unpack.kinds import Kind
from support import spirv_writer as sv
from support.images import examined, kernels, levels, read_bytes, refusal
from support.spirv_writer import debug, function, op

A, B = 10, 11
SOURCE, UNIT, FUNCTION, OTHER, VARIABLE = range(20, 25)
LINE, STORE = op(sv.OpLine, sv.FILE, 7, 1), op(sv.OpStore, 0, 0)
NON_SEMANTIC = "NonSemantic.Shader.DebugInfo."
A_UNIT = debug(SOURCE, sv.DebugSource, sv.FILE) + debug(UNIT, sv.DebugCompilationUnit, 1, 5, SOURCE, 3)


def read(*parts, exports=((A, "a"),), **module):
    return read_bytes(Kind.SPIRV, sv.module(*parts, exports=exports, **module))


def describe(parent=UNIT, tie=A):
    return debug(FUNCTION, sv.DebugFunction, 0, 0, SOURCE, 1, 1, parent, 0, 0, 1, tie)


def variable(parent, number=sv.DebugLocalVariable):
    return debug(VARIABLE, number, 0, 0, SOURCE, 1, 1, parent, 0)


@pytest.mark.parametrize(
    ("body", "level"),
    [
        ([LINE, STORE], "line-directives"),
        ([op(sv.OpLine, sv.FILE, 0, 1), STORE], "none"),
        ([LINE, op(sv.OpNoLine), STORE], "none"),
        ([LINE, op(sv.OpVariable, 0, 30, 7), op(sv.OpNoLine)], "none"),
    ],
)
def test_a_line_must_cover_an_instruction(body, level):
    assert read(function(A, *body)).level == level


# OpBranch to OpUnreachable, OpTerminateInvocation, OpIgnoreIntersectionKHR, OpTerminateRayKHR, OpEmitMeshTasksEXT
@pytest.mark.parametrize("terminator", [*range(249, 256), 4416, 4448, 4449, 5294])
def test_a_line_ends_with_its_block(terminator):
    data = sv.module(function(A, LINE, op(terminator), op(sv.OpLabel, 30), STORE, STORE), function(B, STORE))
    image = read_bytes(Kind.SPIRV, data, deep=True)
    assert levels(image) == {f"%{A}": "line-directives", f"%{B}": "none"}
    assert examined(Kind.SPIRV, data).by_function[f"%{A}"].line_coverage == 1 / 4


@pytest.mark.parametrize(
    ("description", "level"),
    [
        ([describe()], "line-tables"),
        ([describe(), variable(FUNCTION)], "full"),
        ([describe(), debug(OTHER, sv.DebugLexicalBlock, SOURCE, 1, 1, FUNCTION), variable(OTHER)], "full"),
        ([describe(), variable(UNIT, sv.DebugGlobalVariable)], "full"),
        ([describe(), debug(OTHER, sv.DebugLexicalBlock, SOURCE, 1, 1, OTHER), variable(OTHER)], "line-tables"),
        ([describe(tie=B), variable(FUNCTION)], "line-directives"),
    ],
    ids=["function", "local", "local in a block", "global", "block inside itself", "another function"],
)
def test_levels(description, level):
    assert read(A_UNIT, *description, function(A, LINE, STORE)).level == level


def test_templates_are_looked_through():
    """llvm-spirv 15 gives a DebugTypeTemplate as the parent, both of a local and of a class template's method."""
    local = debug(OTHER, sv.DebugTypeTemplate, FUNCTION) + variable(OTHER)
    assert read(A_UNIT, describe(), local, function(A, LINE, STORE)).level == "full"
    owner = debug(30, sv.DebugTypeComposite, 0, 1, SOURCE, 1, 1, UNIT) + debug(OTHER, sv.DebugTypeTemplate, 30)
    method = owner + describe(parent=OTHER) + variable(UNIT, sv.DebugGlobalVariable)
    assert read(A_UNIT, method, function(A, LINE, STORE)).level == "full"


@pytest.mark.parametrize("revision", ["100", "101", "200"])
def test_non_semantic_sets_take_numbers_from_constants(revision):
    def level(line):
        tie = debug(30, sv.DebugFunctionDefinition, FUNCTION, A)
        body = function(A, tie, debug(31, sv.DebugLine, SOURCE, line, line, line, line), STORE)
        zero = op(sv.OpConstant, sv.VOID, 32, 0)
        return read(zero, A_UNIT, describe(tie=0), variable(FUNCTION), body, debug_set=NON_SEMANTIC + revision).level

    assert (level(sv.SEVEN), level(32)) == ("full", "none")


def test_an_entry_wrapper_has_the_level_of_its_callee():
    wrapper = function(B, op(sv.OpFunctionCall, sv.VOID, 30, A))
    image = read(function(A, LINE, STORE), wrapper, entry_points={B: "a"})
    assert levels(image) == kernels(image) == {"a": "line-directives"}
    image = read(function(A, LINE, STORE), wrapper, entry_points={B: "b"})
    assert levels(image) == {"a": "line-directives", "b": "none"}


@pytest.mark.parametrize("minor", range(7))
def test_released_versions(minor):
    assert read(function(A, LINE, STORE), version=(1, minor)).level == "line-directives"


@pytest.mark.parametrize("version", [(1, 7), (2, 0)])
def test_a_future_version_is_unknown(version):
    assert refusal(read(function(A), version=version)).startswith("opaque: SPIR-V version {}.{} ".format(*version))


def test_a_future_debug_set_is_unknown_once_it_is_used():
    body, name = function(A, LINE, STORE), "OpenCL.DebugInfo.900"
    assert read(body, debug_set=name).level == "line-directives"
    assert refusal(read(A_UNIT, body, debug_set=name)) == f"opaque: the debug instruction set {name} is not a known one"


def test_a_module_with_only_data():
    image = read(op(sv.OpVariable, 0, A, 5))
    assert (image.level, image.groups, image.problem) == ("none", (), None)


def test_a_module_with_nothing():
    """As clang 22 writes it for an empty source: a bound of 4, and one id."""
    words = [0x07230203, 0x10400, 43 << 16, 4, 0, *op(sv.OpCapability, 5), *op(sv.OpExtInstImport, 1, "OpenCL.std")]
    data = b"".join(word.to_bytes(4, "little") for word in words + op(sv.OpMemoryModel, 2, 2))
    assert read_bytes(Kind.SPIRV, data).level == "none"


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ([], f"expected the function %{A}"),
        ([function(A, op(sv.OpFunctionCall, sv.VOID, 30, B))], f"expected the function %{B}"),
        ([function(A)[:-1]], "expected OpFunctionEnd"),
        ([function(B)[:-1], function(A)], "one function at a time"),
        ([function(A, LINE, STORE), function(A)], "each with its own id"),
        ([function(A), [0]], "found 0"),
        ([function(A), op(sv.OpName)], "expected more operands"),
    ],
)
def test_damage_is_named(parts, reason):
    assert reason in refusal(read(*parts))
