"""Plants a marker in the name of every kind of folder, and searches all that each command prints."""

import json
import os
from pathlib import Path

import pytest

from support.command import run, run_json, spawn
from support.containers import ar, fatbin, fatbin_entry, ptx, tar, zip_file
from support.elf_writer import Section, build_elf
from support.samples import sample, write
from support.shared_objects import library

MARKER = "Falcon"
FOLDERS = [
    "Falcon Solver Falcon",
    "Falcon (old) [Falcon], v1.0 Falcon",
    pytest.param(
        "Falcon\\x64 - Falcon's: {Falcon}!a.b Falcon", marks=pytest.mark.skipif(os.name == "nt", reason="name")
    ),
]
AUDITS = {
    "folder": ["{f}"],
    "floor": ["{f}/new", "--require", "full", "--functions", "--deep", "--fail-on", "absolute-paths"],
    "ceiling": ["{f}/new", "--max", "none"],
    "undecided": ["{f}/new/cut.o", "{f}/notes.txt", "{f}/{f}", "--max", "full"],
    "configuration": ["{f}/new", "--config", "{f}/policy.toml"],
    "idle configuration": ["{f}/old", "--config", "{f}/idle.toml"],
    "cmake": ["{f}/old/k.o", "-p", "{f}/cmake", "--max", "none"],
    "meson": ["{f}/old/k.o", "-p", "{f}/meson", "--max", "none"],
    "plain commands": ["{f}/old/k.o", "-p", "{f}/make", "--max", "none"],
    "sources": ["{f}/new", "--sources"],
    "source map": ["{f}/new/k.ptx", "--source-map", "/ci/{f}={f}/changed"],
    "libraries": ["{f}/app", "--follow-libs", "--max", "none"],
}
COMPARISONS = {
    "pair": ["{f}/old", "{f}/new", "--functions"],
    "named folder": ["{f}/old", "{f}"],
    "saved report": ["{f}/saved.json", "{f}/new"],
    "three": ["{f}/old", "{f}/new", "{f}"],
    "stages": ["--stages", "{f}/new"],
}
QUERIES = {"code": ["{f}/new", "k", "saxpy+0x10"], "line": ["{f}/new", "{f}/k.cu:3", "k.cu:9", "--functions"]}
MISTAKES = {
    "no input": ["{f}/absent"],
    "no configuration": ["{f}/old", "--config", "{f}/absent.toml"],
    "bad configuration": ["{f}/old", "--config", "{f}/bad.toml"],
    "no database": ["{f}/old", "-p", "{f}"],
    "no folder for the report": ["{f}/old", "-o", "{f}/absent/report"],
    "report over an input": ["{f}/old", "--also", "json={f}/old/k.o"],
    "bad source map": ["{f}/old", "--source-map", "/ci/{f}={f}/absent"],
    "no report": ["compare", "{f}/other.json", "{f}/old"],
    "no stages": ["compare", "--stages", "{f}/old/k.o"],
    "no binary": ["where", "{f}/absent", "k"],
}


def in_formats(command, cases, formats):
    return {
        f"{' '.join(command) or 'audit'} {name} {form}": [*command, *arguments, "--format", form]
        for name, arguments in cases.items()
        for form in formats
    }


COMMANDS = (
    in_formats([], AUDITS, ["table", "json", "markdown", "html", "sarif"])
    | in_formats(["compare"], COMPARISONS, ["table", "json", "markdown"])
    | in_formats(["where"], QUERIES, ["table", "json"])
    | MISTAKES
)


def ptx_of(source):
    return ptx("k", lines=True).replace(b'"k.cu"', json.dumps(source).encode())


def plant_inputs(top, name):
    cut, lined = sample("G.o").read_bytes()[:3000], ptx_of(f"/ci/{name}/k.cu")
    thin = ar({f"/ci/{name}/gone.o": b"absent"}, style="thin")
    members = {f"{name}/cut.so": cut, f"{name}/k.ptx": lined, f"{name}/thin.a": thin}
    entry = fatbin_entry(lined, name=f"/ci/{name}/k.cu", options=f"-I/ci/{name}/include -lineinfo")
    files = {
        "old/k.o": sample("G.o"),
        "new/k.o": sample("plain.o"),
        "new/cut.o": cut,
        "new/k.ptx": lined,
        "new/windows.ptx": ptx_of(f"C:\\ci\\{name}\\w.cu"),
        "new/relative.ptx": ptx_of(f"{name}/r.cu"),
        "new/k.fatbin": fatbin(entry),
        "new/inner.fatbin": fatbin(fatbin_entry(ar({f"{name}/k.ptx": lined, f"{name}/cut.o": cut}))),
        "new/data.o": build_elf([Section(".rodata", lined + b"\0")]),
        "new/thin.a": thin,
        "new/p.whl": zip_file(members | {f"{name}/p.tar": tar(members)}),
        "notes.txt": "text",
        "other.json": "{}",
        "changed/k.cu": "\n",
        "src/k.cu": "\n" * 9,
    }
    for path, content in files.items():
        write(top / path, content)
    (top / name).mkdir()
    write(top / "saved.json", run_json(top / "new", "--functions").out)
    library(top / "app", has_kernel=False, needed=[f"/ci/{name}/libgone.so"])


def plant_settings(top, name):
    exemption = f"[[exempt]]\npath = {json.dumps(f'{name}/*.a')}\nlocation = {json.dumps(f'*({name}/k.ptx)')}"
    write(top / "policy.toml", f'max = "none"\n{exemption}\nreason = "r"')
    write(top / "idle.toml", "")
    write(top / "bad.toml", f"[[exempt]]\npath = [{json.dumps(f'/ci/{name}/k.o')}, 1]\nreason = 'r'")
    for system, output in {"cmake": "CMakeFiles/io.dir/basic.o", "meson": "io.p/basic.o", "make": "basic.o"}.items():
        commands = {
            f"{name}/basic.cu": [
                "nvcc",
                "-G",
                f"-I{top}",
                f"-I{name}/include",
                f"-ffile-prefix-map={top}=.",
                "-c",
                f"{top}/basic.cu",
                "-o",
                output,
            ],
            "other/lost.cu": ["nvcc", f"@{name}/absent.rsp"],
        }
        entries = [
            {"directory": str(top / system), "file": file, "arguments": words} for file, words in commands.items()
        ]
        write(top / system / "compile_commands.json", json.dumps(entries))


@pytest.fixture(scope="module", params=FOLDERS)
def planted(request, tmp_path_factory):
    top = tmp_path_factory.mktemp("planted") / request.param
    plant_inputs(top, request.param)
    plant_settings(top, request.param)
    return top


def leaks(result):
    return [line[:300] for line in (result.out + result.err).splitlines() if MARKER in line]


@pytest.mark.parametrize("case", COMMANDS)
def test_no_folder_is_named(planted, monkeypatch, case):
    monkeypatch.chdir(planted.parent)
    arguments = [word.replace("{f}", planted.name) for word in COMMANDS[case]]
    plain = run(*arguments)
    assert leaks(plain) and (plain.status == 2) == (case in MISTAKES)
    for flag in ("--redact", "--redact-names"):
        result = run(*arguments, flag)
        assert (leaks(result), result.status) == ([], plain.status)


@pytest.mark.parametrize("form", ["table", "json"])
def test_no_folder_is_added_to_a_log(planted, form):
    log = b"=========     at saxpy(int, float, float *, float *)+0x10\n=========     at absent(int)+0x10\n"
    arguments = ["where", Path(planted, "old"), Path(planted, "new"), "-", "--format", form]
    assert leaks(spawn(*arguments, input=log))
    for flag in ("--redact", "--redact-names"):
        assert leaks(spawn(*arguments, flag, input=log)) == []
