"""Device code that should be there and could not be looked at."""

from collections.abc import Iterator

from ...parsers.errors import Trouble
from ...parsers.model import Format
from ..model.image import DeviceImage
from ..model.report import Severity
from ..wording import counted
from .rule import Advice, Hit, Rule, Subject, Topic

_TROUBLES = {
    Trouble.DAMAGED: Advice(
        "the file is truncated, damaged or still being written", "rebuild or fetch it again, then audit the new copy"
    ),
    Trouble.LIMIT: Advice("it is over a limit that guards against hostile input", "if you trust it, raise that limit"),
    Trouble.UNREADABLE: Advice("the system did not let it be read", "remove the obstacle named above, and run again"),
    Trouble.INTERNAL: Advice("a fault in debugaudit", "please report it, with the file if you can share it"),
}
_OPAQUE = {
    Format.NVVM_LTO: Advice(
        "-dlto leaves code generation to the device link", "audit the linked file, where it has become a cubin"
    ),
    Format.GCC_LTO: Advice("GCC compiles device code only at the link", "audit the linked file"),
}
_FROM_THE_FUTURE = Advice("the format is private, or newer than this release", "try a newer debugaudit")


def _damaged_input(subject: Subject) -> Iterator[Hit]:
    for image in subject.images:
        if problem := image.damage:
            yield Hit(image, "{parts} could not be read", _where_and_why(image, subject), _TROUBLES[problem.trouble])


def _opaque_image(subject: Subject) -> Iterator[Hit]:
    for image in subject.images:
        if (problem := image.content.problem) and not image.damage:
            given = _OPAQUE.get(image.format, _FROM_THE_FUTURE)
            yield Hit(image, "the level of {images} cannot be told", subject.say.text(problem.reason), given)


def _where_and_why(image: DeviceImage, subject: Subject) -> str:
    shown = subject.say.image(image, "")
    assert shown.content.problem
    return ": ".join(filter(None, ("!".join(shown.members), shown.place, shown.content.problem.reason)))


def _image_missing(subject: Subject) -> Iterator[Hit]:
    for host in subject.hosts:
        if host.offload_kernels and not host.elsewhere:
            if host.linked:
                cause = "it was linked without an offload option, so the device code was left behind"
                given = Advice(cause, "link through the compiler driver, with --offload-arch=TARGET")
            else:
                cause = "it was compiled for the host only, or a tool such as llvm-strip removed the device sections"
                given = Advice(cause, "compile it again with --offload-arch=TARGET, and do not strip the object")
            seen = f"the host's offload table has {counted(host.offload_kernels, 'kernel')}"
            yield Hit(None, "the host lists kernels and has no device image", seen, given)


def _device_code_elsewhere(subject: Subject) -> Iterator[Hit]:
    for host in subject.hosts:
        if not (elsewhere := host.elsewhere):
            continue
        places = subject.files(elsewhere.places)
        if elsewhere.kpack:
            seen = f"it refers to a ROCm kpack archive: {places or 'the reference cannot be read'}"
            given = Advice("kpack archives cannot be read yet", "audit the library before it is split into kpack files")
        else:
            seen = "its device sections are there without content"
            seen += f"; the build id is {elsewhere.build_id}" if elsewhere.build_id else ""
            cause = "this is a debug companion, which holds the host's debug info only"
            given = Advice(cause, f"audit the binary itself: {places}" if places else "audit the binary itself")
        yield Hit(None, "the device code is in another file", seen, given)


RULES = (
    Rule(
        "damaged-input",
        Severity.ERROR,
        Topic.INPUT,
        "Something in the file cannot be read.",
        """The finding gives the place, the offset and what was expected there, or the limit that was reached and the
        flag that raises it. The part is listed as an `unknown` image, and the rest of the file is still reported.
        The exit status is 3, with or without a policy.""",
        _damaged_input,
    ),
    Rule(
        "image-missing",
        Severity.WARNING,
        Topic.INPUT,
        "The host lists offload kernels and has no device image.",
        """The program will run its target regions on the host, or fail to launch them. An OpenMP program ends up like
        this when it is linked without `--offload-arch`, or by a plain linker.""",
        _image_missing,
    ),
    Rule(
        "device-code-elsewhere",
        Severity.WARNING,
        Topic.INPUT,
        "The file belongs to a GPU program, and the device code is in another file.",
        """A debug companion (`objcopy --only-keep-debug`) keeps the names of the device sections without their content.
        Device DWARF never moves there: audit the binary itself. A companion met in a folder is only counted.

        A library that refers to a ROCm kpack archive is recognised, but the archive is not read. Under a policy either
        case gives exit status 3, even with `--allow-empty`.""",
        _device_code_elsewhere,
    ),
    Rule(
        "opaque-image",
        Severity.NOTE,
        Topic.INPUT,
        "An image is in a format whose level cannot be told.",
        """NVIDIA's LTO IR (`-dlto`) and GCC's GIMPLE become device code only at the link: audit the linked file. An
        entry kind or a format version newer than this release is reported in the same way.

        The level is `unknown`, never `none`. A policy that covers the image ends with exit status 3, unless the image
        is exempt.""",
        _opaque_image,
    ),
)
