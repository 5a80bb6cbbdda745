"""Combines the matches from all images into the answer to a query: its places, notes and exit status."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Protocol

from ....parsers.model import Format, Level, StaleDebugData
from ....parsers.sentences import FilePath, sentence
from ....parsers.unpack.payload import Payload
from ...errors import EXIT_BROKEN, EXIT_OK, EXIT_UNDECIDED
from ...model.fix import Goal
from ...model.image import DeviceImage, Role
from ...model.selection import Selector, narrowed
from ...scan.scan import ScannedFile
from ...toolchains import identified, toolchain_of
from ...wording import listed
from .image_lookup import WITHOUT_OWN_LINES, QueryMatch
from .queries import AddressQuery, CodeQuery, NameQuery, pattern_of
from .results import Lookup, Outcome, Place, worst_status

_UNDECIDED = (Outcome.MAYBE_STALE, Outcome.NO_ADDRESSES, Outcome.NO_OFFSET, Outcome.AMBIGUOUS)
_STATUS = {Outcome.LINE: EXIT_OK} | dict.fromkeys(_UNDECIDED, EXIT_UNDECIDED)
_TWO_STEPS = "1. rebuild the same source, and {}; 2. repeat this command with --lines-from and the rebuilt file"
_SAME_FLAGS = "compile every unit that has this function with the same debug flags"
_PADDING = "this is padding, which never runs; the offset may count from another function, or be of another build"
_NOTES = {
    Outcome.NO_LINES: "the function has no line info",
    Outcome.NO_LINE_HERE: "the compiler gave this instruction no source line",
    Outcome.NO_OFFSET: "the function has line info, but this line of the log gives no offset in it",
    Outcome.HELPER: "this is a helper that the toolchain supplied, which has no source lines",
    Outcome.STALE: "the debug data for this function is stale: it describes a copy that the device link discarded",
    Outcome.MAYBE_STALE: "the debug data may be stale: nothing shows which copy of this function the device link kept",
}


class CandidateImage:
    """An image that can run, reduced to the functions that the filters select."""

    def __init__(self, path: str, image: DeviceImage, payload: Payload, answer: object) -> None:
        self.path, self.image, self.payload = path, image, payload
        self.answer = answer  # This is what the scan's visitor returned for the image, if it ran.

    @cached_property
    def names(self) -> set[str]:
        """The symbols of the selected functions."""
        return {name for group in self.image.content.groups for name in group.names}


class LineSource(Protocol):
    """Another build, which may have the lines that a function lacks."""

    def with_lines(self, place: Place, image: DeviceImage, match: QueryMatch) -> Place:
        """Return the place with that build's frames, or with a note on why it has none."""


def running_images(files: Iterable[ScannedFile], wanted: Selector) -> list[CandidateImage]:
    """Return the selected images that can run.

    Link inputs and embedded IR never run, so no address and no breakpoint lies in them.
    """
    return [
        CandidateImage(item.file.shown, _without_borrowed_compiler(kept), payload, answer)
        for item in files
        for image, payload, answer in zip(item.images, item.payloads, item.answers, strict=True)
        if image.role in (Role.CODE, Role.VENDOR) and (kept := narrowed(image, wanted))
    ]


def _without_borrowed_compiler(image: DeviceImage) -> DeviceImage:
    """Return the image without a compiler that was inferred from its neighbours in a bare container.

    A lookup may skip those neighbours, and its answer must not depend on whether it did.
    """
    return image if image.host or not image.model else identified(image._replace(compiler=None, candidates=()))


def selected_matches(
    candidate: CandidateImage, matches: Sequence[QueryMatch]
) -> Iterator[tuple[CandidateImage, QueryMatch]]:
    """Yield each match that lies in a function which the filters select, paired with its image."""
    return ((candidate, match) for match in matches if match.function in candidate.names)


def answer_from_matches(
    text: str, query: CodeQuery, matches: Sequence[tuple[CandidateImage, QueryMatch]], second: LineSource | None = None
) -> Lookup:
    """Return the answer that the matches give to a query. There must be at least one match.

    Each image offers the names that fit best within it, so only the best of all images are kept here.
    """
    if not isinstance(query, AddressQuery):
        best = set(pattern_of(query).pick({match.matched for _, match in matches}))
        matches = [(candidate, match) for candidate, match in matches if match.matched in best]
    places = tuple(place_of(text, candidate, match, second) for candidate, match in matches)
    if isinstance(query, NameQuery) and not query.own_code_only:
        has_line = any(map(_shows_a_line, (match for _, match in matches)))
        return Lookup(text, places, EXIT_OK if has_line else EXIT_BROKEN, lists_copies=True)
    return Lookup(text, places, status_of(places))


def status_of(places: Sequence[Place]) -> int:
    """Return the worst exit status of the places.

    An offset past the end of the function is ignored if it fits another target, since it must have come from that one.
    """
    inside = [place for place in places if place.outcome is not Outcome.PAST_END] or places
    return worst_status(_STATUS.get(place.outcome, EXIT_BROKEN) for place in inside)


def no_such_address(text: str, images: Sequence[CandidateImage], has_addresses: bool) -> Lookup:
    """Return the answer for an address that lies in no function."""
    if has_addresses:
        reason = "no function has this address; from a running program's, subtract that at which the image was loaded"
        return Lookup(text, (), EXIT_BROKEN, reason=reason)
    if not images:
        return Lookup(text, (), EXIT_BROKEN, reason="no device code was found")
    reason = "this code gets its addresses only when it is loaded; give FUNCTION+OFFSET"
    return Lookup(text, (), EXIT_UNDECIDED, reason=reason)


def only_inlined(text: str, copies: Lookup) -> Lookup:
    """Return the answer for an offset from a function that exists only as the inlined `copies`."""
    reason = "this function has no code of its own, so the offset counts from one that it was inlined into"
    holders = dict.fromkeys(place.function for place in copies.places)
    return Lookup(text, (), EXIT_UNDECIDED, reason=reason, near=tuple(holders))


def _shows_a_line(match: QueryMatch) -> bool:
    if match.outcome is Outcome.NO_ADDRESSES:
        return match.holder.level > Level.NONE
    return any(frame.line for frame in match.frames)


def place_of(text: str, candidate: CandidateImage, match: QueryMatch, second: LineSource | None = None) -> Place:
    """Return the public record of a match. If its function has no lines, they are sought in the `second` build."""
    image, extent, offset = candidate.image, match.extent, match.offset
    has_address = extent is not None and extent.is_address and match.outcome is not Outcome.PAST_END
    place = Place(
        query=text,
        path=candidate.path,
        image=image.id,
        location=image.location,
        format=image.format,
        arch=image.arch,
        function=match.function,
        offset=offset,
        frames=match.frames,
        outcome=match.outcome,
        address=extent.start + (offset or 0) if extent and has_address else None,
        notes=tuple(_notes(image, match)),
        fix=_fix(image, match),
    )
    return second.with_lines(place, image, match) if second and match.outcome in WITHOUT_OWN_LINES else place


def _notes(image: DeviceImage, match: QueryMatch) -> Iterator[str]:
    if match.outcome is Outcome.PAST_END and match.extent:
        yield f"the offset is past the end of the function, which has {match.extent.size:#x} bytes"
    elif match.outcome is Outcome.NO_ADDRESSES:
        yield f"the function is there only as {image.format}, which gets its instructions when it is compiled further"
    elif match.outcome in _NOTES:
        yield _NOTES[match.outcome]
    if match.is_padding:
        yield _PADDING
    if match.outcome is not Outcome.LINE:
        return
    if match.holder.stale is StaleDebugData.MISLEADING:
        yield "a debugger shows other lines here, from the stale debug data of a copy that the device link discarded"
    if not match.is_whole:
        yield "the inlined calls are recorded wrongly here, so frames may be missing"
    elif image.content.missing_dwo and len(match.frames) == 1:
        yield sentence(
            "inline frames may be missing: they are in {}, which was not found",
            listed(map(FilePath, image.content.missing_dwo)),
        )
    elif not (match.marks_inlining or toolchain_of(image).marks_inlining_in_lines()):
        yield "the image records no inline frames, so the line may be of a function that was inlined"


def _fix(image: DeviceImage, match: QueryMatch) -> str | None:
    if match.outcome in (Outcome.STALE, Outcome.MAYBE_STALE):
        return _SAME_FLAGS
    if match.outcome is not Outcome.NO_LINES:
        return None
    if image.vendor:
        return f"no flag helps, as {image.vendor.name} comes prebuilt"
    flags = how_to_get_lines(image)
    return sentence(_TWO_STEPS, flags) if match.code else flags


def how_to_get_lines(image: DeviceImage) -> str:
    """Return the change of flags that gives the image lines and leaves its machine code alone."""
    # On AMD, -g changes the code, and line directives have no inline frames.
    is_amd = image.format is Format.AMDGCN
    goal = Goal(Level.LINE_TABLES, Level.LINE_TABLES) if is_amd else Goal(at_least=Level.LINE_DIRECTIVES)
    return toolchain_of(image).fix_to_raise(goal).words_with_alternatives
