"""Writes the key `facts` of a JSON report: what the rules need to know, and the documented keys do not say.

It holds the other fields of each record under their own names, so a new field is saved without a change here. Renaming
one changes what earlier reports mean.
"""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NamedTuple

from ...parsers.model import FunctionGroup, Image
from ...parsers.sentences import FolderPath
from ..model.basis import Omission
from ..model.image import DeviceImage
from ..model.image_details import ImageDetails
from ..model.report import Report
from .document import Json
from .records import to_json

# These fields are under documented keys, are worked out again, or describe things outside the binaries.
_ELSEWHERE = {
    DeviceImage: "id location location_in_member role content compression_ratio debug_cost details compiles "
    "has_namesake proxy linked_as",
    Image: "format level groups arch target_id size debug_bytes recorded digest",
    ImageDetails: "statistics line_files files_to_check sources lto_only_lines",
}
_MOST_STATISTICS = 200  # Without --functions, an image with more functions is saved without their statistics.


class Input(NamedTuple):
    """A path that the audit was given."""

    path: str
    is_folder: bool = False


class _OtherFields:
    """The fields of one kind of record that are saved among the facts."""

    def __init__(self, record: Any) -> None:
        self._names = [name for name in record._fields if name not in _ELSEWHERE[record].split()]
        self._defaults = record._field_defaults
        self.values_of = attrgetter(*self._names)

    def described(self, values: Iterable[object]) -> Json:
        fields = zip(self._names, values, strict=True)
        return {name: to_json(value) for name, value in fields if value != self._defaults.get(name, ())}


def facts_of(report: Report, with_functions: bool) -> Json:
    """Return the facts of a report. Without `with_functions`, they name no function."""
    basis = report.basis if with_functions else report.basis.without(Omission.FUNCTIONS)
    writer = _ImageWriter(with_functions)
    files = [
        to_json(known) | {"images": list(map(writer.described, file.images))}
        for file, known in zip(report.files, basis.files, strict=True)
    ]
    return {
        "omissions": basis.omissions,
        "inputs": [to_json(Input(path, isinstance(path, FolderPath))) for path in report.inputs],
        "skipped": list(report.skipped.items()),
        "files": files,
        "shared": writer.shared(),
    }


class _ImageWriter:
    """Describes images. Those of one source differ in little but their target, and so share most of their facts."""

    def __init__(self, with_functions: bool) -> None:
        self._with_functions = with_functions
        self._image, self._content, self._details = map(_OtherFields, _ELSEWHERE)
        self._shared: dict[tuple[Any, Any, Any], int] = {}
        self._numbers: dict[str, int] = {}
        self._groups: dict[FunctionGroup, Json] = {}

    def described(self, image: DeviceImage) -> Json:
        content, details = image.content, image.details
        shared = self._image.values_of(image), self._content.values_of(content), self._details.values_of(details)
        described: Json = {"shared": self._shared.setdefault(shared, len(self._shared))}
        if content.groups:
            described["groups"] = list(map(self._group, content.groups))
        if image.compression_ratio < 1:
            described["compression_ratio"] = int(round(image.compression_ratio * 10_000, 6)) / 10_000
        if details.statistics and (self._with_functions or len(details.statistics) <= _MOST_STATISTICS):
            names = (name for group in content.groups for name in sorted(group.names))
            described["statistics"] = [self._statistics(details.statistics[name]) for name in names]
        if details.lto_only_lines and self._with_functions:
            described["lto_only_lines"] = to_json(details.lto_only_lines)
        return described

    def shared(self) -> list[Json]:
        return [
            {
                "image": self._image.described(image),
                "content": self._content.described(content),
                "details": self._details.described(details),
            }
            for image, content, details in self._shared
        ]

    def _statistics(self, detail: Any) -> Any:
        return to_json(detail if self._with_functions else detail._replace(gone_variables=None))

    def _group(self, group: FunctionGroup) -> Json:
        """Describe a group by its functions' numbers, which tell the copies of one function from other functions."""
        if group not in self._groups:
            runs: list[list[int]] = []
            for name in sorted(group.names):
                number = self._numbers.setdefault(name, len(self._numbers))
                if runs and sum(runs[-1]) == number:
                    runs[-1][1] += 1
                else:
                    runs.append([number, 1])
            described = to_json(group._replace(names=()))
            del described["names"]
            self._groups[group] = described | {"numbers": runs}
        return self._groups[group]
