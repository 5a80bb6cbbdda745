from collections.abc import Iterator

from ...parsers.model import EmbeddedText
from ...parsers.sentences import sentence
from ..model.report import Severity
from ..toolchains import toolchain_of
from ..wording import listed
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        if texts := [text for text in image.content.embedded_text if text is not EmbeddedText.REGISTER_MAPS]:
            given = toolchain_of(image).why_text_is_embedded()
            seen = sentence("{} holds {}", subject.name_of(image), listed(texts))
            yield Hit(image, f"{{images}} {{has}} {listed(texts)} inside", seen, given)


RULE = Rule(
    "embedded-source",
    Severity.NOTE,
    Topic.ROUTINE,
    "Source text or PTX text ships inside the image.",
    """Anybody who has the file can read that text.""",
    check,
)
