"""Finds host files whose device code is kept in another file."""

from collections.abc import Iterator

from ...parsers.sentences import FilePath, sentence
from ..model.report import Severity
from ..wording import listed
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_CLAIM = Claim(Counted.HOSTS, "has", "its device code in another file")


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each debug companion, and each library whose kpack archive was not found."""
    for host in program.hosts:
        if not (elsewhere := host.external_code):
            continue
        if elsewhere.kpack:
            places = listed(map(FilePath, elsewhere.places))
            seen = sentence("it refers to a ROCm kpack archive: {}", places or "the reference cannot be read")
        else:
            seen = "its device sections are there without content"
            seen += f"; the build id is {elsewhere.build_id}" if elsewhere.build_id else ""
        yield Symptom(image=None, fault=Fault.CODE_ELSEWHERE, claim=_CLAIM, seen=seen, host=host)


RULE = Rule(
    id="device-code-elsewhere",
    severity=Severity.WARNING,
    summary="The file belongs to a GPU program, and the device code is in another file.",
    explanation="""A debug companion (`objcopy --only-keep-debug`) keeps the names of the device sections without their
    content. Device DWARF never moves there: audit the binary itself. A companion that is found in a folder is only
    counted.

    A library that refers to ROCm kpack archives is audited with its code from them. This finding means that no archive
    was found. For a library inside a package, only that package is searched.

    Under a policy, both cases give exit status 3, even with `--allow-empty`.""",
    check=check,
    breaks=Capability.NOTHING,
    about_input=True,
)
