"""The checked-in samples and their answers."""

import json
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT / "samples"

# By path from samples/, such as "nvidia/bin/G.o".
ANSWERS = {
    f"{answers.parent.name}/{case['file']}": case
    for answers in sorted(SAMPLES.glob("*/expected.json"))
    for case in json.loads(answers.read_text(encoding="utf-8"))
}


def sample(name):
    """The path of the one sample with this file name, or of `family/bin/name`."""
    if "/" in name:
        return SAMPLES / name
    (path,) = SAMPLES.glob(f"*/bin/{name}")
    return path


def write(path, content):
    """Writes bytes, text, or a copy of a file, making folders on the way."""
    path.parent.mkdir(parents=True, exist_ok=True)
    data = content.read_bytes() if isinstance(content, Path) else content
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path
