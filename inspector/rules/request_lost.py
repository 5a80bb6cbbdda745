from collections.abc import Iterator

from ...parsers.sentences import sentence
from ..model.image import user_level
from ..model.report import Severity
from ..scan import requested_level
from ..toolchains import toolchain_of
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if not image.content.recorded:
            continue
        reached = user_level(image.content)
        requests = requested_level.image_requests(image.content.recorded, image.arch, reached)
        if lost := [request for request in requests if reached < requested_level.lowest_satisfying_level(request)]:
            seen = sentence(
                "{} asks for {}; {} has {}", lost[0].evidence, lost[0].level, subject.name_of(image), reached
            )
            toolchain, level = toolchain_of(image), max(request.level for request in lost)
            given = toolchain.to_mend(toolchain.why_lost(lost, subject.readable), level)
            yield Hit(image, "{targets} {has} less than the recorded options ask for", seen, given, image.judged_groups)


RULE = Rule(
    "request-lost",
    Severity.WARNING,
    Topic.LOSS,
    "Options recorded with the image ask for more than it holds.",
    """Fatbin entries, cubin toolkit notes, SYCL and zebin images, bitcode and some SPIR-V modules record the
    options that built them. The known ways for such a request to come to nothing follow.""",
    check,
)
