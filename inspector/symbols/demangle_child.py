"""Demangles in a child process. Each back-reference can double a name, so 300 bytes can stand for gigabytes.

Run as a script, this is that child: a name in and a name out on each line.
"""

import atexit
import subprocess
import sys
from contextlib import suppress

_MEMORY, _SECONDS, _LONGEST = 256 << 20, 5, 1 << 16
_MOST_FAILURES = 3


class GuardedDemangler:
    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._failures = 0
        atexit.register(self._stop)

    def __call__(self, name: str) -> str:
        """The name as it is, if it cannot be demangled within the bounds."""
        if self._failures >= _MOST_FAILURES:
            return name
        with suppress(OSError):
            pipe = subprocess.PIPE
            command = [sys.executable, "-P", __file__]
            self._child = self._child or subprocess.Popen(command, 0, None, pipe, pipe, subprocess.DEVNULL)
            assert self._child.stdin and self._child.stdout
            self._child.stdin.write(name.encode() + b"\n")
            answer = b""
            while piece := self._child.stdout.read(_LONGEST):
                if (answer := answer + piece).endswith(b"\n"):
                    return answer[:-1].decode(errors="replace") or name
        self._failures += 1
        self._stop()
        return name

    def _stop(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            child.communicate()


def _serve() -> None:
    import faulthandler

    from pydemumble import demangle

    with suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    for line in sys.stdin:
        faulthandler.dump_traceback_later(_SECONDS, exit=True)  # for systems that do not bound memory
        text = demangle(line.rstrip("\n"))
        faulthandler.cancel_dump_traceback_later()
        print(text if len(text) <= _LONGEST else "", flush=True)


if __name__ == "__main__":
    _serve()
