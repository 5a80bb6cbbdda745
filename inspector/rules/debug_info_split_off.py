from collections.abc import Iterator

from ...parsers.model import Level
from ...parsers.sentences import FilePath, sentence
from ..model.image import user_level
from ..model.report import Severity
from ..toolchains import toolchain_of
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if (companion := image.content.companion) and user_level(image.content) is Level.NONE:
            mark = (
                sentence("names {}", FilePath(companion.name))
                if companion.name
                else "has the id of a separate debug file"
            )
            given = toolchain_of(image).why_split_off()._replace(raises_to=Level.FULL, mends_loss=True)
            seen = sentence("{} {}", subject.name_of(image), mark)
            yield Hit(image, "the debug info of {images} is in another file", seen, given, image.judged_groups)


RULE = Rule(
    "debug-info-split-off",
    Severity.NOTE,
    Topic.LOSS,
    "An image's debug info was moved to a file of its own.",
    """The level is that of the shader or code object, which is what ships. A debugger needs the other file too.""",
    check,
)
