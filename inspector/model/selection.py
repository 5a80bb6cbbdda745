"""Picks images and kernels by glob: for --arch, --kernel and --unit, and for overrides and exemptions."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from ...parsers.model import FunctionGroup, Level
from ...parsers.privacy import Foreign, Public, Symbol
from ...parsers.provenance import KnownProducer
from ..symbols.names import demangled
from ..symbols.openmp import TargetRegion, target_region
from .globs import FileNames, Globs, matches_file, matches_target
from .image import DeviceImage, Groups
from .unit_globs import may_mean, means


class Selector(NamedTuple):
    """A set of globs that selects images and functions.

    Every field that has globs must match. Within a field, any one glob is enough.
    """

    path: Globs = ()
    """Globs for the path of a file or archive member."""
    unit: Globs = ()
    """Globs for the source file of a translation unit, as `--unit` takes."""
    arch: tuple[Public, ...] = ()
    """Globs for the target, as `--arch` takes."""
    format: tuple[Public, ...] = ()
    """Globs for the format of an image."""
    kernel: tuple[Symbol, ...] = ()
    """Globs for a kernel's symbol or demangled name, as `--kernel` takes."""
    location: tuple[Foreign, ...] = ()
    """Globs for the location inside the file or archive member, such as `.rodata+0x40`."""

    @property
    def scope(self) -> str:
        """The globs in words, such as `arch sm_80 or sm_90, kernel saxpy`."""
        return ", ".join(f"{kind} {' or '.join(globs)}" for kind, globs in self._asdict().items() if globs)

    @property
    def as_filters(self) -> list[str]:
        """Return each glob behind its option, such as `--kernel saxpy`."""
        return [f"--{kind} {glob}" for kind, globs in self._asdict().items() for glob in globs]

    @property
    def picks_functions(self) -> bool:
        """Whether the selector can select some functions of an image and leave out others."""
        return bool(self.unit or self.kernel)

    def covers(self, names: FileNames, image: DeviceImage | None) -> bool:
        """Return whether the file and the image match, ignoring `unit` and `kernel`.

        Without an image, only a selector that has nothing but `path` can match.
        """
        if self.path and not matches_file(names, self.path):
            return False
        if image is None:
            return not (self.arch or self.format or self.location or self.picks_functions)
        return self.covers_image(image)

    def covers_image(self, image: DeviceImage) -> bool:
        """Return whether the image matches `location`, `arch` and `format`."""
        if self.location and not _matches([image.location_in_member], self.location):
            return False
        if self.arch and not matches_target(filter(None, (image.arch, image.content.target_id)), self.arch):
            return False
        return not self.format or _matches([image.format], self.format)

    def split(self, image: DeviceImage, groups: Groups, when_unsure: bool = False) -> tuple[Groups, Groups]:
        """Divide `groups` into the functions that are selected and the rest.

        With `when_unsure`, a function whose compile unit is uncertain is selected if any possible unit matches.
        """
        picked, rest = [], []
        for group in groups:
            names = group.names
            if self.unit and not self._picks_unit_of(image, group, when_unsure):
                names = ()
            if self.kernel:
                names = tuple(name for name in names if matches_name(name, self.kernel))
            if names:
                picked.append(group._replace(names=names))
            if len(names) < len(group.names):
                taken = set(names)
                rest.append(group._replace(names=tuple(name for name in group.names if name not in taken)))
        return tuple(picked), tuple(rest)

    def _picks_unit_of(self, image: DeviceImage, group: FunctionGroup, when_unsure: bool) -> bool:
        if group.included_source and means(group.included_source, self.unit):
            return True
        sources = possible_sources(image, group)
        return any(may_mean(s, self.unit) for s in sources) if when_unsure else self._means_all(image, sources)

    def _means_all(self, image: DeviceImage, sources: Sequence[str]) -> bool:
        return bool(sources) and all(means(source, self.unit, image.has_namesake) for source in sources)

    def picks_any(self, image: DeviceImage) -> bool:
        """Return whether `unit` and `kernel` select anything in the image."""
        return not self.picks_functions or bool(self.split(image, image.content.groups)[0]) or self.picks_whole(image)

    def picks_whole(self, image: DeviceImage) -> bool:
        """Return whether `unit` and `kernel` select every function by which the image is judged."""
        if groups := image.judged_groups:
            return not self.split(image, groups)[1]
        return not self.kernel and (not self.unit or self._means_all(image, image.content.sources))


def narrowed(image: DeviceImage, wanted: Selector) -> DeviceImage | None:
    """Return the part of the image that the filters select, or None if they select nothing.

    An unreadable image is kept unless its container's label rules it out.
    """
    content = image.content
    if image.level is Level.UNKNOWN:
        is_other_arch = bool(image.arch) and not wanted.covers(FileNames(), image)
        is_other_unit = bool(wanted.unit and content.sources) and not _has_source(image, wanted.unit)
        return None if is_other_arch or is_other_unit else image
    if not wanted.covers(FileNames(), image):
        return None
    if not wanted.picks_functions:
        return image
    groups = tuple(group for group in content.groups if group.kernel or not wanted.kernel)
    picked, _ = wanted.split(image, groups, when_unsure=True)
    has_picked_data = any(means(source, wanted.unit) for source in content.unused_sources)
    if wanted.unit and content.unused_sources and content.groups and not has_picked_data:
        content = content._replace(unused_level=Level.NONE, unused_sources=())
    is_picked_whole = not content.groups and _has_source(image, wanted.unit)
    if picked or (not wanted.kernel and (is_picked_whole or has_picked_data)):
        return image._replace(content=content._replace(groups=picked))
    return None


def possible_sources(image: DeviceImage, group: FunctionGroup) -> Sequence[str]:
    """Return the sources of the compile units that the functions of `group` may come from."""
    if group.source:
        return (group.source,)
    sources = image.content.sources
    if len(sources) == 1 and group.level > Level.NONE and not image.content.version_of(KnownProducer.NVLINK):
        return sources  # All the function's lines are in headers.
    # It is from one of the units that no function with debug info names.
    described = {other.source for other in image.content.groups if other.level > Level.NONE}
    return [source for source in sources if source not in described] or (sources if group.runtime else ())


def _has_source(image: DeviceImage, globs: Globs) -> bool:
    return any(may_mean(source, globs) for source in image.content.sources)


def _matches(texts: Iterable[str], globs: Globs) -> bool:
    return any(text == glob or fnmatchcase(text, glob) for text in texts for glob in map(str.strip, globs))


def matches_name(name: str, globs: Globs) -> bool:
    """Return whether a glob matches the symbol, its demangled signature or a short form of that."""
    if _matches([name], globs):
        return True
    if region := target_region(name):
        return _matches(_region_names(region), globs)
    signature = demangled(name)
    return signature != name and _matches_signature(signature, globs)


def _region_names(region: TargetRegion) -> list[str]:
    """Return each name of the function around an OpenMP target region, alone and with the line, as in `relax:12`."""
    signature = demangled(region.function)
    names = [region.function, signature, *_short_names(signature)]
    return [*names, *(f"{name}:{region.line}" for name in names if region.line)]


def plain_name(name: str) -> str:
    """Return a kernel glob that matches every instance of this function, such as `ns::scale`."""
    signature = demangled(name)
    return (_short_names(signature)[1] or name) if signature != name else name


@lru_cache(maxsize=1 << 16)
def _matches_signature(signature: str, globs: Globs) -> bool:
    return _matches([signature], globs) or _matches(_short_names(signature), globs)


def _short_names(signature: str) -> list[str]:
    """Return `ns::scale<float>`, `ns::scale` and `scale` for `void ns::scale<float>(float*)`."""
    depth, full, plain = 0, "", ""
    for token in re.findall(r"[<>( ]|[^<>( ]+", signature.replace("(anonymous namespace)::", "")):
        if depth == 0 and token == "(":
            break
        depth += (token == "<") - (token == ">")
        if depth == 0 and token == " ":
            full = plain = ""  # What came before was the return type.
        else:
            full += token
            plain += token if depth == 0 and token != ">" else ""
    return [full, plain, plain.rpartition("::")[2]]
