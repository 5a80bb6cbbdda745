"""Runs the command that the arguments name, and turns every way in which it can end into an exit status."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ...parsers.privacy import TextKind
from ...parsers.sentences import ForeignText, sentence
from ..errors import EXIT_UNDECIDED, EXIT_USAGE, UsageError
from ..redaction import redacted
from ..symbols.names import demangling
from .console import complain
from .signals import unwinding_on_signals

# Each module has `run(arguments)`. Without one of these words, the command is an audit.
_COMMANDS = ("compare", "where", "extract", "explain")
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run debugaudit with these arguments, by default those of the process, and return the exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    command = arguments.pop(0) if arguments and arguments[0] in _COMMANDS else "audit"
    try:
        with unwinding_on_signals(), demangling():
            status: int = import_module(f"{__name__}.{command}").run(arguments)
        return status
    except UsageError as error:
        complain(_redacted_if_asked(error.message, arguments))
        return EXIT_USAGE
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:  # Python's own status for this is 1, which would read as a broken policy
        if os.environ.get("DEBUGAUDIT_TRACEBACK"):
            raise
        template = "internal error: {}; please report it, with the output under DEBUGAUDIT_TRACEBACK=1"
        complain(_redacted_if_asked(sentence(template, ForeignText(repr(error))), arguments))
        return EXIT_UNDECIDED


def _redacted_if_asked(message: str, arguments: Sequence[str]) -> str:
    """Return an error message, redacted if the arguments ask for that.

    The raw arguments are searched, since the error may be that they could not be parsed.
    """
    return redacted(message, "--redact" in arguments, "--redact-names" in arguments, TextKind.SENTENCE)
