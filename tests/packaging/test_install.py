"""Each way of installing gives a command that runs outside the checkout with an empty PATH."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from support.samples import sample


def call(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def build_wheel(checkout):
    call(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", checkout.parent, checkout)
    (wheel,) = checkout.parent.glob("debugaudit-*.whl")
    return wheel


def test_the_wheel_holds_one_import_name_and_all_of_the_source(checkout):
    source = {f"debugaudit/{p.relative_to(checkout)}" for p in checkout.glob("[ip]*/**/*") if p.is_file()}
    names = zipfile.ZipFile(build_wheel(checkout)).namelist()
    assert {name for name in names if ".dist-info/" not in name} == source


@pytest.mark.parametrize("way", ["folder", "wheel", "git"])
def test_the_installed_command(checkout, tmp_path, way):
    target = build_wheel(checkout) if way == "wheel" else f"git+file://{checkout}" if way == "git" else checkout
    call(sys.executable, "-m", "venv", tmp_path / "env")
    call(tmp_path / "env/bin/pip", "install", "-q", target)
    shutil.rmtree(checkout)

    def debugaudit(*arguments):
        return call(tmp_path / "env/bin/debugaudit", *arguments, cwd=tmp_path, env={"PATH": ""})

    report = json.loads(debugaudit(sample("app_no_locals"), "--format", "json"))
    assert report["files"][0]["findings"][0]["rule"] == "host-only-debug"
    assert "saxpy(int" in debugaudit(sample("G.o"), "--format", "html")
    assert "PASS" in debugaudit(sample("compress_speed_all.fatbin"), "--require", "lines")  # LZ4
    assert "debugaudit[llvm]" in debugaudit(sample("amd22-device-only.bc"), "--deep")
    script = tmp_path / "find.cmake"
    script.write_text(
        f'include("{debugaudit("--cmake-dir").strip()}/DebugAudit.cmake")\nmessage(STATUS "${{DEBUGAUDIT_EXECUTABLE}}")'
    )
    if cmake := shutil.which("cmake"):
        assert str(tmp_path / "env/bin/debugaudit") in call(cmake, "-P", script, env={"PATH": ""})
