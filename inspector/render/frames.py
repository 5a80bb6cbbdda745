"""Renders the answer to an offset, address or function as text: one chain of inlined calls for each place."""

import re
from collections import Counter
from collections.abc import Sequence

from ...parsers.images.view import Frame
from ..commands.where.results import Lookup, Place
from ..symbols.matching import callee_of, readable
from ..symbols.signatures import abridged, without_parameters
from ..wording import counted, listed, natural_order
from .text import WIDTH, RenderOptions, clipped, printable, wrapped

_MOST_BLOCKS, _MOST_TARGETS, _WIDEST_NAME = 12, 12, 56

_Images = dict[tuple[str, str | None], set[str]]  # This maps a function and a target to the ids of their images.


def as_lines(lookup: Lookup, options: RenderOptions) -> list[str]:
    """Return the lines of one answer. Targets with the same frames share a block."""
    title = options.paint(heading(lookup.query, options.functions), "strong")
    if not lookup.places:
        return [title, *wrapped(why_not_found(lookup), "  ")]
    blocks = _grouped_by_answer(lookup.places)
    shown = blocks if options.functions else blocks[:_MOST_BLOCKS]
    names = _Names(shown, options.functions)
    images = _images_by_target(lookup.places)
    lines = []
    if lookup.lists_copies:
        holders = counted(len({callee_of(place.function) for place in lookup.places}), "function")
        lines += [f"{title} has code in {holders}.", ""]
    elif not lookup.query[:1].isdigit() and (fitting := len({readable(place.function) for place in lookup.places})) > 1:
        lines += [f"{title} fits {fitting:,} functions.", ""]
    for places in shown:
        first = places[0]
        start = options.paint(_position(places, names), "strong")
        if lookup.query[:1].isdigit():
            start = f"{title} = {start}"
        elif len(names.holders) == 1 and not lookup.lists_copies:
            start = title
        lines.append(f"{start}  {_targets(places, images)}")
        lines += [*_frames(first.frames, names), *_remarks(first), ""]
    if rest := len(blocks) - len(shown):
        lines += [f"and {rest:,} more; --functions lists them all, and --arch or a fuller name chooses", ""]
    return lines[:-1]


def heading(query: str, in_full: bool = False) -> str:
    """Return the query as a heading, with a long name shortened unless `in_full` is set."""
    name, offset = _name_and_offset(query)
    return printable(query if in_full or len(name) <= _WIDEST_NAME else _short(readable(name)) + offset)


def why_not_found(lookup: Lookup) -> str:
    """Return the reason why the query has no place, with the names that may have been meant."""
    near = list(dict.fromkeys(_short(readable(name)) for name in lookup.near))
    asked = abridged(readable(_name_and_offset(lookup.query)[0]))
    if (
        near == [asked] and "<...>" in asked
    ):  # Once abridged, the other instances would read like the name that was asked for.
        name = asked.replace("<...>", "")
        return f"{lookup.reason}; {name} has other template arguments here, and without any means every instance"
    return f"{lookup.reason}; did you mean {listed(near, joint='or')}?" if near else lookup.reason


def function_name(symbol: str, in_full: bool) -> str:
    """Return the demangled name of a function, shortened if it is long unless `in_full` is set."""
    name = readable(symbol) or "?"
    return printable(name if in_full else _short(name))


def _name_and_offset(query: str) -> list[str]:
    return re.split(r"(?=[+-]\w+$)|$", query, maxsplit=1)


class _Names:
    """A formatter that abridges long function names, unless two functions would then look the same."""

    def __init__(self, blocks: Sequence[Sequence[Place]], in_full: bool) -> None:
        self._in_full = in_full
        self.holders = {readable(places[0].function) for places in blocks}
        self._uses = Counter(form for name in self.holders for form in set(_forms(name)))

    def __call__(self, symbol: str) -> str:
        return function_name(symbol, self._in_full)

    def of_holder(self, symbol: str) -> str:
        """Return the shortest form of the name that no other function in the answer shares."""
        name = readable(symbol)
        distinct = (form for form in _forms(name) if self._uses[form] == 1 and not self._in_full)
        return printable(next(distinct, name))


def _forms(name: str) -> tuple[str, str]:
    """Return two short forms of the name: the abridged one, and one that keeps the template arguments."""
    return _short(name), without_parameters(name)


def _short(name: str) -> str:
    """Return the name cut to fit. Template arguments are dropped last, as they tell one instance from another."""
    fitting = (form for form in (name, without_parameters(name)) if len(form) <= _WIDEST_NAME)
    return next(fitting, None) or clipped(abridged(name), WIDTH)


def _grouped_by_answer(places: Sequence[Place]) -> list[list[Place]]:
    blocks: dict[object, list[Place]] = {}
    for place in places:
        key = readable(place.function), place.frames, place.outcome, place.notes, place.fix
        blocks.setdefault(key, []).append(place)
    return list(blocks.values())


def _position(places: Sequence[Place], names: _Names) -> str:
    """Return FUNCTION+OFFSET, or the function alone if the offset differs between the targets."""
    offset, *others = {place.offset for place in places}
    return names.of_holder(places[0].function) + ("" if others or offset is None else f"+{offset:#x}")


def _images_by_target(places: Sequence[Place]) -> _Images:
    images: _Images = {}
    for place in places:
        images.setdefault((callee_of(place.function), place.arch), set()).add(place.image)
    return images


def _targets(places: Sequence[Place], images: _Images) -> str:
    """Return the targets of the places. Name the images too if another has a different answer for the same target."""
    targets = sorted({printable(place.arch or place.format) for place in places}, key=natural_order)
    text = listed(targets, _MOST_TARGETS)
    if any(own != images[target] for target, own in _images_by_target(places).items()):
        text += f" in {listed((printable(_origin(place)) for place in places), most=2)}"
    return text


def _origin(place: Place) -> str:
    if place.location.startswith(f"{place.path}!"):
        return place.location
    return f"{place.path}:{place.location}" if place.location else place.path


def _frames(frames: Sequence[Frame], names: _Names) -> list[str]:
    cells = [(names(frame.function), source_of(frame)) for frame in frames]
    width = max((len(name) for name, _ in cells if len(name) <= _WIDEST_NAME), default=0)
    return [f"  {name:{width}}  {source}".rstrip() for name, source in cells]


def source_of(frame: Frame) -> str:
    """Return FILE:LINE, with the column if there is one, or an empty string for a frame without a line."""
    if not (frame.file and frame.line):
        return ""
    return printable(f"{frame.file}:{frame.line}" + (f":{frame.column}" if frame.column else ""))


def _remarks(place: Place) -> list[str]:
    remarks = [("note", note) for note in place.notes] + ([("fix", place.fix)] if place.fix else [])
    return [line for label, text in remarks for line in labelled(label, text)]


def labelled(label: str, text: str) -> list[str]:
    """Return the lines of a note or a fix, indented behind their label."""
    return wrapped(text, f"  {label + ':':6}", " " * 8)
