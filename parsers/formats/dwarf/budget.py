"""Bounds the work of reading DWARF, in which a few bytes can refer to the same megabyte a million times."""

from ...errors import ReadError


class WorkBudget:
    """The amount of work that may still be spent on the section named `what`."""

    def __init__(self, amount: int, what: str) -> None:
        self._left = amount
        self._what = what

    def spend(self, amount: int) -> None:
        """Deduct `amount`, and raise a `ReadError` if the budget is exhausted."""
        self._left -= amount
        if self._left < 0:
            raise ReadError("refers to the same data beyond reason", part=self._what)
