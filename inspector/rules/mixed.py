"""Parts of one program that were built with different levels."""

import re
from collections import Counter
from collections.abc import Iterator

from ...parsers.images.runtime_symbols import is_device_runtime
from ...parsers.model import Format, Level
from ...parsers.provenance import Model
from ..model.image import DeviceImage, Groups, count_by_level, user_level
from ..model.report import Severity
from ..wording import counted, listed
from . import advice
from .rule import Advice, Hit, Rule, Subject, Topic


def _mixed_kernels(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        kernels = _telling_kernels(image)
        if len(kernels) < 2 or len(counts := count_by_level(kernels)) < 2:
            continue
        usual = _usual(counts)
        cause = "their sources were compiled with other debug options before the device link"
        if image.format is Format.CUBIN:
            cause += ", or such a source supplied the copy of a template that the link kept"
        seen = f"{subject.name_of(image)} has {_tally(counts)}"
        for level in counts:
            if level is not usual:
                odd = tuple(group for group in kernels if group.level is level)
                message = f"{{functions}} {{is}} at {level}, beside others at {usual} in the same image"
                yield Hit(image, message, seen, _to_even(image, level, usual, cause), odd)


def _mixed_images(subject: Subject) -> Iterator[Hit]:
    # An image whose own kernels differ counts with its best, so that one loss is not reported twice.
    levels = [(image, max(g.level for g in kernels)) for image in subject.code if (kernels := _telling_kernels(image))]
    counts = Counter(level for _, level in levels)
    if len(counts) < 2:
        return
    # However many images lost their level, they are not what was meant.
    usual = _usual(Counter(level for image, level in levels if image.id not in subject.losses) or counts)
    usual_targets = {image.target for image, level in levels if level is usual}
    for image, level in levels:
        if level is usual:
            continue
        if level < usual and image.id in subject.losses:
            given = subject.losses[image.id].advice
        elif image.target in usual_targets:
            given = _to_even(image, level, usual, "their sources were compiled with other debug options")
        else:
            cause = "this target got other options, such as -Xarch_TARGET -g, or its toolchain lowered them"
            given = _to_even(image, level, usual, cause)
        message = f"{{images}} {{is}} at {level}, beside {counts[usual]:,} at {usual}"
        yield Hit(image, message, f"{subject.name_of(image)} has {level}", given, image.kernel_groups)


def _telling_kernels(image: DeviceImage) -> Groups:
    return tuple([group for group in image.kernel_groups if not advice.may_have_nothing_to_describe(group)])


def _usual(counts: dict[Level, int]) -> Level:
    """The commonest level. In a tie the lower one is odd, as a loss is likelier than a gain."""
    return max(counts, key=lambda level: (counts[level], level))


def _tally(counts: dict[Level, int]) -> str:
    return listed((f"{counted(count, 'kernel')} at {level}" for level, count in counts.items()), most=4)


def _to_even(image: DeviceImage, odd: Level, usual: Level, cause: str) -> Advice:
    if odd > usual:
        return Advice(cause, f"if the debug info is not meant to ship, {advice.to_stay_within(image, usual)}")
    given = advice.to_reach(image, usual, cause)
    return given._replace(fix=f"for every source and target: {given.fix}") if given.flags else given


def _mixed_functions(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if image.level is Level.NONE or not (kernels := image.kernel_groups):
            continue
        floor = min(group.level for group in kernels)
        if low := _without_thunks(image, floor):
            seen = f"in {subject.name_of(image)} the kernels have {floor}, and these {listed(count_by_level(low))}"
            cause = "they come from a source or a device library that was compiled with less debug info"
            yield Hit(image, "{functions} {is} below the kernels", seen, advice.to_reach(image, floor, cause), low)


def _without_thunks(image: DeviceImage, floor: Level) -> Groups:
    """The functions below `floor`. nvcc gives a base's constructor no line, as it only calls the complete one."""
    low = [group for group in image.user_groups if group.level < floor]
    described = {_any_variant(name) for g in image.user_groups if low and g.level >= floor for name in g.names}
    kept = (g._replace(names=tuple(name for name in g.names if _any_variant(name) not in described)) for g in low)
    return tuple(group for group in kept if group.names)


def _any_variant(symbol: str) -> str:
    """The same for every variant of a constructor or destructor, and for a thunk and its target."""
    symbol = symbol.rpartition("$")[2]  # ptxas calls a function inside a kernel's section `$kernel$function`
    return re.sub(r"([CD])[012](?=[EIB])", r"\1", re.sub(r"^_ZT[hv](?:n?\d+_)+", "_Z", symbol))


def _runtime_without_debug(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if user_level(image.content) is Level.NONE:
            continue
        supplied = (group for group in image.content.groups if group.runtime)
        runtime = [(name, group.level) for group in supplied for name in group.names if is_device_runtime(name)]
        if not runtime or any(level > Level.NONE for _, level in runtime):
            continue
        if image.model == Model.CUDA:
            fix = "no flag helps, as NVIDIA ships it prebuilt; your own code is not affected"
        else:
            fix = "only if you need to step into it: rebuild the device runtime with -g, and link that copy"
        seen = f"{subject.name_of(image)} has {counted(len(runtime), 'runtime function')} without lines"
        given = Advice("the runtime is linked in prebuilt, and your -g does not apply to it", fix)
        yield Hit(image, "the device runtime in {targets} has no debug info", seen, given)


RULES = (
    Rule(
        "mixed-kernels",
        Severity.WARNING,
        Topic.LEVEL,
        "The kernels of one image have different levels.",
        """A device link (`-rdc`, `-fgpu-rdc`, OpenMP, `spirv-link`) joins several units into one image, and each keeps
        the level that it was compiled with. A debug option at the link is neither needed nor enough. When two units
        instantiate one template, the link keeps one copy, which may be the one without debug info.

        The finding names the kernels that differ from the commonest level. Give every unit the same option.""",
        _mixed_kernels,
    ),
    Rule(
        "mixed-images",
        Severity.WARNING,
        Topic.LEVEL,
        "The `code` images of one file have different levels.",
        """One source was compiled with other options than the rest, or one target was: by `-Xarch_gfx90a -g`, or
        because a toolchain lowers what another keeps. The finding names the images that differ from the commonest
        level. Images without a kernel, and those of any other role, do not count.""",
        _mixed_images,
    ),
    Rule(
        "mixed-functions",
        Severity.NOTE,
        Topic.OTHER,
        "A device function has a lower level than the kernels of its image.",
        """A debugger can stop in the kernel but not step into this function. It came from a separately compiled source
        or a device library with less debug info. Functions that the toolchain supplies do not count.""",
        _mixed_functions,
    ),
    Rule(
        "runtime-without-debug",
        Severity.NOTE,
        Topic.OTHER,
        "The user's code has debug info and the device runtime linked with it has none.",
        """This is how distributions ship the OpenMP device runtime (`__kmpc_*`, `omp_*`, `gomp_*`). The user's own
        kernels can be debugged, but a stack that passes through the runtime, as that of every parallel region does,
        has frames without source. To step into it, rebuild the runtime with `-g`. CUDA's device runtime cannot be
        rebuilt.""",
        _runtime_without_debug,
    ),
)
