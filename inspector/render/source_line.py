"""Renders the answer to `where FILE:LINE` as text."""

from collections.abc import Iterator

from ...parsers.paths import base_name
from ..commands.where.results import Landing, LineLookup, Place
from ..symbols.matching import readable
from ..wording import counted, listed
from .text import RenderOptions, clipped, clipped_path, columns, printable, wrapped

_MOST_ROWS = 40


def as_lines(answer: LineLookup, troubles: int, options: RenderOptions) -> list[str]:
    """Return the summary and a table of the places. `troubles` is the number of read errors."""
    lines = [options.paint(line, "strong") for line in wrapped(summary(answer, troubles), rest="")]
    shown = answer.places if options.functions else answer.places[:_MOST_ROWS]
    varying = [name for name in ("Input", "Source") if len({_cells(place)[name] for place in answer.places}) > 1]
    headers = [*varying, "Id", "Arch", "Image"]
    if any(place.breakpoint and place.breakpoint.landing is not Landing.STAYS for place in answer.places):
        headers.append("Breakpoint")
    rows = []
    for place in shown:
        cells = [clipped_path(printable(_cells(place)[header]), 20) for header in headers]
        function = printable(readable(place.function))
        rows.append([*cells, function if options.functions else clipped(function, max(20, 124 - 20 * len(headers)))])
    if rows:
        header, *table = columns(rows, [*headers, "Function"])
        lines += ["", options.paint(header, "strong"), *table]
    if rest := len(answer.places) - len(shown):
        lines.append(f"and {rest:,} more; --functions lists them all")
    return lines


def summary(answer: LineLookup, troubles: int) -> str:
    """Return the sentences that say whether the line has code, and what a breakpoint on it does."""
    position = f"{answer.file}:{answer.line}"
    if answer.places:
        images = len({place.image for place in answer.places})
        has_code = f"{position} has code in {images:,} of {counted(answer.images, 'image')}."
        return " ".join([has_code, *_on_breakpoints(answer)])
    if answer.recorded_paths:
        name = base_name(answer.file)
        return (
            f"No recorded path ends in {answer.file}, but there are lines for {listed(answer.recorded_paths)}. "
            f"If that is the same file, ask for {name}:{answer.line}."
        )
    if answer.nearest:
        lines = "line with code is" if len(answer.nearest) == 1 else "lines with code are"
        why = f"The nearest {lines} {listed(map(str, answer.nearest))}."
        if answer.moves_to:
            why += f" A breakpoint on line {answer.line} moves to line {answer.moves_to}."
    elif answer.covered_files:
        why = f"The file is not covered; there are lines for {listed(map(base_name, answer.covered_files), most=6)}."
    elif answer.images > answer.unknown_images:
        why = "The file is not covered: no image has any source line. An audit of the same path says why."
    else:
        why = "" if answer.images or troubles else "The file is not covered: no device code was found."
    if answer.has_stale_lines:
        why += " Stale lines, of a copy that the device link discarded, do not count."
    if answer.unknown_images or troubles:
        unread = counted(answer.unknown_images or troubles, "image" if answer.unknown_images else "input")
        return f"{position} has no device code that can be seen, but {unread} could not be read. {why}".strip()
    if unlined := answer.functions_without_lines:
        doubt = f"but may have some in {counted(unlined, 'function')} without line info"
        return f"{position} has no code on record, {doubt}. {why}"
    return f"{position} has no device code. {why}"


def _on_breakpoints(answer: LineLookup) -> Iterator[str]:
    """Yield a sentence for each way in which a breakpoint fails to stop on the line."""
    stops = [(place, place.breakpoint.landing) for place in answer.places if place.breakpoint]

    def those(landing: Landing) -> tuple[list[Place], str]:
        places = [place for place, other in stops if other is landing]
        return places, "" if len(places) == len(stops) else f" in {len(places):,} of {len(stops):,} places"

    moved, share = those(Landing.MOVES)
    if moved:
        yield f"A breakpoint there moves to {listed(map(_destination, moved), joint='or')}{share}."
    missed, share = those(Landing.MISSED)
    if missed:
        yield f"A breakpoint there misses the code{share}, as no statement starts in it."
    unreachable, share = those(Landing.UNREACHABLE)
    if unreachable:
        yield f"The lines are unreachable{share}: a debugger does not find them. An audit of the same path says why."


def _destination(place: Place) -> str:
    assert place.breakpoint
    _, file, line = place.breakpoint
    return f"line {line}" if file == place.frames[0].file else f"{base_name(file or '')}:{line}"


def _cells(place: Place) -> dict[str, str]:
    landing = place.breakpoint.landing if place.breakpoint else "-"
    return {
        "Input": place.path,
        "Source": place.frames[0].file or "",
        "Id": place.image,
        "Arch": place.arch or "-",
        "Image": place.format,
        "Breakpoint": f"to {_destination(place)}" if landing is Landing.MOVES else landing,
    }
