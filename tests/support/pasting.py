"""Folders whose names need quoting, and the lines that a report offers for pasting."""

import json
import os

from support.containers import ptx
from support.samples import write

FOLDERS = ["R&D", "my work (old) [2]", "it's $HOME; 100%", "type=debug"]
if os.name != "nt":
    FOLDERS.append('say "hi" `id` *')


def moved_source(top, folder):
    """Write k.ptx, built in /ci/FOLDER, and its source into `top`/FOLDER moved, and return that folder."""
    moved = top / f"{folder} moved"
    write(moved / "k.ptx", ptx("k", lines=True).replace(b'"k.cu"', json.dumps(f"/ci/{folder}/k.cu").encode()))
    write(moved / "k.cu", "\n" * 9)
    return moved


def pasted_lines(table):
    """Return the debugger's command and our own option, as they stand in a report for the terminal."""
    starts = ("set substitute-path ", "directory ", "--source-map ")
    return [line.strip() for line in table.splitlines() if line.strip().startswith(starts)]
