"""Gathers an image's optional details from its debug view. This runs where the image is read, often in a worker."""

from functools import partial
from itertools import islice
from typing import NamedTuple

from ...parsers.images.runtime_symbols import runtime_predicate
from ...parsers.images.view import DebugView, DefinedFunction, FileTest, SourceFile
from ...parsers.model import EmbeddedText, Format, Level, OtherTargets, ReadOptions
from ..model.globs import Globs, matches_target
from ..model.image_details import FileToCheck, FunctionDetail, ImageDetails
from ..model.selection import matches_name

_MOST_BYTES_DECODED = 250_000  # Without `deep`, the rows of a larger image are not all read to find their last lines.
_MOST_DEFECTS = 20  # This is per image. One bug in a producer can show in every DIE.


def _every_file(_: SourceFile) -> bool:
    return True


class DetailOptions(NamedTuple):
    """The details to gather about each image. Each of them costs time."""

    deep: bool = False
    line_files: bool = False
    kernels: tuple[str, ...] = ()
    """Globs for the kernels whose optimised-out variables are listed under `deep`."""
    sources: bool = False
    checks_all: bool = False
    """The checks of `deep` run on every image because a rule needs them, but their figures are not shown."""
    arch: Globs = ()
    """Globs for the targets that the report is about. The checks of `deep` leave out the images of any other."""
    needs_last_line: FileTest = _every_file
    """Selects the files with a size or a checksum whose last line is wanted too, which takes decoding every row."""

    def read_options(self) -> ReadOptions:
        """Return the read options that gather these details."""
        is_checked = self.deep or self.checks_all
        if not (is_checked or self.line_files or self.sources):
            return ReadOptions()
        others = None
        if is_checked and self.arch:
            unchecked = self._replace(deep=False, checks_all=False).read_options()
            others = OtherTargets(partial(matches_target, globs=self.arch), unchecked.visitor)
        # mypy does not see that a named tuple can be callable.
        return ReadOptions(deep=is_checked, visitor=self, other_targets=others)  # type: ignore[arg-type]

    def __call__(self, view: DebugView) -> ImageDetails:
        """Return the requested details of the image that `view` shows."""
        found = ImageDetails(is_deep=self.deep)
        is_checked = self.deep or self.checks_all
        if is_checked:
            from .packed_details import PackedDetails

            found = with_checks(found, view, self.kernels if self.deep else ())
            found = found._replace(statistics=PackedDetails(found.statistics or {}))
        if self.line_files and any(function.level > Level.NONE for function in view.functions()):
            found = found._replace(line_files=tuple(sorted(file.path for file in view.files())))
        if self.sources:
            reads_all_rows = is_checked or view.debug_size() <= _MOST_BYTES_DECODED
            files = _files_with_lines(view, lambda file: reads_all_rows and self.needs_last_line(file))
            found = found._replace(files_to_check=files)
        return found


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


def _files_with_lines(view: DebugView, needs_line: FileTest) -> tuple[FileToCheck, ...]:
    """Return the source files that the line tables of the user's functions refer to."""
    with_lines = [
        f for f in view.functions() if f.level > Level.NONE and not runtime_predicate(f.kernel, f.level)(f.name)
    ]
    if not with_lines:
        return ()
    facts = view.facts()
    if facts.format is Format.DXIL and EmbeddedText.SOURCE_TEXT in facts.embedded_text:
        return ()  # DXC embeds every file that it read, and a shader debugger prefers that text.
    last_lines = view.last_lines(with_lines, needs_line)
    found = (FileToCheck(file, line) for file, line in last_lines.items() if file.path)
    return tuple(sorted(found, key=lambda item: (item.file.path, repr(item.file))))
