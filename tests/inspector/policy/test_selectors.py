"""A selector means what the person who typed it meant, and one that selects nothing is pointed out."""

import os

import pytest

from debugaudit.inspector.inputs import folders
from debugaudit.inspector.symbols import demangle_child
from support.command import run, run_json
from support.containers import ptx, zip_file
from support.samples import sample, write

with_links = pytest.mark.skipif(os.name == "nt", reason="makes symbolic links")


def strict_on(here, selector, name="debugaudit.toml"):
    return write(here / name, f"max = 'full'\n[[override]]\n{selector}\nmax = 'none'\n")


@pytest.mark.parametrize(
    "glob",
    [
        *("dist", "dist/", "./dist", "./dist/*", "dist\\*", ".\\dist\\", "/dist", " dist ", "dist//lib", "."),
        *("dist/**", "dist/**/*.o", "dist/**/lib/**/k[1].o", "**/dist/*", "lib", "*.o", "k[1].o", "{here}/dist/*"),
    ],
)
def test_paths_that_match(here, glob):
    write(here / "dist/lib/k[1].o", sample("G.o"))
    strict_on(here, f"path = '{glob.format(here=here)}'")
    for given in ("./dist/", "dist/../dist/lib/k[1].o", here / "dist"):
        assert run(given).status == 1


@pytest.mark.parametrize("glob", ["dis", "ist", "./lib", "/lib", "dist/k.o", "../dist", "{name}", "{name}/*"])
def test_paths_that_do_not_match(here, glob):
    write(here / "dist/lib/k.o", sample("G.o"))
    strict_on(here, f"path = '{glob.format(name=here.name)}'")
    result = run_json(here / "dist")
    assert result.status == 0 and not result.json["policy"]["overrides"][0]["used"]


@pytest.mark.parametrize("glob", ["../dist", "dist", "./dist/*"])
def test_a_configuration_in_a_folder_of_its_own(here, glob):
    write(here / "dist/k.o", sample("G.o"))
    assert run("dist", "--config", strict_on(here, f"path = '{glob}'", "ci/policy.toml")).status == 1


@pytest.mark.parametrize("glob", ["pkg", "pkg/", "pkg\\lib", "p.whl", "p.whl!pkg", "./dist/p.whl!pkg/*", "./pkg/lib"])
def test_the_folders_of_an_archive(here, glob):
    write(here / "dist/p.whl", zip_file({"pkg/lib/k.o": sample("G.o").read_bytes()}))
    strict_on(here, f"path = '{glob}'")
    assert run("dist").status == 1


@pytest.mark.parametrize(
    "arch", ["SM_80", "sm80", "sm-80", "compute_80", "80", "8.0", "SM_8*", "sm_75, sm_80", "75;80"]
)
def test_targets_that_match(here, arch):
    assert run(sample("G.o"), "--arch", arch, "--max", "none").status == 1
    strict_on(here, f"arch = '{arch}'")
    assert run(sample("G.o")).status == 1


@pytest.mark.parametrize(("arch", "count"), [("GFX90A", 1), ("gfx9[04]*", 1), ("90a", 0), ("gfx90", 0), ("sm_8", 0)])
def test_other_targets(arch, count):
    assert len(run_json(sample("host_only_g.o"), sample("G.o"), "--arch", arch).images) == count


@pytest.mark.parametrize("glob", ["./k.cu", "io", "io/", "src\\io\\*", "src/**/k.cu", "**/src/*"])
def test_units_that_match(here, glob):
    write(here / "k.ptx", ptx("k", lines=True).replace(b"k.cu", b"/project/src/io/k.cu"))
    assert run("k.ptx", "--unit", glob, "--max", "none").status == 1


@pytest.mark.parametrize(("glob", "status"), [("io", 3), ("io/", 3), ("io\\*", 3), ("basic.cpp", 3), ("other.cu", 0)])
def test_a_unit_that_is_known_by_its_stem_alone(here, glob, status):
    write(here / "debugaudit.toml", f"require = 'none'\n[[override]]\nunit = '{glob}'\nrequire = 'lines'")
    assert run(sample("plain.o")).status == status


def test_a_name_that_cannot_be_demangled_does_not_slip_past_a_kernel_glob(here, monkeypatch):
    write(here / "k.ptx", ptx(f"_Z7doubtedPf{'S_' * 12}"))
    write(here / "debugaudit.toml", "require = 'none'\n[[override]]\nkernel = 'doubted(*'\nrequire = 'lines'")
    with monkeypatch.context() as patch:
        patch.setattr(demangle_child, "_MOST_FAILURES", 0)
        assert run("k.ptx").status == 3
    assert run("k.ptx").status == 1


@pytest.mark.parametrize("selector", ["arch sm_8O", "path dits", "kernel saxpi", "unit basics.cu", "format spirv"])
def test_an_override_that_matches_nothing_is_pointed_out(here, selector):
    strict_on(here, "{} = '{}'".format(*selector.split()))
    for output_format in ("table", "markdown", "html", "sarif"):
        result = run(sample("G.o"), "--format", output_format)
        assert result.status == 0 and f"Unused override for {selector}" in result.out.replace("`", "")
    assert "1 override matched nothing" in run(sample("G.o"), "--quiet").out
    assert run_json(sample("G.o")).json["policy"]["overrides"] == [{"scope": selector, "used": False}]


def test_an_override_for_what_the_filters_leave_out_is_no_mistake(here):
    strict_on(here, "arch = 'sm_80'")
    assert "Unused" not in run(sample("G.o"), sample("host_only_g.o"), "--arch", "gfx90a", "--allow-empty").out


@with_links
@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("order", [("build", "dist"), ("dist", "build"), (".",)])
def test_a_file_is_judged_under_each_of_its_names(here, link, order):
    write(here / "dist/plain.o", sample("plain.o"))
    link(write(here / "build/k.o", sample("G.o")), here / "dist/k.o")
    strict_on(here, "path = 'dist'")
    result = run_json(*order)
    failing = [file["path"] for file in result.json["files"] if "above-maximum" in str(file["findings"])]
    assert (result.status, list(map(os.path.normpath, failing))) == (1, ["dist/k.o"])
    for exempt in ("build", "dist"):
        write(here / "debugaudit.toml", f"max = 'none'\n[[exempt]]\npath = '{exempt}'\nreason = 'not shipped'")
        assert run(*order).status == 1
    assert len(run_json(*order, "--no-config").paths) == 2


@with_links
def test_names_that_were_not_followed_leave_a_path_glob_undecided(here, monkeypatch):
    monkeypatch.setattr(folders, "MOST_NAMES", 2)
    write(here / "top/build/k.o", sample("G.o"))
    for name in ("a", "b", "dist"):
        (here / "top" / name).symlink_to("build")
    assert run("top", "--max", "full").status == 0
    strict_on(here, "path = 'dist'")
    assert run("top").status == 3
