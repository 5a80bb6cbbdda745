"""flang, Julia, Mojo and rustc are recognised by content, and a linked library does not change who made an image."""

import pytest

from support.command import run_json
from support.fix_edits import first_fix
from support.samples import sample, write


@pytest.mark.parametrize(
    ("name", "compiler"),
    [
        ("flang_none.o", "flang"),
        ("flang_O2_g.o", "flang"),
        ("flang_nvidia_O2.o", "flang"),
        ("mojo_none.o", "Mojo"),
        ("mojo_g1.ptx", "Mojo"),
        ("rustc_none.o", "rustc"),
        ("rustc_lines.ptx", "rustc"),
        ("julia_g0.hsaco", "Julia"),
        ("julia_g1.hsaco", "Julia"),
    ],
)
def test_the_bytes_tell_the_compiler(tmp_path, name, compiler):
    (image,) = run_json(write(tmp_path / "no-name", sample(name))).images
    assert image["compiler"]["name"] == compiler


NO_ARANGES = "-Cllvm-args=-generate-arange-section=false"


# tests/producers proves these edits by rebuilding.
@pytest.mark.parametrize(
    ("line", "compile_with", "link_with"),
    [
        ("flang_none.o --max none", ["-O2"], []),
        ("flang_none.o --require lines", ["-gline-tables-only"], []),
        ("flang_none.o --require full", ["-g", "-O0"], ["-O0"]),
        ("flang_O2_g.o --max lines", ["-gline-tables-only"], []),
        ("flang_nvidia_O2.o --require lines", ["-g", "-O0"], []),
        ("flang_nvidia_O2.o --require lines --max lines", [], []),
        ("mojo_none.o --require lines", ["--debug-level=line-tables"], []),
        ("mojo_g1.ptx --max none", ["--debug-level=none"], []),
        ("rustc_none.o --require lines", ["-Cdebuginfo=line-tables-only"], []),
        ("rustc_lines.ptx --require full", ["-Cdebuginfo=full", "-Copt-level=0", NO_ARANGES], []),
        ("julia_g0.hsaco --require lines", ["-g1"], []),
        ("julia_g1.hsaco --require full", ["-g2"], []),
        ("julia_g1.hsaco --max none", ["-g0"], []),
    ],
)
def test_the_fix_has_the_compilers_own_options(line, compile_with, link_with):
    name, gate = line.split(maxsplit=1)
    fix = first_fix(sample(name), gate)
    assert (fix["compile"]["add"], fix["link"]["add"]) == (compile_with, link_with)


def test_mojos_image_is_prebuilt_only_in_the_host_of_another_compiler(tmp_path):
    assert not run_json(sample("mojo_none.o")).images[0].get("prebuilt")
    foreign = sample("mojo_none.o").read_bytes().replace(b"KGEN_", b"mine_").replace(b"AsyncRT_", b"library_")
    (image,) = run_json(write(tmp_path / "foreign.o", foreign)).images
    assert (image["compiler"]["name"], image["prebuilt"]) == ("Mojo", True)


def test_another_compilers_image_in_a_mojo_host_is_prebuilt(tmp_path):
    data = sample("mojo_none.o").read_bytes().replace(b"_f2301a149c2fe01d", b"_written_by_hand_")
    (image,) = run_json(write(tmp_path / "host.o", data)).images
    assert (image["compiler"], image["prebuilt"]) == (None, True)


def with_idents(text, *idents):
    nodes = {f"!{number}": ident for number, ident in enumerate(idents, 100)}
    listed = f"!llvm.ident = !{{{', '.join(nodes)}}}\n"
    return text + listed + "".join(f'{node} = !{{!"{ident}"}}\n' for node, ident in nodes.items())


def test_an_ident_does_not_overrule_the_compile_unit(tmp_path):
    text = with_idents(sample("producers/src/toy.ll").read_text().replace(".py", ".toy"), "clang version 22.1.8")
    (image,) = run_json(write(tmp_path / "linked.ll", text)).images
    assert (image["compiler"], image["candidates"]) == (None, ["an LLVM front end"])


@pytest.mark.parametrize("versions", [("9.0.1", "22.1.8"), ("22.1.8", "9.0.1")])
def test_the_older_of_two_idents_is_a_librarys(tmp_path, versions):
    kernel = 'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k() {\n  ret void\n}\n'
    text = with_idents(kernel, *(f"clang version {version}" for version in versions))
    assert run_json(write(tmp_path / "linked.ll", text)).images[0]["compiler"]["version"] == "22.1.8"
