import re
from collections.abc import Iterator

from ...parsers.model import Level
from ...parsers.sentences import sentence
from ..model.image import DeviceImage, Groups, count_by_level
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..wording import listed
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.lined_code:
        if not (kernels := image.kernel_groups):
            continue
        floor = min(group.level for group in kernels)
        if low := _without_thunks(image, floor):
            seen = sentence(
                "in {} these have {}; the kernels have {}",
                subject.name_of(image, low),
                listed(count_by_level(low)),
                floor,
            )
            cause = "they come from a source or a device library that was compiled with less debug info"
            yield Hit(
                image, "{functions} {is} below the kernels", seen, toolchain_of(image).to_reach(floor, cause), low
            )


def _without_thunks(image: DeviceImage, floor: Level) -> Groups:
    """The functions below `floor`. A base's constructor may get no line, as it only calls the complete one."""
    low = [group for group in image.user_groups if group.level < floor]
    described = {_any_variant(name) for g in image.user_groups if low and g.level >= floor for name in g.names}
    kept = (g._replace(names=tuple(name for name in g.names if _any_variant(name) not in described)) for g in low)
    return tuple(group for group in kept if group.names)


def _any_variant(symbol: str) -> str:
    """The same for every variant of a constructor or destructor, and for a thunk and its target."""
    symbol = symbol.rpartition("$")[2]  # a function inside a cubin kernel's section is `$kernel$function`
    if symbol.startswith("_ZT"):
        symbol = re.sub(r"^_ZT[hv](?:n?\d+_)+", "_Z", symbol)
    return re.sub(r"D[12](?=[EIB])", "D0", re.sub(r"C[12](?=[EIB])", "C0", symbol))  # a fixed letter is found fast


RULE = Rule(
    "mixed-functions",
    Severity.NOTE,
    Topic.OTHER,
    "A device function has a lower level than the kernels of its image.",
    """A debugger can stop in the kernel but not step into this function. It came from a separately compiled source
    or a device library with less debug info. Functions that the toolchain supplies do not count.""",
    check,
    names_functions=True,
)
