from collections.abc import Iterator

from ...parsers.model import Level
from ...parsers.provenance import Model
from ..model.report import Severity
from ..wording import listed
from .rule import Advice, Hit, Rule, Subject, Topic


def check(subject: Subject) -> Iterator[Hit]:
    for image in subject.code:
        if not (missing := image.content.missing_dwo):
            continue
        groups = tuple(group for group in image.leading_groups if group.level is Level.LINE_TABLES)
        no_split = ("-Xarch_device", "-gno-split-dwarf")
        if all(name.endswith(".o") for name in missing):
            cause = "-gsplit-dwarf=single leaves them in a temporary object, which the driver deletes"
            given = Advice(cause, f"add {' '.join(no_split)}", no_split)
        elif image.model == Model.OPENMP:
            cause = "-gsplit-dwarf at the link moved them to a .dwo file"
            given = Advice(cause, "keep the .dwo at its recorded path, or link without -gsplit-dwarf")
        else:
            fix = f"keep the .dwo beside the binary, or add {' '.join(no_split)}"
            given = Advice("-gsplit-dwarf moved them to a .dwo file", fix, no_split)
        seen = f"{subject.name_of(image)} names {listed(missing)}; no file with its id is there or beside the input"
        yield Hit(image, "{targets} {has} lines, but the file with the variables is missing", seen, given, groups)


RULE = Rule(
    "split-dwarf-missing",
    Severity.WARNING,
    Topic.LOSS,
    "The variables of a device unit are in a `.dwo` file that cannot be found.",
    """With `-gsplit-dwarf` the image keeps its lines and a skeleton unit, and the rest goes to a `.dwo` file. That
    file counts if it is at its recorded path or beside the input, and its id matches. Without it the level is
    `line-tables`.

    For HIP, ship `OUTPUT_<arch>.dwo` or add `-Xarch_device -gno-split-dwarf`. `-gsplit-dwarf=single` names a
    temporary object that the driver deletes, so only the flag helps. For OpenMP the split happens at the link and
    that flag has no effect: link without `-gsplit-dwarf`.""",
    check,
)
