"""The result of `where`, as text and as JSON."""

from ..commands.where.results import LineLookup, Lookup, Place, Whereabouts
from ..errors import EXIT_OK
from ..symbols.matching import readable
from ..wording import counted
from . import frames, source_line
from .json_report import Json, document
from .terminal import View

_LOG_MARGIN = "    >>> "


def as_text(found: Whereabouts, view: View) -> str:
    if found.line:
        return "\n".join(source_line.as_lines(found.line, len(found.troubles), view)) + "\n"
    return "\n\n".join("\n".join(frames.as_lines(lookup, view)) for lookup in found.lookups) + "\n"


def under_log_line(lookup: Lookup, view: View) -> list[str]:
    return [view.paint(_LOG_MARGIN, "faint") + line for line in frames.as_lines(lookup, view) if line]


def in_one_line(lookup: Lookup) -> str:
    """For an answer without frames."""
    why = [frames.why_not_found(lookup)] if lookup.reason else [note for place in lookup.places for note in place.notes]
    return f"{frames.heading(lookup.query)}: {'; '.join(dict.fromkeys(why))}"


def as_json(found: Whereabouts) -> str:
    body: Json = {"exit_status": found.exit_status}
    if found.line:
        body |= _line(found.line, len(found.troubles))
    else:
        answered = sum(query.exit_status == EXIT_OK for query in found.lookups)
        body["summary"] = f"There is a line for {answered:,} of {counted(len(found.lookups), 'location')}."
        body["queries"] = [
            {"query": query.query, "exit_status": query.exit_status, "reason": query.reason or None, "near": query.near}
            for query in found.lookups
        ]
    body |= {"places": list(map(_place, found.places)), "troubles": found.troubles}
    return document(body, sum(len(place.frames) + 1 for place in found.places))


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


def _place(place: Place) -> Json:
    return place._asdict() | {
        "frames": [frame._asdict() | {"signature": readable(frame.function)} for frame in place.frames],
        "breakpoint": place.breakpoint and place.breakpoint._asdict(),
    }
