"""Finds the source that defines each function of a unit that includes other sources, as a unity build does."""

from ..model import Format, FunctionGroup, Image, Level
from ..paths import C_FAMILY_ENDINGS, base_name
from .view import DebugView

# These list their files in a table. In other formats, listing them means decoding every function.
_WITH_FILE_TABLE = (Format.CUBIN, Format.AMDGCN, Format.PTX)


def with_included_sources(image: Image, view: DebugView) -> Image:
    """Divide the groups by defining source, if the line info names a source that is no unit's own."""
    if image.format not in _WITH_FILE_TABLE or not image.level > Level.NONE:
        return image
    own = {base_name(source) for source in (*(g.source for g in image.groups), *image.unused_sources) if source}
    if not any(file.path.endswith(C_FAMILY_ENDINGS) and base_name(file.path) not in own for file in view.files()):
        return image
    with_lines = (function for function in view.functions() if function.level > Level.NONE)
    files = {(function.name, function.source): view.defining_file(function) or "" for function in with_lines}
    divided: dict[FunctionGroup, list[str]] = {}
    for group in image.groups:
        for name in group.names:
            file = files.get((name, group.source), "")
            is_included = file.endswith(C_FAMILY_ENDINGS) and base_name(file) != base_name(group.source or "")
            kind = group._replace(names=(), included_source=file if is_included and not group.runtime else None)
            divided.setdefault(kind, []).append(name)
    return image._replace(groups=tuple(kind._replace(names=tuple(names)) for kind, names in divided.items()))
