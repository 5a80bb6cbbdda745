"""Defines the record that marks a program as somebody else's build."""

from typing import NamedTuple


class Supplier(NamedTuple):
    """Where a program comes from, if the user probably did not compile it."""

    name: str
    """The name of the library, or the name and version of the installed package."""
    is_bundled: bool
    """It is a library that was copied into a wheel, as opposed to a file of another installed package."""
