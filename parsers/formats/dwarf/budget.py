"""A bound on work. DWARF is full of references, and a few bytes can refer to the same megabyte a million times."""

from ...errors import ReadError


class WorkBudget:
    def __init__(self, amount: int, what: str) -> None:
        self._left = amount
        self._what = what

    def spend(self, amount: int) -> None:
        self._left -= amount
        if self._left < 0:
            raise ReadError("refers to the same data beyond reason", part=self._what)
