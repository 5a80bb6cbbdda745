"""Finds the faults that make ptxas refuse a module's debug info, or write dangling references."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..binary.cursor import text_of
from ..formats.ptx import locations
from ..formats.ptx.module import PtxModule
from ..model import Defect, DefectKind
from ..sentences import SectionName, SymbolName, sentence

_TO_SPACES = re.sub(rb"[^\w$%]", b" ", bytes(range(256)))  # This table blanks every byte that is no part of a name.
# A line of a section starts with a data directive, a label, or a section's name that continues a list of values.
_OTHER_DIRECTIVE = re.compile(rb"\n[ \t]*+(\.(?!(?:b8|b16|b32|b64|byte|4byte|quad)\b|debug_|nv_)\w++)")
_LABEL = re.compile(rb"(?<![\w$%])([\w$%]++)\s*+:")
_FIRST_WITH_MINUS = (7, 5)  # Earlier versions of PTX have neither negative values nor differences in a section.


def defects_of(module: PtxModule) -> Iterator[Defect]:
    """Yield the defects in the module's `.loc` directives and debug sections."""
    blocks = [(section.name, module.text.plain(section.start + 1, section.end)) for section in module.sections]
    labels = {label for _, block in blocks for part in block.split(b":")[:-1] for label in part.rsplit(None, 1)[-1:]}
    yield from _in_locations(module, labels)
    yield from (Defect(DefectKind.REFUSED_SYNTAX, seen) for seen in _refused_syntax(module, blocks))
    if not module.is_debug:  # ptxas then drops the sections.
        return
    if not blocks:
        yield Defect(
            DefectKind.DANGLING_REFERENCE, ".target says debug and no debug section follows, which ptxas refuses"
        )
    from ..formats.ptx.assembler import symbols_in

    section_by_symbol = {
        symbol: name
        for name, block in blocks
        for symbol in symbols_in(block)
        if symbol not in labels and not symbol.startswith(b".")
    }
    for words in _words_outside_sections(module):
        for word in section_by_symbol.keys() & words:
            del section_by_symbol[word]
    for symbol, name in section_by_symbol.items():
        yield Defect(
            DefectKind.UNDECLARED_SYMBOL,
            sentence("{} names the symbol {}, which nothing declares", name, SymbolName(text_of(symbol))),
        )


def _refused_syntax(module: PtxModule, blocks: list[tuple[str, bytes]]) -> Iterator[str]:
    """Yield what ptxas cannot parse in the sections or before them. It parses even those that it then drops."""
    bodies = sorted([*module.functions, *module.sections], key=lambda body: body.start)
    for before, body in pairwise(bodies):
        if body.directive == b".section":
            between = module.text.plain(before.start, body.start).rpartition(b"}")[2]
            if label := _LABEL.search(between):
                yield sentence("the label {} is outside any function or section", SymbolName(text_of(label[1])))
    version = re.search(rb"\.version\s++(\d{1,4})\.(\d{1,4})", module.text.plain(0, bodies[0].start) if blocks else b"")
    is_before_minus = version is not None and (int(version[1]), int(version[2])) < _FIRST_WITH_MINUS
    for name, block in blocks:
        section = SectionName(name)
        if directive := _OTHER_DIRECTIVE.search(b"\n" + block):
            yield sentence("{} has {}, which is no data directive", section, SymbolName(text_of(directive[1])))
        if is_before_minus and b"-" in block:
            yield sentence("{} has a negative value or a difference of labels, which needs .version 7.5", section)


def _in_locations(module: PtxModule, labels: set[bytes]) -> Iterator[Defect]:
    earlier = set()
    for function in module.functions:
        for position, name_label, inlined_at in locations.distinct_in(module.code_of(function)):
            where = sentence("the .loc for line {} in {}", position.line, SymbolName(function.name))
            if position.line and position.file not in module.files:
                yield Defect(
                    DefectKind.DANGLING_REFERENCE,
                    sentence("{} names file {}, which no .file declares", where, position.file),
                )
            if name_label and name_label not in labels and not name_label.startswith(b"."):
                seen = sentence("{} names the label {}, which no section has", where, SymbolName(text_of(name_label)))
                yield Defect(DefectKind.UNDECLARED_SYMBOL, seen)
            if inlined_at and inlined_at not in earlier:
                seen = sentence(
                    "{} is inlined at {}:{}, which no earlier .loc has", where, inlined_at.line, inlined_at.column
                )
                yield Defect(DefectKind.INLINE_CONTEXT, seen)
            earlier.add(position)


def _words_outside_sections(module: PtxModule) -> Iterator[list[bytes]]:
    """Yield the words outside the `.section` blocks, one definition at a time to keep the lists small."""
    bodies = sorted([*module.functions, *module.sections], key=lambda body: body.start)
    start = 0
    for body in bodies:
        end = body.start if body.directive == b".section" else body.end
        yield module.text.plain(start, end).translate(_TO_SPACES).split()
        start = body.end
    yield module.text.plain(start, len(module.text.data)).translate(_TO_SPACES).split()
