"""Defines the record that describes a rule."""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import NamedTuple

from ..model.image import DeviceImage
from ..model.report import Prominence, Severity
from .program import Program
from .symptom import Capability, Symptom


class Reading(Enum):
    """Reading that an audit leaves out unless a flag or a rule of the gate asks for it."""

    DEEP = auto()  # The debug info of every image is checked, however large it is.
    SOURCES = auto()  # The source files are looked for.


class Rule(NamedTuple):
    """A check, with the text that explains it. Build one with keywords."""

    id: str
    severity: Severity
    summary: str
    """One sentence that says when the rule fires."""
    explanation: str
    """What is true for every producer. Each producer adds its own paragraphs in `toolchains/`."""
    check: Callable[[Program], Iterable[Symptom]] | None
    """Yields the symptoms. It is None for the two rules that the policy's evaluator calls with a level."""
    breaks: Capability
    """What may fail although the image's level would allow it. A rule that only explains a low level breaks NOTHING."""
    needs: Reading | None = None
    """The reading that is turned on when the rule can fail the gate."""
    undecided_reason: Callable[[DeviceImage, Program], str | None] | None = None
    """Returns why the rule cannot be decided for an image of the user's code, which matters under `--fail-on`."""
    about_level: bool = False
    """The rule questions the level itself, so it is only a note where a stated policy is met."""
    explains_loss: bool = False
    """The rule says why a requested level did not arrive. For one image, only the first such rule that fires counts."""
    about_input: bool = False
    """The rule is about what could not be read, so an image of unknown level leaves it decided."""
    names_functions: bool = False
    """The rule is about some functions of an image, so a report lists them."""
    prominence: Prominence = Prominence.FULL
    """How much room the rule gets in a report while it is only a note."""
