"""Rebuilds the device images of a saved report."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import Any

from ...parsers.errors import Problem, ProblemKind
from ...parsers.images.debug_parts import DebugCost, DebugPart
from ...parsers.model import Format, FunctionGroup, Host, HostUnit, Image, Level
from ...parsers.privacy import Sentence
from ...parsers.provenance import KnownProducer, OptionsOrigin, RecordedOptions, Tool, ToolVersion, split_arguments
from ...parsers.sentences import FilePath, SectionName, join
from ..model.image import DeviceImage, ProxyImage, Role, count_by_level, user_level
from ..model.image_details import FunctionDetail, ImageDetails, LtoOnlyLine
from ..scan.device_image import location_of
from ..scan.requested_level import infer_request
from ..toolchains import toolchain_of
from .document import Json
from .records import Malformed, RecordReader

_MOST_UNNAMED = 20_000_000  # A few bytes can claim any number of functions.
_MOST_DISTINCT = 2_000_000
_OLD_CONTENT_KEYS = ("unused_level", "optimized", "sources", "triple", "debug_sets", "embedded_text", "remarks")
_OLD_IMAGE_KEYS = ("model", "compiler", "candidates", "vendor", "llvm_check")


class ImageReader:
    """Reads the images of one report, from their documented keys and, if the report has them, their facts."""

    def __init__(self, records: RecordReader, shared: Sequence[Json]) -> None:
        self._records, self._key = records, records.key
        self._shared = [self._shared_fields(facts) for facts in shared]
        self._unnamed: list[str] = []
        self._unnamed_left = _MOST_UNNAMED
        self._checked_toolchains: set[object] = set()

    def images(self, file: Json, facts: Sequence[Json] | None) -> list[DeviceImage]:
        """Return the images of one entry of `files`."""
        path, saved = self._key(str, file, "path"), self._key(tuple[Json, ...], file, "images")
        if facts is None:
            images = [self._without_facts(path, file, image) for image in saved]
        else:
            images = [self._with_facts(path, image, known) for image, known in zip(saved, facts, strict=True)]
        levels = {image.id: image.level for image in images}
        for index, image in enumerate(images):
            self._check(image)
            if (proxy := self._key(str, saved[index], "judged_by", None)) in levels:
                images[index] = image._replace(proxy=ProxyImage(proxy, levels[proxy]))
        return images

    def _shared_fields(self, facts: Json) -> tuple[dict[str, Any], ...]:
        records = {"image": DeviceImage, "content": Image, "details": ImageDetails}
        return tuple(self._records.fields(record, self._key(dict, facts, key)) for key, record in records.items())

    def _with_facts(self, path: str, saved: Json, facts: Json) -> DeviceImage:
        if (index := self._key(int, facts, "shared")) >= len(self._shared):
            raise Malformed("an image refers to facts that are not there")
        fields, content, details = self._shared[index]
        groups = tuple(self._numbered_groups(saved, self._key(tuple[Json, ...], facts, "groups", ())))
        names = [name for group in groups for name in group.names]
        statistics = self._key(tuple[FunctionDetail, ...], facts, "statistics", None)
        if statistics is not None and len(statistics) != len(names):
            raise Malformed("the statistics of an image do not fit its functions")
        details = details | {
            "statistics": None if statistics is None else dict(zip(names, statistics, strict=True)),
            "lto_only_lines": self._key(tuple[LtoOnlyLine, ...], facts, "lto_only_lines", ()),
        }
        ratio = self._key(float, facts, "compression_ratio", 1.0)
        fields = {"members": ()} | fields | {"details": ImageDetails(**details), "compression_ratio": ratio}
        image = self._image(path, saved, fields, content | {"groups": groups})
        if count_by_level(image.kernel_groups) != self._key(dict, saved, "kernel_levels"):
            raise Malformed("the kernel_levels of an image contradict its facts")
        return image

    def _without_facts(self, path: str, file: Json, saved: Json) -> DeviceImage:
        """Return an image of the releases that wrote no facts, as far as the documented keys describe it."""
        key, read = self._key, self._records.fields
        # Those releases name the members only in the location, as in `pkg.whl!lib/x.so:.nv_fatbin[0]`.
        found = re.fullmatch(re.escape(path) + r"!(.*?)(?:[:\[][^!/]*)?", key(str, saved, "location"), re.DOTALL)
        members = tuple(found[1].split("!")) if found else ()
        content = read(Image, {name: saved[name] for name in _OLD_CONTENT_KEYS if name in saved})
        content |= _producers(key(tuple[str, ...], saved, "producers", ()))
        content["groups"] = tuple(self._listed_groups(saved) if "functions" in saved else self._counted_groups(saved))
        if kind := key(ProblemKind, saved, "trouble", None):
            content["problem"] = Problem(kind, key(Sentence, saved, "reason"))
        fields = read(DeviceImage, {name: saved[name] for name in _OLD_IMAGE_KEYS if name in saved})
        if host := key(dict | None, file, "host", None):
            fields["host"] = self._records.read(Host, host | {"description": key(str, file, "description")})
        fields |= {
            "members": members,
            "packaged": len(members) - (bool(members) and members[-1].endswith(".o")),
            "is_prebuilt": key(bool, saved, "prebuilt", False),
            "host_units": tuple(map(self._host_unit, key(tuple[Json, ...], saved, "host_units", ()))),
        }
        image = self._image(path, saved, fields, content)
        asked = infer_request(image.content.recorded, image.host_units, image.arch, user_level(image.content))
        # The stored size was a share of a stream, or in the first release, not given.
        stored, unpacked = image.stored_debug_bytes, image.content.debug_bytes
        return image._replace(asked=asked, debug_cost=DebugCost(stored=stored or unpacked, is_rough=stored != unpacked))

    def _image(self, path: str, saved: Json, fields: dict[str, Any], content: dict[str, Any]) -> DeviceImage:
        """Return an image with the given fields, and with those that every release writes under documented keys."""
        key = self._key
        content = content | {
            "format": key(Format, saved, "format"),
            "level": key(Level, saved, "level"),
            "arch": key(str | None, saved, "arch"),
            "target_id": key(str | None, saved, "target_id", None),
            "size": key(int, saved, "size", 0),
            "debug_bytes": key(int, saved, "debug_bytes", 0),
            "digest": key(str, saved, "digest", None),
            "recorded": tuple(map(self._recorded, key(tuple[Json, ...], saved, "recorded", ()))),
        }
        parts = [list(part) for part in key(dict, saved, "debug_parts", {}).items()]
        cost = DebugCost(
            parts=tuple(part for part in self._records.read(tuple[tuple[DebugPart, int], ...], parts) if part[1]),
            stored=key(int, saved, "stored_debug_bytes", 0),
            is_rough=key(bool, saved, "stored_is_rough", False),
        )
        place = _place(key(str, saved, "location"), path, fields["members"])
        fields = fields | {
            "id": key(str, saved, "id"),
            "location": location_of(path, fields["members"], place),
            "location_in_member": place,
            "role": key(Role, saved, "role"),
            "content": Image(**content),
            "debug_cost": cost,
        }
        return DeviceImage(**fields)

    def _check(self, image: DeviceImage) -> None:
        """Raise `Malformed` unless the image is one that reading a binary can give, which the rules rely on."""
        levels = {image.level, *(group.level for group in image.content.groups)}
        if not re.fullmatch(r"\d{1,9}\.\d{1,9}", image.id):
            raise Malformed("the id of an image is not like 1.2")
        if (Level.UNKNOWN in levels) != (image.content.problem is not None):
            raise Malformed("an image has an unknown level without a reason, or a reason and a level")
        if image.compiler and not re.fullmatch(r"(?s)|\d{1,9}(?:\..*)?", image.compiler.version):
            raise Malformed("the version of a compiler is no number")
        if (toolchain := (image.compiler, image.candidates, image.format)) not in self._checked_toolchains:
            self._checked_toolchains.add(toolchain)
            try:
                toolchain_of(image)
            except StopIteration:
                raise Malformed("it names a compiler that this release does not know; a newer one may") from None

    def _numbered_groups(self, saved: Json, groups: Sequence[Json]) -> Iterator[FunctionGroup]:
        listed = iter(self._key(tuple[Json, ...], saved, "functions")) if "functions" in saved else None
        for facts in groups:
            runs = self._key(tuple[tuple[int, int], ...], facts, "numbers")
            fields = {key: value for key, value in facts.items() if key != "numbers"}
            group = self._records.read(FunctionGroup, fields | {"names": []})
            names = tuple(name for first, count in runs for name in self._numbered(first, count))
            if listed:
                own = list(islice(listed, len(names)))
                if len(own) < len(names) or any(function.get("level") != group.level for function in own):
                    raise Malformed("the functions of an image contradict its facts")
                names = tuple(self._key(str, function, "name") for function in own)
            if names:
                yield group._replace(names=names)

    def _listed_groups(self, saved: Json) -> Iterator[FunctionGroup]:
        def kind(function: Json) -> FunctionGroup:
            return FunctionGroup(
                kernel=self._key(bool, function, "kernel"),
                runtime=self._key(bool, function, "runtime"),
                level=self._key(Level, function, "level"),
                source=self._key(str | None, function, "source", None),
                names=(),
            )

        for group, alike in groupby(self._key(tuple[Json, ...], saved, "functions"), kind):
            yield group._replace(names=tuple(self._key(str, function, "name") for function in alike))

    def _counted_groups(self, saved: Json) -> Iterator[FunctionGroup]:
        """Yield the kernels that `kernel_levels` counts, and a function that gives the image its level if none does."""
        counts, level = self._key(dict, saved, "kernel_levels"), self._key(Level, saved, "level")
        sources = self._key(tuple[str, ...], saved, "sources", ())
        first = 0
        for name in counts:
            own, count = self._records.read(Level, name), self._records.read(int, counts[name])
            # Nothing says which kernels two images share, so those from the same sources are taken to be the same.
            names = tuple(f"{number} of {_short_hash(sources)}" for number in self._numbered(first, count))
            first += count
            if names:
                yield FunctionGroup(kernel=True, runtime=False, level=own, source=None, names=names)
        if level > Level.NONE and level not in counts:
            yield FunctionGroup(kernel=False, runtime=True, level=level, source=None, names=("function",))

    def _numbered(self, first: int, count: int) -> list[str]:
        """Return stand-ins for the names of `count` functions."""
        self._unnamed_left -= count
        if self._unnamed_left < 0 or first + count > _MOST_DISTINCT:
            raise Malformed("it counts more functions than can be read")
        self._unnamed += (f"function #{number + 1}" for number in range(len(self._unnamed), first + count))
        return self._unnamed[first : first + count]

    def _host_unit(self, saved: Json) -> HostUnit:
        recorded = self._key(dict | None, saved, "recorded", None)
        unit = self._records.read(HostUnit, saved | {"recorded": None})
        return unit._replace(recorded=self._recorded(recorded) if recorded else None)

    def _recorded(self, saved: Json) -> RecordedOptions:
        arguments = split_arguments(self._key(str, saved, "options"))
        return RecordedOptions(self._key(Tool, saved, "tool"), self._key(OptionsOrigin, saved, "origin"), arguments)


def _place(location: str, path: str, members: Sequence[str]) -> str:
    """Return the part of a location that lies inside the innermost member, marked for redaction."""
    place = location.removeprefix("!".join((path, *members))).removeprefix(":") if members else location
    # The name of a member of an archive of device binaries stands in parentheses.
    if found := re.fullmatch(r"(?s)([^(]*)\((.*)\)([^)]*)", place):
        return join("", (SectionName(found[1]), "(", FilePath(found[2]), ")", SectionName(found[3])))
    return FilePath(place) if "/" in place or "\\" in place else SectionName(place)


def _producers(texts: Sequence[str]) -> dict[str, Any]:
    """Divide the documented `producers` into the tools that are known by a mark, and the other producers."""
    tools, others = [], []
    for text in texts:
        name, _, release = text.rpartition(" ")
        if name in list(KnownProducer) and re.fullmatch(r"\d{1,9}(?:\.\d{1,9})*", release):
            tools.append(ToolVersion(KnownProducer(name), release))
        else:
            others.append(text)
    return {"producers": tuple(others), "tool_versions": tuple(tools)}


def _short_hash(texts: Sequence[str]) -> str:
    from zlib import crc32

    return f"unit {crc32(repr(texts).encode()):08x}"
