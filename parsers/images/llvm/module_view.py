"""Gives each function that has a located instruction the emission kind of the unit that its `!dbg` leads to."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from ...context import ReadContext
from ...errors import ReadError
from ...formats import llvm_ir as ir
from ...formats.triples import processor_of
from ...model import Defect, EmbeddedText, Format, Image, Level, ParameterCounts, VariableCounts
from ...paths import absolute_folders
from .. import openmp_locations
from ..source_text import lines_past_the_end
from ..summarize import distinct
from ..variables import Variable, counts_of, names_of_gone, own_parameters_of
from ..view import CompileUnit, DebugView, DefinedFunction, LineTableRow, SourceFile
from . import metadata
from .defects import first_defect, module_defects
from .metadata import file_of, named_strings, named_tuples, node_as, path_of
from .variables import variables_of

_NO_UNIT = CompileUnit(Level.NONE)


class _Examined(NamedTuple):
    """The facts that need all of a function decoded, and are therefore gathered together."""

    subprogram: ir.NodeReference
    variables: list[Variable]
    defect: Defect | None


class ModuleView(DebugView):
    """A view of an LLVM module, in bitcode or text."""

    def __init__(self, module: ir.IrModule, image_format: Format, size: int, context: ReadContext) -> None:
        self._module, self._format, self._size, self._label = module, image_format, size, context.label
        self._body = lru_cache(1)(self._read_body)  # Calls about one function come in a row.
        self._examined = cache(self._examine)
        self._units = metadata.compile_units(module)
        self._indexes = {function.name: index for index, function in enumerate(module.functions)}
        listed = metadata.listed_kernels(module)
        self._kernels = {f.name: f for f in module.functions if f.is_kernel or f.name in listed}

    def facts(self) -> Image:
        module, in_use = self._module, self.units()
        producers = [*(unit.producer for unit in self._units.values()), *named_strings(module, "llvm.ident")]
        recorded = [*filter(None, (unit.recorded for unit in in_use)), *metadata.command_lines(module)]
        facts = Image(
            self._format,
            arch=self._label.arch or self._processor(),
            triple=module.triple or None,
            size=self._size,
            debug_bytes=module.metadata_bytes if in_use else 0,
            optimized=self._optimized(),
            producers=distinct(producers) or distinct([module.producer]),
            unit_producers=distinct(unit.producer for unit in in_use),
            recorded=tuple(dict.fromkeys(recorded)),
            absolute_paths=absolute_folders(distinct(u.source for u in in_use), distinct(u.folder for u in in_use)),
            embedded_text=(EmbeddedText.SOURCE_TEXT,) if self._source_texts else (),
            has_debug_unit=bool(in_use),
        )
        strings = module.strings() if openmp_locations.mentions_openmp(module.data) else ()
        return openmp_locations.with_folders(facts, strings)

    def functions(self) -> list[DefinedFunction]:
        return [
            DefinedFunction(name, name in self._kernels, unit.level if has_lines else Level.NONE, unit.source)
            for name, (unit, has_lines) in self._described.items()
        ]

    def units(self) -> list[CompileUnit]:
        return [unit for unit in self._units.values() if unit.level is not Level.NONE]

    def units_with_data(self) -> list[CompileUnit]:
        """Return the full units that list something. A source without device code gets a full unit too."""
        return [unit for at, unit in self._units.items() if unit.level is Level.FULL and self._lists_data(at)]

    def files(self) -> list[SourceFile]:
        bodies = (self._body(function.name) for function in self.functions() if function.level is not Level.NONE)
        scopes = ((body, {at.scope for at in body.locations() if at and at.line}) for body in bodies)
        files = {file for body, found in scopes for scope in found if (file := file_of(body, scope))}
        # One file can have several nodes, of which only some have the checksum.
        by_path = {path_of(file): file for file in sorted(files, key=lambda file: (path_of(file), file.checksum))}
        return [SourceFile(path, checksum=metadata.checksum_of(file)) for path, file in by_path.items()]

    def rows(self, function: DefinedFunction) -> list[LineTableRow]:
        if function.level is Level.NONE:  # Optimisation remarks make locations too, but none reaches the code.
            return []
        body = self._body(function.name)
        positions = {(at.scope, at.line, at.column) for at in body.locations() if at and at.line}
        files = {scope: path_of(file) for scope, _, _ in positions if (file := file_of(body, scope))}
        return sorted(
            {LineTableRow(0, files[scope], line, column) for scope, line, column in positions if scope in files}
        )

    def line_coverage(self, function: DefinedFunction) -> float:
        if function.level is Level.NONE:
            return 0.0
        has_line = [bool(at and at.line) for at in self._body(function.name).locations()]
        return sum(has_line) / len(has_line)

    def variables(self, function: DefinedFunction) -> VariableCounts | None:
        return counts_of(self._examined(function.name).variables) if function.level is Level.FULL else None

    def own_parameters(self, function: DefinedFunction) -> ParameterCounts | None:
        return own_parameters_of(self._examined(function.name).variables) if function.level is Level.FULL else None

    def gone_variables(self, function: DefinedFunction) -> tuple[str, ...]:
        return names_of_gone(self._examined(function.name).variables) if function.level is Level.FULL else ()

    def defects(self) -> Iterator[Defect]:
        examined = {name: self._examined(name) for name in self._indexes}
        yield from filter(None, (found.defect for found in examined.values()))
        yield from module_defects(self._module, {name: e.subprogram for name, e in examined.items() if e.subprogram})
        rows = (row for function in self.functions() for row in self.rows(function))
        yield from lines_past_the_end(rows, self._source_texts)

    def _lists_data(self, reference: ir.NodeReference) -> bool:
        unit = node_as(ir.DICompileUnit, self._module, reference)
        lists = [node_as(ir.MDTuple, self._module, listed) for listed in unit.data_lists] if unit else []
        return any(listed and listed.items for listed in lists)

    def _examine(self, name: str) -> _Examined:
        body = self._body(name)
        return _Examined(body.subprogram, variables_of(body), first_defect(self._module, body, name))

    def _read_body(self, name: str) -> ir.IrBody:
        return self._module.body(self._indexes[name])

    @cached_property
    def _described(self) -> dict[str, tuple[CompileUnit, bool]]:
        """Each function's unit, and whether any of its instructions has a line."""
        return {name: self._describe(self._body(name)) if self._units else (_NO_UNIT, False) for name in self._indexes}

    def _describe(self, body: ir.IrBody) -> tuple[CompileUnit, bool]:
        if not body.subprogram:
            return _NO_UNIT, False
        return self._unit_of(body), any(at and at.line for at in body.locations())

    def _unit_of(self, body: ir.IrBody) -> CompileUnit:
        if len(self._units) == 1:  # This spares decoding each function's own metadata, which is half of the work.
            return next(iter(self._units.values()))
        subprogram = node_as(ir.DISubprogram, body, body.subprogram)
        if subprogram is None:
            raise ReadError("expected a subprogram as a function's !dbg", part="LLVM metadata")
        if not subprogram.unit:
            return _NO_UNIT
        return self._units.get(subprogram.unit) or metadata.compile_unit(body, subprogram.unit)

    @cached_property
    def _source_texts(self) -> dict[str, str]:
        """The embedded source texts by path. clang keeps the text in the file's node, and DXC in a list."""
        module = self._module
        units = (node_as(ir.DICompileUnit, module, reference) for reference in self._units)
        files = [file for unit in units if unit and (file := node_as(ir.DIFile, module, unit.file))]
        texts = {path_of(file): file.source for file in files if file.source}
        for listed in named_tuples(module, "dx.source.contents"):
            match listed:
                case [str(name), str(text)] if text:
                    texts[path_of(files[0]._replace(name=name)) if files else name] = text
        return texts

    def _processor(self) -> str | None:
        processors = Counter(function.target_cpu for function in self._module.functions)
        gpus = (name for name, _ in processors.most_common() if name and name.startswith(("gfx", "sm_")))
        return next(gpus, None) or processor_of(self._module.triple)

    def _optimized(self) -> bool | None:
        # optnone comes first: clang sets a unit's optimised flag for any LTO build, even at -O0.
        if any(kernel.optnone for kernel in self._kernels.values()):
            return False
        flags = {self._described[name][0].optimized for name in self._kernels}
        return False if False in flags else True if flags == {True} else None
