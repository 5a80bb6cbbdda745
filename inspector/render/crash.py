"""Renders what a core dump says, its crash or its groups of threads, as text, Markdown and JSON."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..commands.where.results import StackCall, ThreadStack, Triple, Whereabouts
from ..version import VERSION
from ..wording import counted, shortened
from .frames import function_name, labelled, source_of
from .json_report import Json, document
from .text import RenderOptions, printable
from .where import frame_json, place_json

_MOST_STACKS, _MOST_OTHER_FAULTS, _MOST_CALLS, _MOST_TROUBLES = 12, 3, 40, 10
_WIDEST_ALIGNED = 64


def summary(found: Whereabouts) -> str:
    """Return one sentence that says what kind of dump this is. It has no name or path in it."""
    if found.crash:
        return f"{_exception(found.crash)}."
    if not found.stacks:
        return "No thread could be read from the dump."
    threads = counted(sum(stack.threads for stack in found.stacks), "thread")
    start = "No fault in the part that could be read" if found.troubles else "No thread faulted"
    return f"{start}: {threads} with {counted(len(found.stacks), 'distinct stack')}."


def as_text(found: Whereabouts, options: RenderOptions) -> str:
    """Return the fault and any other faults, or else the largest groups of threads."""
    if not found.stacks:
        return ""
    most = 1 + _MOST_OTHER_FAULTS if found.crash else _MOST_STACKS
    shown = found.stacks if options.functions else found.stacks[:most]
    blocks = [] if found.crash else [[options.paint(summary(found), "strong")]]
    blocks += [list(_stack(stack, stack is shown[0], options)) for stack in shown]
    if rest := found.stacks[len(shown) :]:
        threads = counted(sum(stack.threads for stack in rest), "thread")
        blocks.append([f"and {counted(len(rest), 'more stack')} with {threads}; --functions lists them all"])
    blocks.append(_remarks(shown))
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def as_markdown(found: Whereabouts, options: RenderOptions) -> str:
    """Return a block to paste into a bug report. It includes the problems, as standard error is seldom pasted."""
    from .markdown import prose

    text = as_text(found, options._replace(colour=False))
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    troubles = "\n".join(f"- {prose(trouble)}" for trouble in shortened(found.troubles, _MOST_TROUBLES))
    parts = [f"**CUDA core dump: {summary(found)}**", f"{fence}text\n{text}{fence}" if found.stacks else "", troubles]
    return "\n\n".join(filter(None, [*parts, f"<sub>debugaudit {VERSION}</sub>"])) + "\n"


def as_json(found: Whereabouts) -> str:
    """Return the JSON document, which has the keys of any other `where` too."""
    body: Json = {
        "exit_status": found.exit_status,
        "summary": summary(found),
        "crash": found.crash and _stack_json(found.crash),
        "stacks": list(map(_stack_json, found.stacks)),
        "queries": [],
        "places": list(map(place_json, found.places)),
        "troubles": found.troubles,
        "unmatched_filters": [],
    }
    return document(body, sum(len(stack.frames) for stack in found.stacks))


def _stack_json(stack: ThreadStack) -> Json:
    return stack._asdict() | {
        "exception": stack.exception and stack.exception._asdict(),
        "device": stack.device._asdict(),
        "calls": [{"address": call.address, "place": call.place and place_json(call.place)} for call in stack.calls],
        "frames": list(map(frame_json, stack.frames)),
    }


def _exception(stack: ThreadStack) -> str:
    assert stack.exception is not None
    return stack.exception.name + ("" if stack.exception.code is None else f" (exception {stack.exception.code})")


def _stack(stack: ThreadStack, is_first: bool, options: RenderOptions) -> Iterator[str]:
    threads = counted(stack.threads, "thread")
    if stack.exception is None:
        yield options.paint(threads, "strong")
    elif is_first:
        yield options.paint(_exception(stack), "error")
    else:
        yield options.paint(f"Also: {_exception(stack)}", "strong") + (f", in {threads}" if stack.threads else "")
    kernel = function_name(stack.kernel, options.functions) if stack.kernel else "unknown"
    if stack.grid_size and stack.block_size:
        kernel += f", grid {_xyz(stack.grid_size)}, block size {_xyz(stack.block_size)}"
    yield f"  kernel  {kernel}"
    if stack.thread and stack.block:
        thread = f"{_xyz(stack.thread)} of block {_xyz(stack.block)}"
        yield f"  thread  {thread}{_others(stack, is_first)}"
    yield f"  device  {_device(stack)}"
    yield from _calls(stack.calls, options.functions)
    for note in stack.notes:
        yield from labelled("note", note)


def _others(stack: ThreadStack, is_first: bool) -> str:
    if not (stack.exception and is_first):
        return ", the first of them" if stack.threads > 1 else ""
    if not stack.same_fault:
        return "; no other thread has the same fault" if stack.exception.code else ""
    others = f"{counted(stack.same_fault, 'other thread')} {'has' if stack.same_fault == 1 else 'have'}"
    return f"; {others} {'the same fault' if stack.exception.code else 'stopped at the same place'}"


def _xyz(triple: Triple) -> str:
    return f"({','.join(map(str, triple))})"


def _device(stack: ThreadStack) -> str:
    model = printable(", ".join(filter(None, (stack.device.name, stack.device.arch))))
    lane = "" if stack.warp is None else f", warp {stack.warp}, lane {stack.lane}"
    return f"{stack.device.id}{f' ({model})' if model else ''}, SM {stack.sm}{lane}"


def _calls(calls: Sequence[StackCall], in_full: bool) -> list[str]:
    """Return a line for each frame. Recursion is folded, and the middle of a very deep stack is left out."""
    runs = [list(run) for _, run in groupby(enumerate(calls), key=lambda item: item[1])]
    cut = range(0) if in_full else range(_MOST_CALLS // 2, len(runs) - _MOST_CALLS // 2)
    rows: list[tuple[str, str, str]] = []
    for number, run in enumerate(runs):
        level, call = run[0]
        if number not in cut:
            rows += [("" if inner else f"#{level}", *cells) for inner, cells in enumerate(_frames(call, in_full))]
            rows += [("", f"(the same call {counted(len(run) - 1, 'more time')})", "")] if len(run) > 1 else []
        elif number == cut.start:
            rows.append(("", f"({counted(runs[cut.stop][0][0] - level, 'call')} left out; --functions lists them)", ""))
    margin = max((len(level) for level, _, _ in rows), default=0)
    width = max((len(name) for _, name, source in rows if source and len(name) <= _WIDEST_ALIGNED), default=0)
    return [f"  {level:{margin}}  {name:{width}}  {source}".rstrip() for level, name, source in rows]


def _frames(call: StackCall, in_full: bool) -> Iterator[tuple[str, str]]:
    """Yield the name and the source position of each frame. The last is the function that has the code."""
    if call.place is None:
        yield f"{call.address:#x}, in no function that could be read", ""
        return
    *inlined, outermost = call.frames
    yield from ((f"{function_name(frame.function, in_full)} [inlined]", source_of(frame)) for frame in inlined)
    name = function_name(outermost.function or call.place.function, in_full)
    yield f"{name}+{call.place.offset:#x}", source_of(outermost)


def _remarks(stacks: Sequence[ThreadStack]) -> list[str]:
    """Return each distinct note and fix of the places once."""
    places = [place for stack in stacks for place in stack.places]
    remarks = [("note", note) for place in places for note in place.notes]
    remarks += [("fix", place.fix) for place in places if place.fix]
    return [line for label, text in dict.fromkeys(remarks) for line in labelled(label, text)]
