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
