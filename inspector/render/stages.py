"""Renders the result of `compare --stages` and of `compare A B C` as text, Markdown and JSON."""

from collections.abc import Iterator
from itertools import islice

from ..commands.compare.stages import Stage, StageChange, StageComparison
from ..model.unmatched import notices
from ..symbols.names import demangled
from ..wording import counted, listed
from . import markdown
from .json_report import document
from .text import WIDTH, RenderOptions, clipped, clipped_path, columns, printable, wrapped

_HEADERS = ["Step", "Tool", "Level", "File"]
_MOST_NAMES, _MOST_MOVES, _MOST_ROWS = 5, 10, 120
_LONGEST_IN_MARKDOWN = 200


def as_json(result: StageComparison, options: RenderOptions) -> str:
    """Return the result as a JSON document, which always lists every pipeline."""
    pipelines = [{"arch": arch, "stages": [stage._asdict() for stage in stages]} for arch, stages in result.pipelines]
    body = {
        "exit_status": result.exit_status,
        "summary": summary(result),
        "fail_on": result.fail_on,
        "followed": result.followed,
        "pipelines": pipelines,
        "fell": [move._asdict() for move in result.fell],
        "rose": [move._asdict() for move in result.rose],
        "shortfalls": [shortfall._asdict() for shortfall in result.shortfalls],
        "troubles": result.troubles,
        "unmatched_filters": result.unmatched_filters.as_filters,
    }
    return document(body, sum(len(pipeline.stages) for pipeline in result.pipelines))


def as_text(result: StageComparison, options: RenderOptions) -> str:
    """Return a table of stages for each target, then the changes with their causes, and the summary last."""
    blocks = []
    by_target, left_out = _shown(result, options)
    for arch, pipelines in by_target.items():
        blocks.append([options.paint(printable(arch or "any target"), "strong"), *_table(pipelines, options)])
    for kind, title, details in _remarks(result, options):
        lines = wrapped(title, f"{kind}: ")
        lines[0] = options.paint(kind, kind) + lines[0].removeprefix(kind)
        for label, texts in details.items():
            for index, text in enumerate(texts):
                text = text if label != "in" or options.functions else clipped(printable(text), WIDTH - 8)
                lines += wrapped(text, " " * 8 if index else f"  {label + ':':6}", " " * 8)
        blocks.append(lines)
    blocks += [wrapped(note) for note in (left_out, *notices(result.unmatched_filters)) if note]
    blocks.append(
        [options.paint(line, "fell" if result.fell else "strong") for line in wrapped(summary(result), rest="")]
    )
    return "\n\n".join(map("\n".join, blocks)) + "\n"


def as_markdown(result: StageComparison, options: RenderOptions) -> str:
    """Return the result as Markdown: the summary, the changes with their causes, and then the tables."""
    blocks = [f"**{_prose(summary(result))}**"]
    for kind, title, details in _remarks(result, options):
        items = (
            f"- {label.capitalize()}: {', '.join(map(_code if label == 'in' else _prose, texts))}"
            for label, texts in details.items()
        )
        blocks += [f"**{kind}**: {_prose(title)}", "\n".join(items)]
    by_target, left_out = _shown(result, options)
    for arch, pipelines in by_target.items():
        stages = [stage for pipeline in pipelines for stage in pipeline]
        rows = [[stage.step, stage.tool or "-", _level(stage), _code(stage.path)] for stage in stages]
        blocks += [f"### {_code(arch) if arch else 'Any target'}", markdown.pipe_table(rows, _HEADERS)]
    return "\n\n".join(filter(None, [*blocks, left_out, *map(_code, notices(result.unmatched_filters))])) + "\n"


def summary(result: StageComparison) -> str:
    """Return the sentences that say what fell, and at which step it first did."""
    unread = " Some input could not be read." if result.troubles else ""
    unread += " The level of some images is unknown." if result.has_gap else ""
    if not result.followed:
        return "No kernel is in two of the files, so there is nothing to compare." + unread
    if not result.fell:
        rose = f" {_what(result.rose).capitalize()} rose." if result.rose and "rose" in result.fail_on else ""
        short = " The front end gave less than was asked." if result.shortfalls else ""
        return f"No level fell from one file to the next.{rose}{short}{unread}"
    firsts = {move.arch: move for move in reversed(result.fell)}.values()
    places = listed(_place(move) for move in firsts)
    return f"{_what(result.fell).capitalize()} fell, first at {places}.{unread}"


def _shown(result: StageComparison, options: RenderOptions) -> tuple[dict[str | None, list[list[Stage]]], str]:
    """Return the pipelines to list by target, and a line that counts the rest. Those with a fall have priority."""
    kept, rows = set(), 0
    for pipeline in sorted(result.pipelines, key=lambda pipeline: not any(stage.fell for stage in pipeline.stages)):
        if options.functions or rows < _MOST_ROWS:
            kept.add(id(pipeline))
            rows += len(pipeline.stages)
    by_target: dict[str | None, list[list[Stage]]] = {}
    for pipeline in result.pipelines:
        if id(pipeline) in kept:
            by_target.setdefault(pipeline.arch, []).append(pipeline.stages)
    rest = len(result.pipelines) - len(kept)
    return by_target, f"Not listed: {counted(rest, 'more pipeline')}; see --functions" if rest else ""


def _table(pipelines: list[list[Stage]], options: RenderOptions) -> Iterator[str]:
    """Yield the lines of one target's table, with an empty line between its pipelines."""
    stages = [stage for pipeline in pipelines for stage in pipeline]
    rows = [[stage.step, stage.tool or "-", _level(stage)] for stage in stages]
    room = WIDTH - sum(max(len(row[column]) for row in (*rows, _HEADERS)) + 2 for column in range(3))
    for row, stage in zip(rows, stages, strict=True):
        row[2] = options.paint(row[2], "fell" if stage.fell else row[2])
        row.append(clipped_path(printable(stage.path), max(room, 20)))
    lines = iter(columns(rows, _HEADERS))
    yield options.paint(next(lines), "strong")
    for index, pipeline in enumerate(pipelines):
        yield from [""] if index else []
        yield from islice(lines, len(pipeline))


def _level(stage: Stage) -> str:
    levels = stage.levels
    text = ", ".join(f"{count:,} {level}" for level, count in levels.items()) if len(levels) > 1 else "".join(levels)
    return f"{text} (fell)" if stage.fell else text


def _remarks(result: StageComparison, options: RenderOptions) -> Iterator[tuple[str, str, dict[str, list[str]]]]:
    """Yield the kind, title and labelled details of each remark. Targets with the same change share one."""
    most = None if options.functions else _MOST_MOVES
    alike: dict[object, list[StageChange]] = {}
    for move in (*result.fell, *(result.rose if "rose" in result.fail_on else ())):
        alike.setdefault((move.step, move.tool, move.old, move.new, move.cause, move.fix), []).append(move)
    for moves in list(alike.values())[:most]:
        first = moves[0]
        targets = listed(move.arch or "any target" for move in moves)
        names = list(dict.fromkeys(name for move in moves for name in (*move.kernels, *move.device_functions)))
        shown = [demangled(name) for name in (names if options.functions else names[:_MOST_NAMES])]
        shown += [f"and {len(names) - len(shown):,} more"] if len(names) > len(shown) else []
        yield (
            "fell" if first.new < first.old else "rose",
            f"{_what(moves)} went from {first.old} to {first.new} at {_place(first)}, for {targets}",
            {"from": [first.before], "to": [first.after], "in": shown, "why": [first.cause], "fix": [first.fix]},
        )
    shortfalls = {(shortfall.cause, shortfall.fix): shortfall for shortfall in reversed(result.shortfalls)}
    for _, path, seen, cause, fix in list(shortfalls.values())[:most]:
        yield "note", f"{path} already has less than was asked", {"seen": [seen], "why": [cause], "fix": [fix]}


def _what(moves: list[StageChange]) -> str:
    """Return the number of functions that changed, as in "2 kernels and 1 device function"."""
    kernels = {name for move in moves for name in move.kernels}
    functions = {name for move in moves for name in move.device_functions}
    nouns = {"kernel": kernels, "device function": functions}
    return listed(counted(len(names), noun) for noun, names in nouns.items() if names)


def _place(move: StageChange) -> str:
    return f"the {move.step} step ({move.tool})" if move.tool else f"the {move.step} step"


def _code(text: str) -> str:
    return markdown.code(clipped(text, _LONGEST_IN_MARKDOWN))


def _prose(text: str) -> str:
    return markdown.prose(clipped(text, 2 * _LONGEST_IN_MARKDOWN))
