"""Finds host files that were meant to offload and have no device image."""

from collections.abc import Iterator

from ..model.report import Severity
from ..wording import counted
from .program import Program
from .rule import Rule
from .symptom import Capability, Claim, Counted, Fault, Symptom

_CLAIM = Claim(Counted.HOSTS, "has", "a list of kernels and no device image")


def check(program: Program) -> Iterator[Symptom]:
    """Yield a symptom for each host with kernels or target regions and no image."""
    for host in program.hosts:
        if host.offload_kernels and not host.external_code:
            seen = f"the host's offload table has {counted(host.offload_kernels, 'kernel')}"
            yield Symptom(image=None, fault=Fault.NO_IMAGE, claim=_CLAIM, seen=seen, host=host)
        elif host.target_regions_by and not (host.external_code or program.images):
            yield Symptom(
                image=None,
                fault=Fault.NO_IMAGE,
                claim=Claim(Counted.HOSTS, "has", "OpenMP target regions that were built for the host alone"),
                seen="its symbols show target regions, and it lists no kernel",
                severity=Severity.NOTE,
                host=host,
            )


RULE = Rule(
    id="image-missing",
    severity=Severity.WARNING,
    summary="The host has offload kernels or OpenMP target regions, and no device image.",
    explanation="""The program will run its target regions on the host, or fail to launch them. An OpenMP program ends
    up like this when it is linked without `--offload-arch`, or by a plain linker.

    It is a note where the target regions were compiled without an offload target, which may be on purpose. Such a file
    is reported only if you name it, and not if it is found in a folder.""",
    check=check,
    breaks=Capability.NOTHING,
    about_input=True,
)
