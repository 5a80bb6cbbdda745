"""Renders the result of `where` as text and as JSON."""

from ..commands.where.results import Frame, LineLookup, Lookup, Place, Whereabouts
from ..errors import EXIT_OK
from ..symbols.matching import readable
from ..wording import counted
from . import frames, source_line
from .json_report import Json, document
from .text import RenderOptions

_LOG_MARGIN = "    >>> "


def as_text(found: Whereabouts, options: RenderOptions) -> str:
    """Return all answers as text, separated by empty lines."""
    blocks = (
        frames.as_lines(answer, options)
        if isinstance(answer, Lookup)
        else source_line.as_lines(answer, len(found.troubles), options)
        for answer in found.answers
    )
    return "\n\n".join(map("\n".join, blocks)) + "\n"


def under_log_line(lookup: Lookup, options: RenderOptions) -> list[str]:
    """Return the lines of an answer, marked so that they stand out from the log around them."""
    return [options.paint(_LOG_MARGIN, "faint") + line for line in frames.as_lines(lookup, options) if line]


class RepeatedRemarks:
    """A filter for the answers to a log. It shortens notes and a fix that the answer before had too."""

    def __init__(self) -> None:
        self._previous: set[tuple[tuple[str, ...], str | None]] = set()

    def shortened(self, lookup: Lookup) -> Lookup:
        """Return the answer to print. A single note about the place itself is always kept."""
        remarks = {(place.notes, place.fix) for place in lookup.places}
        is_repeated, self._previous = len(remarks) == 1 and remarks == self._previous, remarks
        if not is_repeated or not any(place.fix or place.lines_from for place in lookup.places):
            return lookup
        return lookup._replace(places=tuple(place._replace(notes=("as above",), fix=None) for place in lookup.places))


def in_one_line(lookup: Lookup) -> str:
    """Return one line that says why a query has no frames."""
    why = [frames.why_not_found(lookup)] if lookup.reason else [note for place in lookup.places for note in place.notes]
    return f"{frames.heading(lookup.query)}: {'; '.join(dict.fromkeys(why))}"


def as_json(found: Whereabouts) -> str:
    """Return the JSON document. If the only query is FILE:LINE, its keys are at the top level."""
    answered = sum(answer.exit_status == EXIT_OK for answer in found.answers)
    summary = f"There is a line for {answered:,} of {counted(len(found.answers), 'location')}."
    body: Json = {"exit_status": found.exit_status, "summary": summary}
    if len(found.answers) == len(found.lines) == 1:
        body |= _line(found.lines[0], len(found.troubles))
    else:
        body["queries"] = [_query(answer, len(found.troubles)) for answer in found.answers]
    body |= {"places": list(map(place_json, found.places)), "troubles": found.troubles}
    body["unmatched_filters"] = found.unmatched_filters.as_filters
    return document(body, sum(len(place.frames) + 1 for place in found.places))


def _query(answer: Lookup | LineLookup, troubles: int) -> Json:
    item: Json = {"query": answer.query, "exit_status": answer.exit_status}
    if isinstance(answer, LineLookup):
        return item | _line(answer, troubles)
    return item | {"reason": answer.reason or None, "near": answer.near}


def _line(answer: LineLookup, troubles: int) -> Json:
    matches: dict[tuple[str, str | None], Json] = {}
    for place in answer.places:
        file = place.frames[0].file
        match = matches.setdefault((place.image, file), _image(place) | {"file": file, "functions": []})
        match["functions"].append(place.function)
    return {
        "summary": source_line.summary(answer, troubles),
        "file": answer.file,
        "line": answer.line,
        "covered": bool(answer.places or answer.nearest),
        "matches": list(matches.values()),
        "nearest_lines": answer.nearest,
        "moves_to": answer.moves_to,
        "recorded_paths": answer.recorded_paths,
        "unknown_images": answer.unknown_images,
    }


def _image(place: Place) -> Json:
    return {key: getattr(place, key) for key in ("path", "image", "location", "format", "arch")}


def place_json(place: Place) -> Json:
    """Return the JSON object of a place."""
    return place._asdict() | {
        "frames": list(map(frame_json, place.frames)),
        "breakpoint": place.breakpoint and place.breakpoint._asdict(),
    }


def frame_json(frame: Frame) -> Json:
    """Return the JSON object of a frame."""
    return frame._asdict() | {"signature": readable(frame.function)}
