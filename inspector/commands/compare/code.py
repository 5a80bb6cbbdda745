"""Shows which functions have different machine code in two builds. The records are public; see docs/compare.md."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ....parsers.images.machine_code import CodeReference, Resources
from ....parsers.privacy import Public, Sentence, Symbol
from ...errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED
from ...model.selection import Selector
from ...model.unmatched import unmatched_in_all
from ...wording import natural_order
from ..code_matching import code_name, likely_cause
from . import members
from .build_code import CodeCopy, FunctionCode, copies_in, without_machine_code
from .builds import Build

_STRIPPED_CALLEE = "it calls a function whose symbol was stripped; compare the builds before they are stripped"
_MOVED_DATA = "it refers to data without a symbol, which has moved"


class CodeFigures(NamedTuple):
    """The size of a function's code and, for a kernel, what it needs in order to run."""

    size: int
    """The bytes of code. In a cubin they include the callees that ptxas placed after the kernel."""
    resources: Resources
    """The registers, stack and shared memory. They are all None for a device function."""


class CodeChange(NamedTuple):
    """A function whose machine code differs between two builds."""

    name: Symbol
    """The function's symbol in the new build."""
    arch: Public | None
    """The target."""
    kernel: bool
    """Whether the function is a kernel."""
    old: CodeFigures
    """The figures in the old build."""
    new: CodeFigures
    """The figures in the new build."""
    cause: Sentence
    """The likeliest reason for the difference."""
    member: str | None = None
    """The file of a folder or member of an archive that holds the function in the new build."""


class Uncompared(NamedTuple):
    """A function, or a whole image, of which it cannot be said that its code is the same."""

    name: Symbol | None
    """The function's symbol, or None for a whole image."""
    arch: Public | None
    """The target, or None for IR that names no processor."""
    reason: Sentence
    """Why it could not be compared."""
    member: str | None = None
    """The file of a folder or member of an archive that holds it."""


class CodeComparison(NamedTuple):
    """The result of comparing the machine code of two builds. A function is counted once for each target."""

    old: str
    """The file or folder of the old build."""
    new: str
    """The file or folder of the new build."""
    same: int
    """The number of functions whose code is the same."""
    different: list[CodeChange]
    """The functions whose code differs, once for each member in which it does."""
    uncompared: list[Uncompared]
    """What only one build has, and what has no machine code that can be compared."""
    troubles: list[Sentence]
    """A sentence for each input or image that could not be read."""
    unmatched_filters: Selector
    """The filters that selected nothing in either build."""

    @property
    def exit_status(self) -> int:
        """The command's exit status: 1 if any code differs, 3 if any could not be compared, or else 0."""
        if self.different:
            return EXIT_BROKEN
        return EXIT_UNDECIDED if self.uncompared or self.troubles or not self.same else EXIT_OK


def compare_code(old: Build, new: Build) -> CodeComparison:
    """Match the functions of two builds from `read_code` by target and name, and compare their machine code."""
    paired = members.pair(*({placed.member for placed in build.images} for build in (old, new)))
    before, after = copies_in(old), copies_in(new)
    outcomes = [list(_differences(before.get(key, []), after.get(key, []), paired)) for key in before | after]
    found = [item for items in outcomes for item in items]
    for build in (old, new):
        found += (
            Uncompared(name, placed.image.arch, reason, placed.member or None)
            for placed, name, reason in without_machine_code(build)
        )
    found = sorted(dict.fromkeys(found), key=lambda item: (natural_order(item.arch or ""), item.name or ""))
    return CodeComparison(
        old=old.path,
        new=new.path,
        same=sum(not items for items in outcomes),
        different=[item for item in found if isinstance(item, CodeChange)],
        uncompared=[item for item in found if isinstance(item, Uncompared)],
        troubles=[*old.troubles, *new.troubles],
        unmatched_filters=unmatched_in_all([old.unmatched_filters, new.unmatched_filters]),
    )


def _differences(
    old: Sequence[CodeCopy], new: Sequence[CodeCopy], paired: Mapping[str, str]
) -> Iterator[CodeChange | Uncompared]:
    """Yield what keeps the copies of one function from being the same in both builds.

    Each copy needs an equal one in the counterpart of its member or, if that has none at all, anywhere in the build.
    """
    if not (old and new):
        yield _uncompared((old or new)[0], f"only the {'old' if old else 'new'} build has it")
        return
    later = {earlier: member for member, earlier in paired.items()}
    changed_members: set[str] = set()
    for copies, others, counterparts in ((new, old, paired), (old, new, later)):
        for copy in copies:
            rivals = [other for other in others if other.member == counterparts.get(copy.member)] or others
            equal = [other for other in rivals if _is_same(copy.compared, other.compared)]
            doubts = [_doubt(copy.compared, other.compared) for other in equal]
            if equal and all(doubts):
                yield _uncompared(copy, doubts[0])
            elif not equal:
                nearest = min(rivals, key=lambda other: abs(other.compared.code.size - copy.compared.code.size))
                change = _change(nearest, copy) if copies is new else _change(copy, nearest)
                if (change.member or "") not in changed_members:
                    changed_members.add(change.member or "")
                    yield change


def _is_same(one: FunctionCode, other: FunctionCode) -> bool:
    checks = _has_same_literals, _has_same_targets, _has_same_needs
    return one.code.is_same_as(other.code) and all(check(one, other) for check in checks)


def _has_same_literals(one: FunctionCode, other: FunctionCode) -> bool:
    return one.code.literals == other.code.literals or None in (one.code.literals, other.code.literals)


def _has_same_targets(one: FunctionCode, other: FunctionCode) -> bool:
    """Return False if an instruction refers to one symbol in the first build, and to another in the second."""
    return all(
        mine.distance == theirs.distance and set(map(code_name, mine.symbols)) & set(map(code_name, theirs.symbols))
        for mine, theirs in _paired_references(one, other)
        if mine.symbols and theirs.symbols
    )


def _has_same_needs(one: FunctionCode, other: FunctionCode) -> bool:
    figures = zip(one.resources, other.resources, strict=True)
    return all(mine == theirs or None in (mine, theirs) for mine, theirs in figures)


def _doubt(one: FunctionCode, other: FunctionCode) -> str:
    """Return why two functions that look the same may still do different things, or "" if nothing suggests that."""
    if any(reference.is_unnamed_code for reference in (*one.references, *other.references)):
        return _STRIPPED_CALLEE
    pairs = _paired_references(one, other)
    return _MOVED_DATA if any(a != b and not (a.symbols and b.symbols) for a, b in pairs) else ""


def _paired_references(one: FunctionCode, other: FunctionCode) -> Iterator[tuple[CodeReference, CodeReference]]:
    mine, theirs = ({reference.offset: reference for reference in side.references} for side in (one, other))
    return ((reference, theirs[offset]) for offset, reference in mine.items() if offset in theirs)


def _change(old: CodeCopy, new: CodeCopy) -> CodeChange:
    before, after = old.compared, new.compared
    if not before.code.is_same_as(after.code):
        cause = likely_cause(old.built, new.built)
    elif not _has_same_literals(before, after):
        cause = "the instructions are the same, and a constant in the source differs"
    elif not _has_same_targets(before, after):
        cause = "the instructions are the same, and refer to other functions or variables"
    else:
        cause = "the instructions are the same, and a callee or the size of an array differs"
    return CodeChange(
        name=after.function.name,
        arch=new.image.arch,
        kernel=after.function.kernel,
        old=CodeFigures(before.code.size, before.resources),
        new=CodeFigures(after.code.size, after.resources),
        cause=cause,
        member=new.member or None,
    )


def _uncompared(copy: CodeCopy, reason: str) -> Uncompared:
    return Uncompared(copy.compared.function.name, copy.image.arch, reason, copy.member or None)
