"""Finds device functions with less debug info than the kernels that call them."""

import re
from collections.abc import Iterator

from ...parsers.model import Level
from ..model.fix import Goal
from ..model.image import DeviceImage, Groups, count_by_level
from ..model.report import Severity
from ..wording import listed
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each image with functions below all of its kernels."""
    for image in program.code_with_lines:
        if not (kernels := image.kernel_groups):
            continue
        floor = min(group.level for group in kernels)
        if low := _without_thunks(image, floor):
            yield Symptom(
                image=image,
                fault=Fault.FUNCTION_BELOW_KERNELS,
                claim=Claim(Counted.FUNCTIONS, "is", "below the kernels"),
                seen=f"these have {listed(count_by_level(low))}; the kernels have {floor}",
                groups=low,
                expected=Goal(at_least=floor),
            )


def _without_thunks(image: DeviceImage, floor: Level) -> Groups:
    """Return the functions below `floor`. A base's constructor may get no line, as it only calls the complete one."""
    low = [group for group in image.user_groups if group.level < floor]
    described = {_any_variant(name) for g in image.user_groups if low and g.level >= floor for name in g.names}
    kept = (g._replace(names=tuple(name for name in g.names if _any_variant(name) not in described)) for g in low)
    return tuple(group for group in kept if group.names)


def _any_variant(symbol: str) -> str:
    """Return one name for all variants of a constructor or destructor, and for a thunk and its target."""
    symbol = symbol.rpartition("$")[2]  # A function inside a cubin kernel's section is `$kernel$function`.
    if symbol.startswith("_ZT"):
        symbol = re.sub(r"^_ZT[hv](?:n?\d+_)+", "_Z", symbol)
    return re.sub(r"D[12](?=[EIB])", "D0", re.sub(r"C[12](?=[EIB])", "C0", symbol))


RULE = Rule(
    id="mixed-functions",
    severity=Severity.NOTE,
    summary="A device function has a lower level than the kernels of its image.",
    explanation="""A debugger can stop in the kernel but not step into this function. It came from a separately
    compiled source or a device library with less debug info. Functions that the toolchain supplies do not count.""",
    check=check,
    breaks=Capability.ALL,
    names_functions=True,
)
