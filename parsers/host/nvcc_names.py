"""Recovers the names of nvcc's sources. The host compiler sees only a generated file, which keeps the stem alone."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ..model import FunctionGroup, HostUnit, Image
from ..paths import UNKNOWN_ENDING, base_name, lacks_ending, stem_of
from ..provenance import KnownProducer

# nvcc compiles a generated file: tmpxft_<pid>_00000000-6_NAME[.compute_NN].cudafe1.cpp, or NAME... with --keep.
_GENERATED = r"(?:.*[/\\])?(?:tmpxft_\w+?-\d+_)?(.+?)(?:\.compute_\w+)?\.cudafe1\.cpp"
_SCCACHE_STEM = r"x_\d+"  # sccache gives this stem to the intermediate files of every source.
# A module id is _HASH_LENGTH_NAME_..., where NAME is the source's base name with `_` for all punctuation.
_MODULE_ID = r"_[0-9a-f]{8}_(\d{1,3})_"


def nvcc_stem(name: str) -> str | None:
    """Return the stem in the name of a file that nvcc generated, and None for any other file."""
    found = re.fullmatch(_GENERATED, name) if name.endswith(".cudafe1.cpp") else None
    return found[1] if found else None


def source_for(stem: str, symbols: Iterable[str] = ()) -> str:
    """Return the source's name as far as the stem and the module ids in `symbols` give it, or "" if they give none."""
    if re.fullmatch(_SCCACHE_STEM, stem):
        return ""
    start = re.sub(r"[^A-Za-z0-9]", "_", stem) + "_"
    names = (text[at.end() : at.end() + int(at[1])] for text in symbols for at in re.finditer(_MODULE_ID, text))
    endings = {name.removeprefix(start) for name in names if name.startswith(start)}
    plain = [ending for ending in endings if ending.isalnum()]
    return f"{stem}.{plain[0]}" if len(plain) == 1 else stem + UNKNOWN_ENDING


def with_real_name(units: tuple[HostUnit, ...], image: Image, labelled: str | None) -> tuple[HostUnit, ...]:
    """Complete each unit's name from the image that it registers: by its fatbin entry, its lines or its symbols."""
    if not any(map(_is_incomplete, units)):
        return units
    if len(units) == 1 and not units[0].source and labelled:
        return (units[0]._replace(source=labelled),)
    return tuple(_completed(unit, image, labelled) if lacks_ending(unit.source) else unit for unit in units)


def _is_incomplete(unit: HostUnit) -> bool:
    return unit.generated_by is KnownProducer.NVCC and (not unit.source or lacks_ending(unit.source))


def _completed(unit: HostUnit, image: Image, labelled: str | None) -> HostUnit:
    stem = stem_of(unit.source)
    for names in ([labelled] if labelled else [], image.sources):
        if len(alike := {base_name(name) for name in names if stem_of(name) == stem}) == 1:
            return unit._replace(source=alike.pop())
    return unit._replace(source=_source_by_functions(stem, image.groups))


@lru_cache(maxsize=4)  # A unit's images for its several GPUs follow one another, and mostly have the same functions.
def _source_by_functions(stem: str, groups: tuple[FunctionGroup, ...]) -> str:
    names = (name for group in groups for name in group.names)
    return source_for(stem, (name for name in names if "_GLOBAL__N_" in name or "_INTERNAL_" in name))
