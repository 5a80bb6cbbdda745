"""Coverage-guided fuzzing of every reader. An internal error, a hang or a runaway allocation fails the run.

make fuzz ARGS="--seconds 120 'container-*' image-ptx"
make fuzz ARGS="image-ptx --replay build/fuzz/image-ptx/crashes/crash-..."
"""

import argparse
import fnmatch
import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = HERE.parents[1] / "build" / "fuzz"
sys.path.insert(0, str(HERE.parent))

from targets import LARGEST_SEED, TARGETS, seeds_by_kind  # noqa: E402

# Instrumented code is about ten times slower than the product.
FAILURE_BOUNDS = ("-timeout=20", "-rss_limit_mb=1024")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", default=["*"], metavar="TARGET", help="a name or a glob (default: all)")
    parser.add_argument("--seconds", type=int, default=30, help="for each target (default: 30)")
    parser.add_argument("--list", action="store_true", help="print the targets' names")
    parser.add_argument("--replay", metavar="FILE", help="run one input, and show its traceback")
    arguments = parser.parse_args()
    if arguments.seconds < 1:
        parser.error("--seconds must be 1 or more")
    for pattern in arguments.targets:
        if not fnmatch.filter(TARGETS, pattern):
            parser.error(f"no target matches {pattern}; choose from {', '.join(TARGETS)}")
    arguments.targets = [name for name in TARGETS if any(fnmatch.fnmatch(name, glob) for glob in arguments.targets)]
    return arguments


def run_harness(name, options, output=None):
    command = [sys.executable, HERE / "harness.py", name, *FAILURE_BOUNDS, *options]
    environment = os.environ | {"PYTHONPATH": str(HERE.parent)}
    return subprocess.run(command, env=environment, stdout=output, stderr=output).returncode == 0


def fuzz(name, seeds, seconds):
    corpus, crashes, log = (WORK / name / part for part in ("corpus", "crashes", "log"))
    for folder in (corpus, crashes):
        folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    options = [corpus, f"-artifact_prefix={crashes}/", f"-max_total_time={seconds}", f"-max_len={LARGEST_SEED}"]
    with log.open("w") as output:
        passed = run_harness(name, options, output)
    progress = re.findall(r"#(\d+)\s+\w+\s+cov: (\d+)", log.read_text(errors="replace"))
    runs, edges = progress[-1] if progress else (0, 0)
    outcome = "ok" if passed else f"FAILED, see {log}"
    print(f"{name:28} {len(seeds):4} seeds {int(runs):10,} runs {int(edges):6,} edges  {outcome}", flush=True)
    return passed


def main():
    arguments = parse_arguments()
    if arguments.list:
        print(*arguments.targets, sep="\n")
        return 0
    if arguments.replay:
        results = [run_harness(name, [arguments.replay]) for name in arguments.targets]
    else:
        seeds = seeds_by_kind()
        results = [fuzz(name, seeds[TARGETS[name].kind], arguments.seconds) for name in arguments.targets]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
