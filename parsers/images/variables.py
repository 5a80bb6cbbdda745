"""The variables of a function in IR, where a location is any value that is defined."""

from collections.abc import Sequence
from typing import NamedTuple

from ..model import VariableCounts


class Variable(NamedTuple):
    name: str
    is_parameter: bool
    is_located: bool


def counts_of(variables: Sequence[Variable]) -> VariableCounts:
    parameters = [variable.is_located for variable in variables if variable.is_parameter]
    others = [variable.is_located for variable in variables if not variable.is_parameter]
    return VariableCounts(len(parameters), sum(parameters), len(others), sum(others))


def names_of_gone(variables: Sequence[Variable]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(variable.name for variable in variables if variable.name and not variable.is_located))
