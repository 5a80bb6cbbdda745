"""Rules turn facts into hits. Each has a file named after its id, with its check and its explanation."""

from collections.abc import Iterator

from . import (
    _lost_levels,
    above_maximum,
    absolute_paths,
    below_required,
    coarse_lines,
    damaged_input,
    debug_survives_strip,
    device_code_elsewhere,
    embedded_source,
    embedded_timestamps,
    image_missing,
    invalid_debug_metadata,
    lines_unreachable,
    link_may_fail,
    mixed_functions,
    mixed_images,
    mixed_kernels,
    opaque_image,
    runtime_without_debug,
    source_changed,
    source_missing,
    spirv_debug_set,
    stale_debug_info,
    unoptimized_device_code,
    variables_optimized_out,
)
from .rule import Hit, Rule, Subject, Topic

# In the order that findings of one severity are shown.
RULES: dict[str, Rule] = {
    rule.id: rule
    for rule in (
        below_required.RULE,
        above_maximum.RULE,
        *_lost_levels.RULES,
        stale_debug_info.RULE,
        lines_unreachable.RULE,
        coarse_lines.RULE,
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
        variables_optimized_out.RULE,
        invalid_debug_metadata.RULE,
        damaged_input.RULE,
        image_missing.RULE,
        device_code_elsewhere.RULE,
        opaque_image.RULE,
    )
}


def diagnose(subject: Subject) -> Iterator[tuple[Rule, Hit]]:
    yield from _lost_levels.losses_in(subject).values()
    for rule in RULES.values():
        if rule.topic is not Topic.LOSS:
            yield from ((rule, hit) for hit in rule.check(subject))
