"""Runs the command line, in this process for speed or in a child where the process itself matters."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from debugaudit.inspector.cli import main

SCRIPT = str(Path(sys.executable).with_name("debugaudit"))


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def images(self):
        return [image for file in self.json["files"] for image in file["images"]]

    @property
    def findings(self):
        return [finding for file in self.json["files"] for finding in file["findings"]]

    @property
    def rules(self):
        return {finding["rule"] for finding in self.findings}

    @property
    def loud_rules(self):
        return {f["rule"] for f in self.findings if f["severity"] != "note" and not f["exempt"]}

    @property
    def paths(self):
        return [file["path"] for file in self.json["files"]]

    def finding(self, rule):
        (found,) = (finding for finding in self.findings if finding["rule"] == rule)
        return found


def run(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8") for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    out.flush()
    result = Result(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
    assert "internal error" not in result.out + result.err
    return result


def run_json(*arguments):
    return run(*arguments, "--format", "json")


def spawn(*arguments, **options):
    done = subprocess.run([SCRIPT, *map(str, arguments)], capture_output=True, timeout=120, **options)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return Result(done.returncode, done.stdout.decode(), done.stderr.decode())
