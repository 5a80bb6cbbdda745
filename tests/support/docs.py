"""The code blocks of the README and the manual. Run as a script, it rewrites the output shown in `console` blocks."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from support.samples import ROOT, SAMPLES

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"))


def shell(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return subprocess.run(command, shell=True, cwd=folder, env=os.environ | {"PATH": path}, **options)


def transcript(block):
    """The block's commands, each followed by what it prints now."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "samples").symlink_to(SAMPLES)
        commands = [line[2:] for line in block.splitlines() if line.startswith("$ ")]
        return "".join(f"$ {command}\n{shell(command, folder).stdout}" for command in commands)


if __name__ == "__main__":
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        fresh = re.sub(r"(?ms)(?<=^```console\n).*?(?=^```$)", lambda found: transcript(found[0]), text)
        page.write_text(fresh, encoding="utf-8")
