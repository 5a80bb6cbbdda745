"""Takes paths, macro values and, if wanted, names out of a finished result. `parsers/privacy.py` marks the fields."""

from typing import TypeVar, cast

from ...parsers.privacy import TextKind

Result = TypeVar("Result")


def redacted(result: Result, paths: bool, names: bool, holds: TextKind = TextKind.PRIVATE) -> Result:
    """Return `result` with its paths redacted if `paths` is set, or its paths and names if `names` is set.

    `result` is any tree of records, such as a report. `holds` is the kind of any text that is outside a record.
    """
    if not (paths or names):
        return result
    from ..model.basis import Omission
    from ..model.map_strings import map_strings
    from ..model.report import Report
    from .names import NameRedactor
    from .paths import PathRedactor

    if isinstance(result, Report):  # Whoever judges it again must know that no glob can be tried on it.
        basis = result.basis.without(Omission.PATHS, *([Omission.NAMES] if names else []))
        result = cast(Result, result._replace(basis=basis))
    return map_strings(result, (NameRedactor if names else PathRedactor)(result), holds)
