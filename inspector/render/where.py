"""The result of `where`, as text and as JSON."""

from ...parsers.paths import base_name
from ..commands.where import Answer
from ..symbols.names import demangled
from ..wording import counted, listed
from .json_report import document
from .terminal import View, clipped, clipped_path, columns, printable, wrapped

_MOST_ROWS = 40


def as_json(answer: Answer) -> str:
    matches = [
        {"path": path, "image": image.id, "location": image.location, "format": image.format, "arch": image.arch}
        | {"file": file, "functions": functions}
        for path, image, file, functions in answer.places
    ]
    body = {
        "exit_status": answer.exit_status,
        "summary": _summary(answer),
        "file": answer.file,
        "line": answer.line,
        "covered": bool(answer.places or answer.nearest),
        "matches": matches,
        "nearest_lines": answer.nearest,
        "unknown_images": answer.unknown_images,
        "troubles": answer.troubles,
    }
    return document(body, sum(len(place.functions) for place in answer.places))


def as_text(answer: Answer, view: View) -> str:
    lines = [view.paint(line, "strong") for line in wrapped(_summary(answer), rest="")]
    uses = [(place, name) for place in answer.places for name in place.functions]
    shown = uses if view.functions else uses[:_MOST_ROWS]
    varying = {"Input": {place.path for place in answer.places}, "Source": {place.file for place in answer.places}}
    extra = [name for name, values in varying.items() if len(values) > 1]
    rows = []
    for place, name in shown:
        origins = {"Input": place.path, "Source": place.file}
        cells = [clipped_path(printable(origins[column]), 20) for column in extra]
        cells += [place.image.id, clipped(printable(place.image.arch or "-"), 15), place.image.format]
        function = printable(demangled(name))
        rows.append([*cells, function if view.functions else clipped(function, 64 - 22 * len(extra))])
    if rows:
        header, *table = columns(rows, [*extra, "Id", "Target", "Image", "Function"])
        lines += ["", view.paint(header, "strong"), *table]
    if rest := len(uses) - len(shown):
        lines.append(f"and {rest:,} more; --functions lists them all")
    return "\n".join(lines) + "\n"


def _summary(answer: Answer) -> str:
    position = f"{answer.file}:{answer.line}"
    if answer.places:
        images = len({place.image.id for place in answer.places})
        return f"{position} has code in {images:,} of {counted(answer.images, 'image')}."
    if answer.nearest:
        lines = "line with code is" if len(answer.nearest) == 1 else "lines with code are"
        why = f"The nearest {lines} {listed(map(str, answer.nearest))}."
    elif answer.images_with_lines:
        why = f"The file is not covered; there are lines for {listed(map(base_name, answer.covered_files), most=6)}."
    elif answer.images > answer.unknown_images:
        why = "The file is not covered: no image has any source line. An audit of the same path says why."
    else:
        why = "" if answer.images or answer.troubles else "The file is not covered: no device code was found."
    if answer.unknown_images or answer.troubles:
        unread = counted(answer.unknown_images or len(answer.troubles), "image" if answer.unknown_images else "input")
        return f"{position} has no device code that can be seen, but {unread} could not be read. {why}".strip()
    return f"{position} has no device code. {why}"
