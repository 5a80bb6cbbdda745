from collections.abc import Iterator

from ...parsers.model import Embedded, Level
from ..model.report import Severity
from ..wording import listed
from . import advice
from .rule import Advice, Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.readable:
        if texts := [text for text in image.content.embedded_text if text is not Embedded.REGISTER_MAPS]:
            if Embedded.SOURCE_TEXT not in texts:
                given = Advice("ptxas keeps it whenever it writes lines", advice.to_stay_within(image, Level.NONE))
            else:
                flags = {"glslang": "-gVS or -g", "nvcc": "-src-in-ptx", "clang": "-gembed-source"}
                flag = flags.get(advice.compiler_name(image) or "", "-src-in-ptx, -gembed-source or -gVS")
                given = Advice(f"an option such as {flag} copies it in", "remove that option if the source is private")
            seen = f"{subject.name_of(image)} holds {listed(texts)}"
            yield Hit(image, f"{{images}} {{has}} {listed(texts)} inside", seen, given)


RULE = Rule(
    "embedded-source",
    Severity.NOTE,
    Topic.ROUTINE,
    "Source text or PTX text ships inside the image.",
    """A cubin built with `-G` or `-lineinfo` holds its whole PTX as text, even when no PTX image ships. Source text
    comes from nvcc's `-src-in-ptx`, clang's `-gembed-source`, and glslang's `-g` and `-gVS`.""",
    check,
)
