"""Asks LLVM whether it would keep a module's debug info.

llvmlite can abort on a damaged module, and reports a discard only on file descriptor 2, so it runs in a child.
"""

import subprocess
import sys
from importlib.util import find_spec

from ...parsers.sentences import ForeignText, sentence
from ..model.image import LlvmCheck

NOT_INSTALLED = 'llvmlite is not installed; add it with: pip install "debugaudit[llvm]"'
_START = "import sys, llvmlite.binding as llvm; data = sys.stdin.buffer.read(); "
_OF_BITCODE, _OF_TEXT = "llvm.parse_bitcode(data)", "llvm.parse_assembly(data.decode('utf-8-sig', 'replace'))"
_SECONDS, _SECONDS_PER_MEGABYTE = 30, 2


def check(module: memoryview, is_text: bool = False) -> LlvmCheck:
    """Parse a module of bitcode or textual IR with llvmlite, and return whether LLVM discards its debug info."""
    if not find_spec("llvmlite"):
        return LlvmCheck(None, NOT_INSTALLED)
    padded = bytes(module) + bytes(0 if is_text else -len(module) % 4)
    code = _START + (_OF_TEXT if is_text else _OF_BITCODE)
    limit = _SECONDS + _SECONDS_PER_MEGABYTE * (len(module) >> 20)
    try:
        # -P keeps the current folder, which may be the one being audited, off the import path.
        child = subprocess.run([sys.executable, "-P", "-c", code], input=padded, capture_output=True, timeout=limit)
    except (OSError, subprocess.TimeoutExpired) as error:
        return LlvmCheck(None, f"llvmlite gave no answer: {type(error).__name__}")
    said = [line.strip() for line in child.stderr.decode(errors="backslashreplace").splitlines() if line.strip()]
    if child.returncode:
        errors = [line for line in said if "error: " in line] or said  # For text, the faulty line is quoted last.
        how = errors[-1][:200] if errors and child.returncode > 0 else f"it stopped with signal {-child.returncode}"
        return LlvmCheck(
            None, sentence("llvmlite cannot read this module, which may be from a newer LLVM: {}", ForeignText(how))
        )
    if any("ignoring" in line and "debug info" in line for line in said):
        return LlvmCheck(True, ForeignText(said[0].removeprefix("warning: ").removesuffix(" in")[:200]))
    return LlvmCheck(False)
