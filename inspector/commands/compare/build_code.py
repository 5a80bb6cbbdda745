"""Collects the machine code of every function in a build, and what in it has none that can be compared."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....parsers.images.machine_code import CodeReference, MachineCode, Resources
from ....parsers.images.view import DebugView, DefinedFunction
from ....parsers.model import LLVM_IR, Format, Level
from ....parsers.sentences import sentence
from ...errors import UsageError
from ...inputs.files import Inputs
from ...model.image import DeviceImage, Role
from ...model.selection import Selector
from ...scan.arch_filter import ArchFilter
from ...scan.scan import ScanOptions
from ..code_matching import BuiltFunction, code_name
from .builds import Build, BuildImage, read_build

_IR = (Format.PTX, *LLVM_IR, Format.SPIRV, Format.TILE_IR)


class FunctionCode(NamedTuple):
    """What is compared of one function. A worker process sends it back, so it holds a digest in place of the code."""

    function: DefinedFunction
    code: MachineCode
    references: Sequence[CodeReference]
    resources: Resources


class CodeCopy(NamedTuple):
    """One definition of a function. A build can have several for one target."""

    member: str
    image: DeviceImage
    compared: FunctionCode

    @property
    def built(self) -> BuiltFunction:
        """The function in the form that `likely_cause` takes."""
        return BuiltFunction(self.image, self.compared.function.level, self.compared.code)


def read_code(path: str, inputs: Inputs, scan_options: ScanOptions, wanted: Selector) -> Build:
    """Return the build at `path`. The `answer` of each image is a list of `FunctionCode`."""
    read_options = scan_options.read_options._replace(visitor=_functions_in, needs_addresses=True)
    skips = None if wanted.unit else ArchFilter(wanted.arch)
    build = read_build(path, inputs, scan_options._replace(read_options=read_options, skips=skips), wanted)
    if build.is_saved_report:
        raise UsageError(sentence("{} is a saved report, which holds no machine code; give the build", build.path))
    return build._replace(images=[placed for placed in build.images if placed.image.role in (Role.CODE, Role.VENDOR)])


def _functions_in(view: DebugView) -> list[FunctionCode]:
    """Return each piece of code once. The callees that ptxas placed in a kernel's section are part of the kernel."""
    found, resources = [], view.resources()
    placed = [(extent, function) for function in view.functions() if (extent := view.extent(function))]
    section, end = None, 0
    for extent, function in sorted(placed, key=lambda item: (item[0].section, item[0].start, item[1].name)):
        if (extent.section != section or extent.start >= end) and (code := view.machine_code(function)):
            section, end = extent.section, code.start + code.size
            needs = resources.get(function.name, Resources())
            found.append(FunctionCode(function, code, view.references(function), needs))
    return found


def copies_in(build: Build) -> dict[tuple[str | None, str], list[CodeCopy]]:
    """Return the copies of each function, by target and by the name under which another build finds it."""
    copies: dict[tuple[str | None, str], list[CodeCopy]] = {}
    for placed in build.images:
        for compared in _selected(placed):
            copy = CodeCopy(placed.member, placed.image, compared)
            copies.setdefault((placed.image.arch, code_name(compared.code.name)), []).append(copy)
    return copies


def _selected(placed: BuildImage) -> list[FunctionCode]:
    """Return the functions that the filters select, and all that those refer to."""
    functions: list[FunctionCode] = placed.answer if isinstance(placed.answer, list) else []
    referred: dict[str, list[str]] = {}
    for item in functions:
        referred.setdefault(item.function.name, []).extend(name for ref in item.references for name in ref.symbols)
    waiting = [name for group in placed.image.content.groups for name in group.names]
    reached = set(waiting)
    while waiting:
        new = set(referred.get(waiting.pop(), ())) - reached
        reached |= new
        waiting += new
    return [item for item in functions if item.function.name in reached]


def without_machine_code(build: Build) -> Iterator[tuple[BuildImage, str | None, str]]:
    """Yield each image and function that cannot be compared, with the reason. The function is None for a whole image.

    IR is left out where the same file has machine code for the function and the processor, as that is what runs.
    """
    compiled = {
        (placed.member, processor, code_name(item.function.name))
        for placed in build.images
        for item in _selected(placed)
        for processor in (None, _processor(placed.image))
    }
    for placed in build.images:
        image = placed.image
        if image.damage or placed.answer:
            continue
        if image.level is Level.UNKNOWN:
            yield placed, None, f"its {image.format} code cannot be read"
        elif image.format not in _IR:
            yield placed, None, f"{image.format} code is not compared, only cubins and AMD code objects"
        else:
            for name in (name for group in image.judged_groups for name in group.names):
                if (placed.member, _processor(image), code_name(name)) not in compiled:
                    yield placed, name, f"it is only {image.format} for this target, and has no machine code yet"


def _processor(image: DeviceImage) -> str | None:
    """Return the target without a suffix such as that of `sm_90a`, whose code takes the place of PTX for `sm_90`."""
    return image.arch.rstrip("af") if image.arch and image.arch.startswith("sm_") else image.arch
