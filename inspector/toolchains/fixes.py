"""The record of a cause, and short ways to write the commonest fixes."""

from collections.abc import Sequence
from typing import NamedTuple

from ...parsers.model import Level
from ..model.fix import Environment, ExemptBy, Fix, Options

SLOWER_KERNELS = "kernels then run unoptimised, often many times slower"
# This pattern matches the compilers and their tools, whose commands a cause or a fix may quote.
COMPILER_COMMANDS = r"nvcc|ptxas|nvlink|clang|gcc|hipcc|ld|llc|(?:llvm|spirv)-[\w-]+"


class Cause(NamedTuple):
    """Why something is wrong with an image, as its toolchain explains it."""

    text: str
    """The explanation, which a report prints after "why:"."""
    remedy: Fix | None = None
    """What removes this cause. Without a remedy, asking the compiler for another level does."""
    ends_at: Level | None = None
    """For a side effect of debug info, the highest level at which it does not occur."""


def adding(*options: str, position: str = "") -> Fix:
    """Return the fix that adds these options to the compile command."""
    return Fix(compile=Options(add=options, position=position))


def removing(*options: str, also: Sequence[str] = ()) -> Fix:
    """Return the fix that takes options out of the compile command. Those in `also` go too, without a mention."""
    unmentioned = tuple(option for option in also if option not in options)
    return Fix(compile=Options(remove=options).combined(Options(remove=unmentioned, unmentioned=unmentioned)))


def replacing(old: str, new: str, also: Sequence[str] = ()) -> Fix:
    """Return the fix that puts one option in the place of another. Those in `also` go too, without a mention."""
    return removing(old, also=also).combined(adding(new))


def at_the_link(fix: Fix) -> Fix:
    """Return the fix that makes the same edit to the link command in place of the compile command."""
    return Fix(link=fix.compile)


def setting(*assignments: str) -> Fix:
    """Return the fix that sets environment variables, each given as `NAME=VALUE`."""
    return Fix(environment=Environment(set=assignments))


def unsetting(*names: str) -> Fix:
    """Return the fix that unsets environment variables."""
    return Fix(environment=Environment(unset=names))


def rebuilding_with(assignment: str) -> Fix:
    """Return the fix that passes flags through a variable. No build system notices that, so all must be rebuilt."""
    return setting(assignment).combined(doing("rebuild from clean")).when("without editing the build")


def doing(step: str, exempt_by: ExemptBy | None = None) -> Fix:
    """Return a fix that is neither an option nor a variable."""
    return Fix(steps=(step,), exempt_by=exempt_by)


def no_flag_helps(reason: str, exempt_by: ExemptBy | None = ExemptBy.KERNELS) -> Fix:
    """Return the fix for a level that the compiler cannot give. `reason` also says what can be done instead."""
    return doing(f"no flag helps: {reason}", exempt_by)
