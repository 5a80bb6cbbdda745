"""Says where to go from here: the flag for the next level, or what else a debugger needs once the kernels are ready."""

from collections.abc import Iterator, Sequence

from ...parsers.model import Format, Host, Level
from ...parsers.provenance import ProgrammingModel
from ...parsers.sentences import join, sentence
from ..model.fix import Goal
from ..model.image import DeviceImage
from ..toolchains import toolchain_of

_PURPOSES = {Level.LINE_DIRECTIVES: "source lines", Level.FULL: "variables"}
_LONGEST_FIX = 70  # A longer fix needs its cause and its alternatives beside it, which a diagnosis gives.


def to_higher_levels(code: Sequence[DeviceImage], best: Level) -> Iterator[str]:
    """Yield a sentence for each useful level above `best`, the highest level that any kernel has."""
    # Images that agree in all of this get the same fix, so one of each kind is enough.
    kinds = {
        (image.compiler, image.candidates, image.format, image.model, image.asked, image.is_prebuilt): image
        for image in code
        if any(group.level is best for group in image.judged_groups)
    }
    images = list(kinds.values())
    highest = max(toolchain_of(image).best_level() for image in images)
    steps = {level: _step_to(level, images) for level in _PURPOSES if best < level <= highest}
    if len(steps) > 1 and not any(steps.values()):
        yield "To be told the fix, run again with --require lines or --require full."
    elif len(steps) > 1 and len(set(steps.values())) == 1:
        yield sentence("For source lines and variables, {}.", steps[Level.FULL])
    else:
        for level, step in steps.items():
            ask = f"run again with --require {'full' if level is Level.FULL else 'lines'} to be told the fix"
            yield sentence("For {}, {}.", _PURPOSES[level], step or ask)


def _step_to(level: Level, images: Sequence[DeviceImage]) -> str | None:
    """Return the fix that brings all of the images to `level`, or None if no one short fix does."""
    if any(image.is_prebuilt for image in images):
        return None
    fixes = {toolchain_of(image).fix_to_raise(Goal(at_least=level)) for image in images}
    words = {fix._replace(note="", cost="").words for fix in fixes}
    if len(words) != 1 or any(fix.paste for fix in fixes):
        return None
    step, fix = words.pop(), max(fixes, key=lambda fix: len(fix.alternatives))
    if len(step) > _LONGEST_FIX:
        return None
    # Where the binary cannot show which of two ways it was built, the step for the other way is needed too.
    other_cases = (other.words for other in fix.alternatives if other.condition and not fix.condition)
    return join("; ", (step, *other_cases))


def outside_the_device_code(code: Sequence[DeviceImage], is_gate: bool) -> Iterator[str]:
    """Yield what else can keep a debugger from working, where the kernels have full debug info."""
    ready = [image for image in code if image.level is Level.FULL]
    hosted = [(image, image.host) for image in ready if image.host and not image.is_prebuilt]
    is_stripped = any(host.stripped and not host.has_debug_info for _, host in hosted)
    if is_stripped and is_gate:  # Without a policy, the fix of debug-survives-strip says this.
        yield 'The host is stripped, so a debugger says "no debugging symbols": link without -s.'
    elif not (is_stripped or is_gate) and hosted and all(_was_built_without_g(image, host) for image, host in hosted):
        yield "To debug the host too, add -g."
    if any(map(_runs_on_intel, ready)):
        yield "On an Intel GPU, gdb-oneapi also needs ZET_ENABLE_PROGRAM_DEBUGGING=1."


def _was_built_without_g(image: DeviceImage, host: Host) -> bool:
    """Return whether the host lacks debug info. An object that has only kernels may have none even with -g."""
    has_host_code = host.linked or any(unit.generated_by for unit in image.host_units)
    return has_host_code and host.has_debug_info is False and not host.has_codeview


def _runs_on_intel(image: DeviceImage) -> bool:
    is_for_level_zero = image.model in (ProgrammingModel.SYCL, ProgrammingModel.OPENMP)
    return image.format is Format.ZEBIN or (image.format is Format.SPIRV and is_for_level_zero)
