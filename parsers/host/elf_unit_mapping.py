"""Maps images to the compile units of an ELF host. A method that is unsure gives no unit, never the nearest one."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from ..binary.cursor import text_of
from ..binary.files import release
from ..context import ReadContext
from ..errors import ReadError
from ..formats import elf
from ..images.dwarf.debug_files import DebugFile
from ..model import HostUnit, Image, Level
from ..paths import base_name, has_suffix, lacks_ending
from ..provenance import KnownProducer
from .nvcc_names import nvcc_stem, source_for
from .unit_mapping import HostedImage, HostUnits
from .wrappers import read_wrappers

if TYPE_CHECKING:
    from .dwarf import HostDwarf

_WRAPPER_SYMBOLS = ("__hip_fatbin_wrapper", "__cuda_fatbin_wrapper", "_ZL15__fatDeviceText")
# nvcc defines this symbol. With -dc the wrapper itself is global, and so follows no file symbol.
_FATBIN_SYMBOL = "fatbinData"
_NOT_SOURCES = (".o", ".stub", ".module", "<artificial>")
_OPENMP_KERNEL = r"__omp_offloading_[0-9a-f]+_[0-9a-f]+_(\w+)_l\d+"
_GCC_KERNEL = r".+[.$]_omp_fn[.$]\d+"
_SYMBOLS_PER_RELEASE = 128


def map_images_to_units(
    file: elf.Elf, debug: DebugFile | None, images: Sequence[HostedImage], context: ReadContext
) -> list[HostUnits]:
    """Return, for each image, the host compile units that it certainly came from."""
    dwarf = None
    if debug:
        from .dwarf import HostDwarf

        dwarf = HostDwarf(debug, context)
    mapper = _UnitMapper(file, debug.file if debug and debug.file.symbols else file, dwarf, images)
    units = [mapper.units_of(image) for image in images]
    return _with_link_inputs(images, units)


class _UnitMapper:
    """The evidence in a host's symbols, DWARF and registration code about where its images came from."""

    def __init__(
        self, file: elf.Elf, with_symbols: elf.Elf, dwarf: "HostDwarf | None", images: Sequence[HostedImage]
    ) -> None:
        self._images = images
        self._file, self._with_symbols, self._dwarf = file, with_symbols, dwarf
        self._wrappers = list(read_wrappers(file))
        self._file_names: Counter[str] = Counter()
        self._by_fatbin: dict[int, list[str]] = {}
        self._named: dict[str, HostUnit] = {}
        self._read_file_symbols()

    def units_of(self, hosted: HostedImage) -> HostUnits:
        """Return the compile units of one image, from the most reliable evidence that is present."""
        image, placement = hosted
        if not self._file.is_linked and self._file_names.total() == 1:
            unit = self._only_unit()
            return (unit,) if placement.registered and (unit.source or unit.generated_by) else ()
        names = self._by_fatbin.get(placement.offset, ())
        by_symbol = tuple(dict.fromkeys(map(self._unit_named, names)))
        if len(names) == 1 and not image.sources and (left := self._unit_by_elimination(names[0], placement.offset)):
            return (left,)
        if by_symbol and all(unit.level for unit in by_symbol):
            return by_symbol
        found = dict.fromkeys(self._by_kernel_name(image))
        if placement.registered:
            found.update(dict.fromkeys(self._by_source(image)))
        if not found and self._dwarf and placement.offset in self._by_registration:
            unit = self._dwarf.unit(self._by_registration[placement.offset])
            return (unit._replace(source=by_symbol[0].source) if len(by_symbol) == 1 and not unit.source else unit,)
        return tuple(found) or by_symbol

    def _locals(self, pick: Callable[[elf.SymbolTable], Iterable[int]]) -> Iterator[tuple[str, elf.ElfSymbol]]:
        """Yield the file symbols and those that `pick` selects, each with its source file, or "" if it is not local."""
        if (table := self._with_symbols.symbols) is None:
            return
        source = ""
        for number, index in enumerate(sorted({*table.indexes_of(elf.STT_FILE), *pick(table)}), 1):
            if number % _SYMBOLS_PER_RELEASE == 0:  # The names lie far apart, and each makes its neighbours resident.
                release(self._with_symbols.data)
            symbol = table[index]
            if symbol.type == elf.STT_FILE:
                name = base_name(table.name(symbol))
                source = "" if name.endswith(_NOT_SOURCES) else name
            yield source if symbol.is_local else "", symbol

    def _read_file_symbols(self) -> None:
        """Record each fat binary's source, which is the file symbol before the symbol of its wrapper."""
        sections, table = self._with_symbols.sections, self._with_symbols.symbols
        targets = {(section.name, start): target for section, start, target in self._wrappers}
        fatbins = {section.name: section for section in self._file.sections if "fatbin" in section.name}
        wanted = {s.number: s for s in sections if s.name in fatbins or s.name.endswith("FatBinSegment")}
        for source, symbol in self._locals(lambda symbols: symbols.indexes_in(wanted) if wanted else ()):
            if symbol.type == elf.STT_FILE:
                self._file_names[source] += 1
            elif source and table and (section := wanted.get(symbol.section)):
                name, start = table.name(symbol), symbol.value - section.address
                if name == _FATBIN_SYMBOL and section.name in fatbins:
                    self._by_fatbin.setdefault(fatbins[section.name].offset + start, []).append(source)
                elif name.startswith(_WRAPPER_SYMBOLS) and (section.name, start) in targets:
                    self._by_fatbin.setdefault(targets[section.name, start], []).append(source)

    def _only_unit(self) -> HostUnit:
        (name,) = self._file_names
        if self._dwarf and len(self._dwarf.names) == 1:
            unit = self._dwarf.unit(*self._dwarf.names)
            bare = self._unit_from_symbol(name)
            is_named = unit.source and not lacks_ending(unit.source)
            return unit._replace(
                source=unit.source if is_named else bare.source, generated_by=bare.generated_by or unit.generated_by
            )
        return self._unit_named(name)

    def _unit_named(self, name: str) -> HostUnit:
        if name not in self._named:
            self._named[name] = self._match_name(name)
        return self._named[name]

    def _unit_from_symbol(self, name: str) -> HostUnit:
        """Return what a file symbol says of its unit. A module id helps unless two units could own it."""
        if not (stem := nvcc_stem(name)):
            return HostUnit(name, None)
        module_ids = self._module_ids if self._nvcc_stems[stem] == 1 else ()
        return HostUnit(source_for(stem, module_ids), None, generated_by=KnownProducer.NVCC)

    @cached_property
    def _nvcc_stems(self) -> Counter[str | None]:
        return Counter(map(nvcc_stem, self._file_names.elements()))

    @cached_property
    def _module_ids(self) -> list[str]:
        """The texts that hold module ids. The symbol names of a linked file are too many to search."""
        sections = ("__nv_module_id",) if self._file.is_linked else ("__nv_module_id", ".strtab")
        return [text_of(self._file.named(name)) for name in sections]

    def _match_name(self, name: str) -> HostUnit:
        """Return the unit for a file symbol, which holds only a base name and exists for units without DWARF too."""
        bare = self._unit_from_symbol(name)
        dwarf = self._dwarf
        offsets = dwarf.by_base_name.get(name, []) if dwarf else []
        if not dwarf:
            return bare._replace(level=Level.NONE)
        if not offsets:
            if name in dwarf.files_with_lines_only:
                return bare._replace(level=Level.LINE_DIRECTIVES) if self._file_names[name] == 1 else bare
            return bare if "" in dwarf.by_base_name else bare._replace(level=Level.NONE)
        units = [dwarf.unit(offset) for offset in offsets]
        if len(units) != self._file_names[name] or len({unit.level for unit in units}) > 1:
            return bare
        return units[0] if len(units) == 1 else bare._replace(level=units[0].level, producer=units[0].producer)

    def _unit_by_elimination(self, name: str, fatbin: int) -> HostUnit | None:
        """Return the only unit with this base name that no other fat binary names as its source, if there is one."""
        offsets = self._dwarf.by_base_name.get(name, []) if self._dwarf else []
        if not self._dwarf or not 1 < len(offsets) == self._file_names[name]:
            return None
        left = [offset for offset in offsets if self._fatbin_by_unit.get(offset, fatbin) == fatbin]
        return self._dwarf.unit(left[0]) if len(left) == 1 else None

    @cached_property
    def _fatbin_by_unit(self) -> dict[int, int]:
        """A map from the offset of a unit to the offset of the fat binary that names it as a source."""
        own = (hosted for hosted in self._images if hosted.placement.registered)
        return {offset: placement.offset for image, placement in own for offset in self._offsets_by_source(image)}

    def _by_source(self, image: Image) -> Iterable[HostUnit]:
        return map(self._dwarf.unit, self._offsets_by_source(image)) if self._dwarf else ()

    def _offsets_by_source(self, image: Image) -> Iterator[int]:
        """Yield the offset of each unit that alone matches a source which the image's debug info names."""
        if (dwarf := self._dwarf) is None:
            return
        for source in image.sources:
            names = {offset: dwarf.names[offset] for offset in dwarf.by_base_name.get(base_name(source), ())}
            matches = [offset for offset, name in names.items() if has_suffix(source, name) or has_suffix(name, source)]
            if len(matches) == 1:
                yield matches[0]

    def _by_kernel_name(self, image: Image) -> Iterator[HostUnit]:
        """Yield the units of an image's OpenMP kernels.

        The host has a copy of each kernel under the same name, and that name includes the parent function's.
        """
        for name in (name for group in image.groups if group.kernel for name in group.names if "_omp_" in name):
            openmp = re.match(_OPENMP_KERNEL, name)
            key = openmp[0] if openmp else name.replace("$", ".")
            if source := self._outlined.get(key):
                yield self._unit_named(source)
            elif openmp and self._dwarf and self._file.is_linked:
                address = self._functions.get(openmp[1])
                if address and (offset := self._dwarf.unit_at(address)) is not None:
                    yield self._dwarf.unit(offset)

    @cached_property
    def _outlined(self) -> dict[str, str]:
        """The source of each outlined OpenMP function by kernel name, or "" where several sources have that name."""
        sources: dict[str, str] = {}
        pattern = re.compile(f"{_OPENMP_KERNEL}|{_GCC_KERNEL}")
        for source, name, _ in self._function_symbols:
            if source and "_omp_" in name and (found := pattern.match(name)):
                sources[found[0]] = source if sources.get(found[0], source) == source else ""
        return sources

    @cached_property
    def _functions(self) -> dict[str, int]:
        """The address of each function by name, or 0 where several static functions share the name."""
        addresses: dict[str, int] = {}
        for _, name, address in self._function_symbols:
            addresses[name] = 0 if name in addresses else address
        return addresses

    @cached_property
    def _function_symbols(self) -> list[tuple[str, str, int]]:
        table = self._with_symbols.symbols
        return [
            (source, table.name(symbol), symbol.value)
            for source, symbol in self._locals(lambda symbols: symbols.indexes_of(elf.STT_FUNC))
            if table and symbol.type == elf.STT_FUNC and symbol.section > 0
        ]

    @cached_property
    def _by_registration(self) -> dict[int, int]:
        """A map from the offset of a fat binary to the offset of the unit whose constructor registers it."""
        if not (self._dwarf and self._dwarf.names and self._wrappers and self._file.is_linked):
            return {}
        from .registration import units_by_fatbin

        wrappers = {section.address + start: target for section, start, target in self._wrappers}
        with suppress(ReadError):  # The results of the other methods still hold.
            return units_by_fatbin(self._file, wrappers, self._dwarf.unit_at)
        return {}


def _with_link_inputs(images: Sequence[HostedImage], units: list[HostUnits]) -> list[HostUnits]:
    """Give nvlink's output, which a stub registers, the units of the link inputs that have its kernels."""
    inputs: dict[str, HostUnits] = {}
    for (image, placement), own_units in zip(images, units, strict=True):
        if placement.relocatable:
            inputs.update(
                (name, inputs.get(name, ()) + own_units) for name in _kernels(image) if own_units != inputs.get(name)
            )
    if not inputs:
        return units
    return [
        own_units
        # An input that shares a template with another unit does not belong to that unit.
        if own_units or placement.relocatable
        else tuple(dict.fromkeys(unit for name in _kernels(image) for unit in inputs.get(name, ())))
        for (image, placement), own_units in zip(images, units, strict=True)
    ]


def _kernels(image: Image) -> Iterator[str]:
    return (name for group in image.groups if group.kernel and not group.runtime for name in group.names)
