"""Any front end that hands IR to LLVM and has no module of its own. The advice is in terms of that IR."""

from collections.abc import Sequence

from ...parsers.model import Format, Level
from ..model.fix import Fix
from ..model.image import DeviceImage, RequestedLevel, user_level
from . import ptxas, tileiras
from .fingerprints import has_cpp_names, is_from_edg, is_from_nvvm, is_unsigned, may_be_cpp
from .fixes import Cause, doing
from .toolchain import Toolchain

_KINDS = {Level.LINE_DIRECTIVES: "DebugDirectivesOnly", Level.LINE_TABLES: "LineTablesOnly", Level.FULL: "FullDebug"}

NOTES = {
    "below-required": """An LLVM back end adds no debug info of its own. A front end must give the module a
        `DICompileUnit` and the flag `Debug Info Version`, each function a `DISubprogram`, and each instruction a
        location.""",
    "unoptimized-device-code": """LLVM writes `.target ..., debug` when any unit of the module has the emission kind
        `FullDebug` or `LineTablesOnly`, whatever its optimisation level. `DebugDirectivesOnly` keeps the lines without
        it.""",
}


class LlvmFrontEnd(Toolchain):
    """The advice for the author of a front end, who decides what debug metadata the IR has."""

    name = "an LLVM front end"

    @classmethod
    def may_have_made(cls, image: DeviceImage) -> bool:
        if is_from_edg(image) or tileiras.has_made(image):
            return False
        if not (is_unsigned(image) and may_be_cpp(image)):
            return True
        return image.format is not Format.CUBIN and not (is_from_nvvm(image) or has_cpp_names(image))

    def flags_for(self, level: Level) -> Fix:
        # Without a compile unit, a debugger does not find the lines of amdgcn code.
        kind = _KINDS[level if self.for_nvidia else max(level, Level.LINE_TABLES)]
        variables = ", and a DILocalVariable for each variable" if level is Level.FULL else ""
        if user_level(self.image.content) >= level:
            return doing(f"have the front end give each of these functions a DISubprogram and locations{variables}")
        if self.image.level > Level.NONE:
            return doing(f"have the front end write emissionKind: {kind} in its DICompileUnit{variables}")
        metadata = f"a DICompileUnit with emissionKind: {kind}, a DISubprogram and locations for each function"
        ptxas_flag = "; give ptxas -lineinfo" if self._ptxas_lacks_lineinfo(level) else ""
        return doing(f"have the front end put debug metadata into its IR: {metadata}{variables}{ptxas_flag}")

    def flags_to_cap(self, ceiling: Level) -> Fix:
        if ceiling > Level.NONE:
            fix = doing(f"have the front end write emissionKind: {_KINDS[ceiling]} in each DICompileUnit")
            needs_lineinfo = ceiling is Level.LINE_DIRECTIVES and "-g" in ptxas.given_to_every_run(self.image)
            return fix.combined(doing("give ptxas -lineinfo in place of -g")) if needs_lineinfo else fix
        ptxas_flags = ", and give ptxas no debug option" if self.image.format is Format.CUBIN else ""
        return doing(f"have the front end emit no debug metadata, or run opt -strip-debug on its IR{ptxas_flags}")

    def why_below(self, floor: Level, reached: Level) -> Cause:
        if reached is Level.NONE:
            return Cause("the IR had no debug metadata for this code, and no later step can add it")
        return Cause("the emission kind of its compile unit sets the level")

    def why_above(self) -> Cause:
        return Cause("the front end put debug metadata into the IR")

    def why_lost(self, lost: Sequence[RequestedLevel], program: Sequence[DeviceImage]) -> Cause:
        cause = super().why_lost(lost, program)
        return cause if cause.remedy or not self.for_nvidia else Cause("ptxas cannot add what the PTX does not have")

    def why_unoptimized(self) -> Cause:
        if not self.for_nvidia:
            return Cause("the front end marked the code as not optimised", doing("have the front end optimise"))
        if cause := ptxas.why_unoptimized(self.image):
            return cause
        text = (
            "LLVM writes .target ..., debug for any unit whose emission kind is FullDebug or LineTablesOnly, "
            "and ptxas then optimises nothing"
        )
        return Cause(text, ends_at=Level.LINE_DIRECTIVES)

    def _ptxas_lacks_lineinfo(self, level: Level) -> bool:
        is_needed = self.image.format is Format.CUBIN and level is Level.LINE_DIRECTIVES
        return is_needed and "-lineinfo" not in ptxas.given_to_every_run(self.image)


TOOLCHAIN = LlvmFrontEnd
