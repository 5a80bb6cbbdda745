from collections.abc import Iterator

from ...parsers.model import Level
from ...parsers.sentences import sentence
from ..model.image import Role, user_level
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..wording import byte_size
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        if not (image.host and image.host.stripped) or image.role is Role.VENDOR:
            continue
        if user_level(image.content) > Level.NONE or image.content.embedded_text:
            seen = sentence("{} has {} ({})", subject.name_of(image), image.level, byte_size(image.content.debug_bytes))
            cause = "strip and -s treat device images as data, and do not look inside them"
            given = toolchain_of(image).to_stay_within(Level.NONE, cause)
            yield Hit(image, "the host is stripped, yet device debug data remains: {bytes}", seen, given)


RULE = Rule(
    "debug-survives-strip",
    Severity.WARNING,
    Topic.LEVEL,
    "The host is stripped and device debug data remains.",
    """`strip`, `-s`, `-Wl,--strip-debug` and `objcopy --only-keep-debug` never change a device image. A release
    that looks stripped can still ship full device DWARF, or the PTX text that comes with `-lineinfo`. Rebuild
    without the device debug option. The finding gives the unpacked size; a compressed container stores less.

    If the lines are meant to ship, say so with `--require lines`, which makes this a note.""",
    check,
)
