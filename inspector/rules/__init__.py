"""Rules observe symptoms, and give no advice. Each has a file named after its id, with its check and explanation."""

from collections.abc import Iterator

from . import (
    above_maximum,
    absolute_paths,
    below_required,
    coarse_lines,
    damaged_input,
    debug_info_split_off,
    debug_survives_strip,
    device_code_elsewhere,
    embedded_source,
    embedded_timestamps,
    host_only_debug,
    image_missing,
    invalid_debug_metadata,
    lines_unreachable,
    link_may_fail,
    lowered_by_optimization,
    mixed_functions,
    mixed_images,
    mixed_kernels,
    opaque_image,
    request_lost,
    runtime_without_debug,
    source_changed,
    source_missing,
    spirv_debug_set,
    split_dwarf_missing,
    stale_debug_info,
    toolchain_drops_debug,
    unoptimized_device_code,
    variables_optimized_out,
)
from .program import Program
from .rule import Rule
from .symptom import Symptom

# The rules run in this order, and the findings of one severity are shown in it.
RULES: dict[str, Rule] = {
    rule.id: rule
    for rule in (
        below_required.RULE,
        above_maximum.RULE,
        split_dwarf_missing.RULE,
        debug_info_split_off.RULE,
        toolchain_drops_debug.RULE,
        lowered_by_optimization.RULE,
        request_lost.RULE,
        host_only_debug.RULE,
        stale_debug_info.RULE,
        lines_unreachable.RULE,
        coarse_lines.RULE,
        variables_optimized_out.RULE,
        source_changed.RULE,
        source_missing.RULE,
        mixed_kernels.RULE,
        mixed_images.RULE,
        mixed_functions.RULE,
        runtime_without_debug.RULE,
        debug_survives_strip.RULE,
        unoptimized_device_code.RULE,
        embedded_source.RULE,
        absolute_paths.RULE,
        embedded_timestamps.RULE,
        link_may_fail.RULE,
        spirv_debug_set.RULE,
        invalid_debug_metadata.RULE,
        damaged_input.RULE,
        image_missing.RULE,
        device_code_elsewhere.RULE,
        opaque_image.RULE,
    )
}


def observe(program: Program) -> Iterator[tuple[Rule, Symptom]]:
    """Run every rule on a program, and yield what each of them sees."""
    explained: set[str] = set()
    for rule in RULES.values():
        for symptom in rule.check(program) if rule.check else ():
            if rule.explains_loss and symptom.image:
                if symptom.image.id in explained:
                    continue
                explained.add(symptom.image.id)
            yield rule, symptom
