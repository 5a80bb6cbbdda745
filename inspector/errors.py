"""Defines the exit statuses, and the error for a mistake in the request, as opposed to a problem in an input."""

from collections.abc import Iterable

EXIT_OK, EXIT_BROKEN, EXIT_USAGE, EXIT_UNDECIDED = range(4)


class UsageError(ValueError):
    """Raised for bad usage, a bad configuration, or a path that does not exist."""

    @property
    def message(self) -> str:
        """The text with its marks for redaction, which `str(error)` would drop."""
        message: str = self.args[0]
        return message


def unknown_word(kind: str, word: str, choices: Iterable[str]) -> UsageError:
    """Return the error for a `word` that is not among `choices`, with the nearest choice as a hint."""
    import difflib

    valid = list(map(str, choices))
    nearest = difflib.get_close_matches(word.lower(), valid, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(valid)}"
    return UsageError(f"unknown {kind} {word!r}; {hint}")
