from collections.abc import Iterator

from ..model.report import Severity
from ..toolchains.advice import Advice
from ..wording import counted
from .rule import Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for host in subject.hosts:
        if host.offload_kernels and not host.external_code:
            if host.linked:
                cause = "it was linked without an offload option, so the device code was left behind"
                given = Advice(cause, "link through the compiler driver, with --offload-arch=TARGET")
            else:
                cause = "it was compiled for the host only, or a tool such as llvm-strip removed the device sections"
                given = Advice(cause, "compile it again with --offload-arch=TARGET, and do not strip the object")
            seen = f"the host's offload table has {counted(host.offload_kernels, 'kernel')}"
            yield Hit(None, "the host lists kernels and has no device image", seen, given)


RULE = Rule(
    "image-missing",
    Severity.WARNING,
    Topic.INPUT,
    "The host lists offload kernels and has no device image.",
    """The program will run its target regions on the host, or fail to launch them. An OpenMP program ends up like
    this when it is linked without `--offload-arch`, or by a plain linker.""",
    check,
)
