"""Follows the fix that -p prints, word for word, and asks the vendors' tools what a build then holds."""

import json
import re
import subprocess
from pathlib import Path

from support.command import run_json

KERNEL = "__global__ void {}(int *data) {{ int at = data[0]; data[at] = 1; }}\n"


def fix_for(file, *policy, build="b"):
    """Return the first fix of the JSON report, with the text of that fix alone as `own`."""
    fix = run_json(file, "-p", build, *policy).json["diagnoses"][0]["fix"]
    return fix | {"own": fix["text"].split("\nor ")[0]}


def follow(text):
    """Make the edits to CMake files that the text describes, and run its commands."""
    commands = re.findall(r"(?m)^(?:cmake|meson configure) .*", text)
    for command in commands:
        subprocess.run(command, shell=True, check=True, capture_output=True)
    steps = r"(?:remove (-.*?) from|replace (-.*?) with (.*?) in) (?:both )?((?:\S+:\d+(?: and )?)+)"
    for removed, replaced, new, places in () if commands else re.findall(steps, text):
        for file, number in re.findall(r"(\S+):(\d+)", places):
            lines = Path(file).read_text().split("\n")
            assert (removed or replaced) in lines[int(number) - 1]
            lines[int(number) - 1] = lines[int(number) - 1].replace(removed or replaced, new)
            Path(file).write_text("\n".join(lines))
    named = re.search(r"end (\S+) with these lines", text)
    with open(named[1] if named else "CMakeLists.txt", "a") as file:
        file.writelines(f"\n{line}" for line in re.findall(r"(?m)^ *\w+\(.*", text))


def flags_by_object(build="b"):
    """Return the sorted words of each compile command."""
    entries = json.loads(Path(build, "compile_commands.json").read_text())
    return {re.search(r"-o (\S+)", item["command"])[1]: sorted(item["command"].split()) for item in entries}


def cubin_level(file):
    """Return the level that cuobjdump shows for the cubins of a file."""
    dump = subprocess.run(["cuobjdump", "-elf", file], check=True, capture_output=True, text=True).stdout
    return "full" if "DW_AT_location" in dump else "lines" if ".debug_line" in dump else "none"
