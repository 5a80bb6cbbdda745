"""Counts the variables of a function in IR, where any defined value counts as a location."""

from collections.abc import Sequence
from typing import NamedTuple

from ..model import ParameterCounts, VariableCounts


class Variable(NamedTuple):
    """A parameter or local variable of a function in IR."""

    name: str
    is_parameter: bool
    is_located: bool
    is_inlined: bool


def counts_of(variables: Sequence[Variable]) -> VariableCounts:
    """Count the parameters and the locals, and how many of each have a location."""
    parameters = [variable.is_located for variable in variables if variable.is_parameter]
    others = [variable.is_located for variable in variables if not variable.is_parameter]
    return VariableCounts(len(parameters), sum(parameters), len(others), sum(others))


def own_parameters_of(variables: Sequence[Variable]) -> ParameterCounts:
    """Count the parameters that do not belong to an inlined call, and how many of them have a location."""
    own = [variable.is_located for variable in variables if variable.is_parameter and not variable.is_inlined]
    return ParameterCounts(len(own), sum(own))


def names_of_gone(variables: Sequence[Variable]) -> tuple[str, ...]:
    """Return the distinct names of the variables that have no location."""
    return tuple(dict.fromkeys(variable.name for variable in variables if variable.name and not variable.is_located))
