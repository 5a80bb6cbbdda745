"""The causes and fixes of code that the user's own compile flags do not reach."""

from ...parsers.sentences import FilePath, sentence
from ..model.fix import NO_FIX, ExemptBy, Fix
from ..model.supplier import Supplier
from ..toolchains.fixes import doing


def as_supplied(supplier: Supplier, cause: str, fix: Fix) -> tuple[str, Fix]:
    """Return the cause and the ways out for a packager, given those for whoever compiles the code."""
    if fix == NO_FIX:
        return cause, fix
    name = FilePath(supplier.name)
    if supplier.is_bundled:
        origin = sentence("{} is a vendored library, which was copied into the wheel as it is", name)
        first = sentence(
            "depend on a package that provides {}, and stop bundling it (auditwheel repair --exclude)", name
        )
    else:
        origin = sentence("it belongs to the package {}, which was built elsewhere", name)
        first = sentence("audit only your own package's folder, or leave the files of {} out with --exclude", name)
    ways = [doing(sentence("take another build of {}, or ask its maintainers for one", name))]
    if fix.words:
        condition = f"if you build it yourself, {fix.condition}" if fix.condition else "if you build it yourself"
        ways.append(fix._replace(alternatives=()).when(condition))
    return origin, doing(first, ExemptBy.FILE).or_else(*ways)
