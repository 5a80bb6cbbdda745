"""Takes paths, macro values and, if wanted, names out of a finished result. `parsers/privacy.py` marks the fields."""

from typing import TypeVar

from ...parsers.privacy import TextKind

Result = TypeVar("Result")


def redacted(result: Result, paths: bool, names: bool, holds: TextKind = TextKind.PRIVATE) -> Result:
    """`result` is any tree of records, such as a report. `holds` is for a text outside any record.

    `names` implies `paths`.
    """
    if not (paths or names):
        return result
    from ..model.map_strings import map_strings
    from .names import NameRedactor
    from .paths import PathRedactor

    return map_strings(result, (NameRedactor if names else PathRedactor)(result), holds)
