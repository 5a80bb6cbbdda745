"""Decides which frames go under each line of a log.

For inlined code compute-sanitizer names the inlined function, but counts the offset from the function that holds the
code. That one is a later frame of the same report, whose direct offset is merely that of the outermost call.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from ....parsers.paths import base_name
from ...errors import EXIT_UNDECIDED
from ...symbols.matching import name_pattern
from .answers import status_of
from .function_index import FunctionIndex
from .log_formats import SANITIZER_MARGIN, LogLineKind, LogLocation, LogParser
from .queries import NameQuery, OffsetQuery
from .results import Lookup, Place, Whereabouts

_OTHER_LINE = "the log gives another line here; is this the build that ran?"
_BARE_ADDRESS = "only the running program knows where its code was loaded; in the debugger, `x/i ADDRESS` names it"
_ASK_THE_AGENT = (
    "no device location was recognised in the log: the memory access fault gives only the address of the data. "
    "Run the program with HSA_TOOLS_LIB=librocm-debug-agent.so.2, and pass the debug agent's log instead"
)
REMEMBERED_ANSWERS = 1024  # A log repeats its locations, but memory must not grow with its length.


class LogAnnotator:
    """The state of one log: which locations were answered, and which frame still waits for its caller."""

    def __init__(self, open_index: Callable[[], FunctionIndex], keeps_answers: bool = True) -> None:
        """Start a log. Without `keeps_answers`, `result` has only one printed answer for each exit status."""
        self._open_index, self._keeps_answers = open_index, keeps_answers
        self._parse = LogParser()
        self._is_utf16 = False
        self._direct_lookup = lru_cache(REMEMBERED_ANSWERS)(self._look_up_directly)
        self._as_inlined = lru_cache(REMEMBERED_ANSWERS)(self._look_up_as_inlined)
        self._reported: dict[Lookup | int, Lookup] = {}
        self._unanswered: dict[LogLocation, None] = {}
        self._named_only: dict[LogLocation, Lookup | None] = {}  # These lines name a function, and give no offset.
        self._described: set[tuple[str, str]] = set()  # These are the images and symbols that such lines meant.
        self._waiting: LogLocation | None = None  # This frame waits for a later one to name its holder.
        self._is_inside_chain = False  # If set, the frames up to the holder's have been printed already.

    def read(self, line: str) -> list[Lookup]:
        """Return the answers to print under this line of the log."""
        self._is_utf16 = self._is_utf16 or "=\0=\0=\0" in line
        location = self._parse(line)
        if location is None:
            is_end_of_report = line.rstrip().endswith(SANITIZER_MARGIN) or "Saved host backtrace" in line
            return self.end_report() if is_end_of_report else []
        earlier = [] if location.kind is LogLineKind.CALLER else self.end_report()
        if isinstance(location.query, NameQuery):
            return earlier + self._describe(location)
        return earlier + self._report(self._resolve(location))

    @property
    def why_no_answer(self) -> str:
        """The message for a log that led to no answer at all."""
        if self._parse.symbolised_frames:
            return "the device frames in the log have their source lines already, and no offset to look up"
        if self._parse.has_amd_memory_fault:
            return _ASK_THE_AGENT
        cause = "; it is UTF-16 without a byte order mark, so save it as UTF-8" if self._is_utf16 else ""
        return f"no device location was recognised in the log{cause}"

    def end_report(self) -> list[Lookup]:
        """End the sanitizer's current report, and return the answer for a frame that still waits for its holder.

        No holder came, so its offset is counted from the function that it names.
        """
        waiting, self._waiting, self._is_inside_chain = self._waiting, None, False
        if waiting is None:
            return []
        if not (direct := self._direct_lookup(waiting)) and not waiting.is_optional:
            self._unanswered[waiting] = None
        return self._report(direct)

    def result(self) -> tuple[Whereabouts, list[Lookup]]:
        """Return every distinct answer, and separately those that were not printed under a line of the log.

        A line without an offset counts only if no line has one, since a debugger's session goes on to ask for it.
        """
        answered, unanswered = list(self._reported.values()), list(self._unanswered)
        if not answered:
            answered = list(filter(None, self._named_only.values()))
        if not answered:
            unanswered += (location for location in self._named_only if not location.is_optional)
        queries = {location.text: location.query for location in unanswered}
        missing = [self.index.why_not_found(text, query) for text, query in queries.items()]
        if self._parse.bare_addresses and not answered:
            missing.append(Lookup("PC", (), EXIT_UNDECIDED, reason=_BARE_ADDRESS))
        return Whereabouts((*answered, *missing), troubles=tuple(self.index.troubles)), missing

    @cached_property
    def index(self) -> FunctionIndex:
        """The index of functions. It is built on first use, so that copying the log starts at once."""
        return self._open_index()

    def _describe(self, location: LogLocation) -> list[Lookup]:
        """Return the answer for a function that is named without an offset, the first time that the log names it."""
        if location in self._named_only:
            return []
        lookup = self._direct_lookup(location)
        functions = {(place.image, place.function) for place in (lookup.places if lookup else ())}
        self._named_only[location] = None if functions <= self._described else lookup
        self._described |= functions
        return list(filter(None, [self._named_only[location]]))

    def _resolve(self, location: LogLocation) -> Lookup | None:
        """Return the answer to print for this location, or None if it is unknown, deferred or already printed."""
        direct = self._direct_lookup(location)
        if location.kind is LogLineKind.SINGLE:
            if not direct and not location.is_optional:
                self._unanswered[location] = None
            return direct
        if direct and self._waiting and (paired := self._paired(self._waiting, location)):
            self._waiting = None
            return paired
        if direct and self._counts_from_itself(direct, location):
            was_inside, self._is_inside_chain = self._is_inside_chain, False
            return None if was_inside else direct
        if self._waiting or self._is_inside_chain:
            return None
        if inlined := self._as_inlined(location):
            self._is_inside_chain = True
        else:
            self._waiting = location
        return inlined

    def _look_up_directly(self, location: LogLocation) -> Lookup | None:
        """Return the answer that results from counting the offset from the function that the log names."""
        lookup = self.index.look_up(location.text, location.query)
        return lookup and _with_note(_narrowed_by_log(lookup, location), location.note)

    def _counts_from_itself(self, lookup: Lookup, location: LogLocation) -> bool:
        """Return whether the offset really counts from the function that the log names.

        A device function can have code of its own and be inlined elsewhere too. A kernel is never inlined.
        """
        return any(
            self.index.is_kernel(place.function) or not location.source or _agrees(place, location)
            for place in lookup.places
        )

    def _paired(self, inner: LogLocation, holder: LogLocation) -> Lookup | None:
        """Return the answer for the inner frame's offset in the holder, if the code there is the inner function's."""
        assert isinstance(inner.query, OffsetQuery) and isinstance(holder.query, OffsetQuery)
        lookup = self._direct_lookup(inner._replace(query=holder.query._replace(offset=inner.query.offset)))
        wanted = name_pattern(inner.query.name, in_full=True)
        places = [
            place
            for place in (lookup.places if lookup else ())
            if wanted.pick(frame.function for frame in place.frames) or _agrees(place, inner)
        ]
        return _with_places(lookup, places) if lookup and places else None

    def _look_up_as_inlined(self, location: LogLocation) -> Lookup | None:
        """Return the answer for an inlined function, if exactly one holder has it at that offset."""
        assert isinstance(location.query, OffsetQuery)
        lookup = self.index.look_up_inlined(location.text, location.query)
        places = [p for p in (lookup.places if lookup else ()) if not location.source or _agrees(p, location)]
        is_sure = len({place.function for place in places}) == 1
        return _with_places(lookup, places) if lookup and is_sure else None

    def _report(self, lookup: Lookup | None) -> list[Lookup]:
        """Record the answer as printed, and return it in a list that is empty for None."""
        if lookup is None:
            return []
        self._reported.setdefault(lookup if self._keeps_answers else lookup.exit_status, lookup)
        return [lookup]


def _narrowed_by_log(lookup: Lookup, location: LogLocation) -> Lookup:
    """Keep the places that agree with the line or address in the log, which tells targets and copies apart.

    If none agrees, all are kept, and those with a different line get a note.
    """
    fitting = [
        place
        for place in lookup.places
        if _agrees(place, location) or (location.address is not None and place.address == location.address)
    ]
    return _with_places(lookup, fitting or list(_with_mismatch_note(lookup.places, location)))


def _with_note(lookup: Lookup, note: str) -> Lookup:
    places = (place._replace(notes=(*place.notes, note)) for place in lookup.places)
    return lookup._replace(places=tuple(places)) if note else lookup


def _with_mismatch_note(places: tuple[Place, ...], location: LogLocation) -> Iterator[Place]:
    for place in places:
        differs = location.source and place.frames and place.frames[0].line
        yield place._replace(notes=(*place.notes, _OTHER_LINE)) if differs else place


def _agrees(place: Place, location: LogLocation) -> bool:
    """Return whether a frame of the place has the file name and line that the log gives."""
    if location.source is None:
        return False
    file, line = location.source
    return any(frame.line == line and base_name(frame.file or "") == base_name(file) for frame in place.frames)


def _with_places(lookup: Lookup, places: list[Place]) -> Lookup:
    return lookup._replace(places=tuple(places), exit_status=status_of(places))
