"""Takes paths, macro values and, if wanted, names out of a finished result. `parsers/privacy.py` marks the fields."""

from typing import TypeVar

from ...parsers.privacy import Holds

Result = TypeVar("Result")


def redacted(result: Result, paths: bool, names: bool, holds: Holds = Holds.PRIVATE) -> Result:
    """`result` is any tree of records, such as a report. `holds` is for a text outside any record.

    `names` implies `paths`.
    """
    if not (paths or names):
        return result
    from ..model.map_strings import with_texts_changed
    from .names import NameRedactor
    from .paths import PathRedactor

    return with_texts_changed(result, (NameRedactor if names else PathRedactor)(result), holds)
