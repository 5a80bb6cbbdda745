"""The question that an audit puts to each image's view. It is answered where the image is read, often in a worker."""

from itertools import islice
from typing import NamedTuple

from ...parsers.images.view import DebugView, Function
from ...parsers.model import Detail, Level
from ..model.examination import Examination, FunctionDetail
from ..model.selection import matches_name

_MOST_DEFECTS = 20  # of one image; one fault of a producer can show in every entry


class Examine(NamedTuple):
    """What to find out. Each item costs time."""

    deep: bool = False
    line_files: bool = False
    kernels: tuple[str, ...] = ()  # globs; under `deep`, the gone variables of these are named

    def detail(self, functions: bool) -> Detail:
        """How to read, so that this is asked."""
        return Detail(functions, deep=self.deep, question=self.answer if self.deep or self.line_files else None)

    def answer(self, view: DebugView) -> Examination:
        found = Examination()
        if self.deep:
            details = {function.name: self._detail_of(view, function) for function in view.functions()}
            found = found._replace(details=details, defects=tuple(dict.fromkeys(islice(view.defects(), _MOST_DEFECTS))))
        if self.line_files and any(function.level > Level.NONE for function in view.functions()):
            found = found._replace(line_files=tuple(sorted(file.path for file in view.files())))
        return found

    def _detail_of(self, view: DebugView, function: Function) -> FunctionDetail:
        variables = view.variables(function)
        is_named = variables and function.kernel and self.kernels and matches_name(function.name, self.kernels)
        return FunctionDetail(
            view.line_coverage(function),
            variables,
            view.distinct_lines(function),
            view.scope_bytes(function),
            tuple(view.gone_variables(function)) if is_named else None,
        )
