"""Reads DirectX shaders. Their debug info is a second copy of the module, kept in the container or in a PDB."""

from ..context import ReadContext
from ..errors import Unsupported
from ..formats import dxbc
from ..formats.bitcode.module import BitcodeModule
from ..model import EmbeddedText, Format, Image, Level, SeparateDebugFile
from ..provenance import KnownProducer, OptionsOrigin, RecordedOptions, Tool, ToolVersion
from .llvm.metadata import named_strings
from .llvm.module_view import ModuleView
from .view import DebugView, DefinedFunction, FactsOnlyView

_UNNAMED = "(entry point)"  # Bytecode of shader model 5 has one function, and does not record its name.


def view(data: memoryview, context: ReadContext) -> DebugView:
    """Return a view of a DXBC container, using the module with debug info if it has one."""
    parts = dxbc.read_parts(data)
    if not parts.keys().isdisjoint(dxbc.SHADER_MODEL_5_DEBUG_INFO):
        raise Unsupported(
            "it is bytecode of shader model 4 or 5 with debug info, whose level is not read",
            remedy="to ship it without debug info, give fxc /Qstrip_debug or leave out /Zi",
        )
    code = parts.get(dxbc.CODE_WITH_DEBUG_INFO) or parts.get(dxbc.CODE)
    bytecode = next((parts[name] for name in dxbc.SHADER_MODEL_5_CODE if name in parts), None)
    if code is None and bytecode is not None:
        facts = Image(Format.DXIL, arch=dxbc.bytecode_profile(bytecode), size=len(data))
        return FactsOnlyView(facts, [DefinedFunction(_UNNAMED, True, Level.NONE)])
    if code is None:  # This is a root signature, or the PDB of a build with -Zs.
        sources = parts.get(dxbc.SOURCES, b"")
        texts = (EmbeddedText.SOURCE_TEXT,) if sources else ()
        return FactsOnlyView(Image(Format.DXIL, size=len(data), debug_bytes=len(sources), embedded_text=texts))
    return _DxilView(dxbc.read_program(code), parts, len(data), context)


class _DxilView(ModuleView):
    def __init__(
        self, program: dxbc.DxilProgram, parts: dict[bytes, memoryview], size: int, context: ReadContext
    ) -> None:
        super().__init__(BitcodeModule(program.bitcode, context.read_options.may_shortcut), Format.DXIL, size, context)
        self._profile, self._parts = program.profile, parts

    def facts(self) -> Image:
        facts, parts = super().facts(), self._parts
        arguments = tuple(named_strings(self._module, "dx.source.args"))
        is_split = dxbc.PDB_NAME in parts and dxbc.CODE_WITH_DEBUG_INFO not in parts
        return facts._replace(
            arch=self._profile,
            debug_bytes=sum(len(parts.get(name, b"")) for name in (dxbc.CODE_WITH_DEBUG_INFO, dxbc.SOURCES))
            or facts.debug_bytes,
            # DXC writes `isOptimized: false` whatever it does.
            optimized=not {"-Od", "/Od", "-O0", "/O0"}.intersection(arguments) if arguments else None,
            tool_versions=(ToolVersion(KnownProducer.DXC),),
            recorded=(RecordedOptions(Tool.DXC, OptionsOrigin.DXC_ARGUMENTS, arguments),)
            if arguments
            else facts.recorded,
            embedded_text=(EmbeddedText.SOURCE_TEXT,) if dxbc.SOURCES in parts else facts.embedded_text,
            companion=SeparateDebugFile(dxbc.pdb_name(parts[dxbc.PDB_NAME])) if is_split else None,
        )
