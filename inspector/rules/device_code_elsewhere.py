from collections.abc import Iterator

from ...parsers.sentences import FilePath, sentence
from ..model.report import Severity
from ..toolchains.advice import Advice
from ..wording import listed
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for host in subject.hosts:
        if not (elsewhere := host.external_code):
            continue
        places = listed(map(FilePath, elsewhere.places))
        if elsewhere.kpack:
            seen = sentence("it refers to a ROCm kpack archive: {}", places or "the reference cannot be read")
            given = Advice(
                "no archive there has code for this library; ROCm ships them in a package for each target",
                "install those packages beside it, or name their archives in ROCM_KPACK_PATH",
            )
        else:
            seen = "its device sections are there without content"
            seen += f"; the build id is {elsewhere.build_id}" if elsewhere.build_id else ""
            cause = "this is a debug companion, which holds the host's debug info only"
            given = Advice(
                cause, sentence("audit the binary itself: {}", places) if places else "audit the binary itself"
            )
        yield Hit(None, "the device code is in another file", seen, given)


RULE = Rule(
    "device-code-elsewhere",
    Severity.WARNING,
    Topic.INPUT,
    "The file belongs to a GPU program, and the device code is in another file.",
    """A debug companion (`objcopy --only-keep-debug`) keeps the names of the device sections without their content.
    Device DWARF never moves there: audit the binary itself. A companion met in a folder is only counted.

    A library that refers to ROCm kpack archives is audited with its code from them. This finding means that none
    was found: on disk, or for a member of a package, in that package. Under a policy either case gives
    exit status 3, even with `--allow-empty`.""",
    check,
)
