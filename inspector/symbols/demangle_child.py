"""Demangles in a child process. Each back-reference can double a name, so 300 bytes can stand for gigabytes.

Run as a script, this module is that child. It reads one name from each line, and writes one line back.
"""

import subprocess
import sys
from contextlib import suppress

_MEMORY, _SECONDS, _LONGEST = 256 << 20, 5, 1 << 16
_MOST_FAILURES = 3


class GuardedDemangler:
    """A demangler that runs in a child process with bounded memory and time.

    It serves one thread of one process, since replies are matched to requests only by their order.
    """

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._failures = 0

    def demangle(self, name: str) -> str | None:
        """Return the demangled name, or `name` if it is not mangled. Return None if the child failed or hit a bound."""
        if self._failures >= _MOST_FAILURES or not sys.executable:
            return None
        answer = b""
        with suppress(OSError):
            self._child = self._child or _start()
            assert self._child.stdin and self._child.stdout
            self._child.stdin.write(name.encode() + b"\n")
            self._child.stdin.flush()
            answer = self._child.stdout.readline()
        if answer.endswith(b"\n"):
            return answer[:-1].decode(errors="replace") or name
        self._failures += 1
        self.stop()
        return None

    def stop(self) -> None:
        """Kill the child, if one is running, and wait for it."""
        if child := self._child:
            self._child = None
            child.kill()
            with suppress(OSError), child:  # Leaving the block closes the pipes and waits.
                pass


def _start() -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-P", __file__, *filter(None, map(str, sys.path))]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _serve() -> None:
    import faulthandler

    sys.path += sys.argv[1:]  # The parent may have found its packages in a folder that it added itself.
    from pydemumble import demangle

    with suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    # The pipes carry bytes, since Windows would end each line of text with a carriage return.
    for line in sys.stdin.buffer:
        faulthandler.dump_traceback_later(_SECONDS, exit=True)  # Some systems do not bound memory.
        text = demangle(line.decode().rstrip("\n"))
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.buffer.write(text.encode() + b"\n" if len(text) <= _LONGEST else b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
