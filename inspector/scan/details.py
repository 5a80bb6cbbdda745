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

    def read_options(self) -> ReadOptions:
        """Return the read options that gather these details."""
        is_asked = self.deep or self.line_files or self.sources
        return ReadOptions(deep=self.deep, visitor=self.answer if is_asked else None)

    def answer(self, view: DebugView) -> ImageDetails:
        """Return the requested details of the image that `view` shows."""
        found = ImageDetails()
        if self.deep:
            from .packed_details import PackedDetails

            details = PackedDetails({function.name: self._detail_of(view, function) for function in view.functions()})
            found = found._replace(
                by_function=details, defects=tuple(dict.fromkeys(islice(view.defects(), _MOST_DEFECTS)))
            )
        if self.line_files and any(function.level > Level.NONE for function in view.functions()):
            found = found._replace(line_files=tuple(sorted(file.path for file in view.files())))
        return found._replace(files_to_check=_files_with_lines(view)) if self.sources else found

    def _detail_of(self, view: DebugView, function: DefinedFunction) -> FunctionDetail:
        variables = view.variables(function)
        is_named = variables and function.kernel and self.kernels and matches_name(function.name, self.kernels)
        return FunctionDetail(
            line_coverage=view.line_coverage(function),
            variables=variables,
            distinct_lines=view.distinct_lines(function),
            scope_bytes=view.scope_bytes(function),
            gone_variables=tuple(view.gone_variables(function)) if is_named else None,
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
