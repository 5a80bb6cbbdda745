"""Gathers an image's optional details from its debug view. This runs where the image is read, often in a worker."""

from itertools import islice
from typing import NamedTuple

from ...parsers.images.runtime_symbols import runtime_predicate
from ...parsers.images.view import DebugView, DefinedFunction
from ...parsers.model import EmbeddedText, Format, Level, ReadOptions
from ..model.image_details import FileToCheck, FunctionDetail, ImageDetails
from ..model.selection import matches_name

_SHOWN_FROM_THE_IMAGE = (Format.SPIRV, Format.DXIL)  # Shader debuggers prefer embedded text; gdb ignores it.
_MOST_DEFECTS = 20  # This is per image. One bug in a producer can show in every DIE.


class DetailOptions(NamedTuple):
    """The details to gather about each image. Each of them costs time."""

    deep: bool = False
    line_files: bool = False
    kernels: tuple[str, ...] = ()
    """Globs for the kernels whose optimised-out variables are listed under `deep`."""
    sources: bool = False
    checks_all: bool = False
    """The checks of `deep` run on every image because a rule needs them, but their figures are not shown."""

    def read_options(self) -> ReadOptions:
        """Return the read options that gather these details."""
        is_checked = self.deep or self.checks_all
        return ReadOptions(deep=is_checked, visitor=self if is_checked or self.line_files or self.sources else None)

    def __call__(self, view: DebugView) -> ImageDetails:
        """Return the requested details of the image that `view` shows."""
        found = ImageDetails(is_deep=self.deep)
        if self.deep or self.checks_all:
            from .packed_details import PackedDetails

            found = with_checks(found, view, self.kernels if self.deep else ())
            found = found._replace(statistics=PackedDetails(found.statistics or {}))
        if self.line_files and any(function.level > Level.NONE for function in view.functions()):
            found = found._replace(line_files=tuple(sorted(file.path for file in view.files())))
        return found._replace(files_to_check=_files_with_lines(view)) if self.sources else found


def with_checks(details: ImageDetails, view: DebugView, kernels: tuple[str, ...] = ()) -> ImageDetails:
    """Add each function's statistics and the image's defects. The lost variables of `kernels` are listed by name."""
    statistics = {function.name: _detail_of(view, function, kernels) for function in view.functions()}
    return details._replace(statistics=statistics, defects=tuple(dict.fromkeys(islice(view.defects(), _MOST_DEFECTS))))


def _detail_of(view: DebugView, function: DefinedFunction, kernels: tuple[str, ...]) -> FunctionDetail:
    variables = view.variables(function)
    is_named = variables and function.kernel and kernels and matches_name(function.name, kernels)
    return FunctionDetail(
        line_coverage=view.line_coverage(function),
        variables=variables,
        distinct_lines=view.distinct_lines(function),
        scope_bytes=view.scope_bytes(function),
        gone_variables=tuple(view.gone_variables(function)) if is_named else None,
        own_parameters=view.own_parameters(function) if variables else None,
    )


def _files_with_lines(view: DebugView) -> tuple[FileToCheck, ...]:
    """Return the source files that the line tables of the user's functions refer to."""
    with_lines = [
        f for f in view.functions() if f.level > Level.NONE and not runtime_predicate(f.kernel, f.level)(f.name)
    ]
    if not with_lines:
        return ()
    facts = view.facts()
    if facts.format in _SHOWN_FROM_THE_IMAGE and EmbeddedText.SOURCE_TEXT in facts.embedded_text:
        return ()
    found = (FileToCheck(file, line) for file, line in view.last_lines(with_lines).items() if file.path)
    return tuple(sorted(found, key=lambda item: item.file.path))
