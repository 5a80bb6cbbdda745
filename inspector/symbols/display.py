"""Gives kernels the names under which a report shows them."""

import re
from collections import Counter
from collections.abc import Sequence

from .names import demangled
from .openmp import target_region

_CUT = "..."
# A token is a name with the scope operator or blank after it, or any other character.
_TOKEN = r"\w+(?:::| )?|, |."
_LONGEST_HEAD = 40


def display_name(symbol: str) -> str:
    """Return the demangled signature, or for an OpenMP kernel its function and line, as in `target region f:12`."""
    region = target_region(symbol)
    return f"target region {demangled(region.function)}:{region.line}" if region and region.line else demangled(symbol)


def listed_name(symbol: str) -> str:
    """Return the name to show in a list of an image's functions.

    ptxas names its copy of a callee inside a kernel `$kernel$function`, which is shown as `function in kernel`.
    """
    found = re.fullmatch(r"\$(?!__internal_)([^$]+)\$(.+)", symbol)
    return f"{demangled(found[2])} in {display_name(found[1])}" if found else display_name(symbol)


def distinct_names(symbols: Sequence[str], width: int) -> list[str]:
    """Return a name for each symbol, cut to about `width` characters where it does not differ from the others.

    Symbols that would still look alike, such as static kernels of two sources, are given as they are.
    """
    whole = [display_name(symbol) for symbol in symbols]
    in_order = sorted(set(whole))
    # In sorted order, the names that share the longest start with a name stand beside it.
    neighbours = {name: in_order[max(0, index - 1) : index + 2] for index, name in enumerate(in_order)}
    cut = [_cut(name, neighbours[name], width) for name in whole]
    uses, whole_uses = Counter(cut), Counter(whole)
    return [
        short if uses[short] == 1 else name if whole_uses[name] == 1 else symbol
        for symbol, name, short in zip(symbols, whole, cut, strict=True)
    ]


def _cut(name: str, neighbours: Sequence[str], width: int) -> str:
    """Return the function's own name and the part at which `name` departs from the most similar neighbour."""
    if len(name) <= width:
        return name
    name = name.removeprefix("void ")
    fork = max((_shared_start(name, other.removeprefix("void ")) for other in neighbours), default=0)
    head = re.split(r"[<(]", name.replace("(anonymous namespace)", "{anonymous}"), maxsplit=1)[0]
    if fork < width - _LONGEST_HEAD // 2:
        return _start_of(name, width)
    head = head if len(head) <= _LONGEST_HEAD else _CUT + head.rpartition("::")[2][-_LONGEST_HEAD:]
    start = f"{head}{'<' if '<' in name[:fork] else ''}{_CUT}"
    return start + _start_of(name[fork:], width - len(start))


def _shared_start(name: str, other: str) -> int:
    """Return the length of the whole tokens with which both names start, or 0 if the names are equal."""
    length = 0
    for token in re.finditer(_TOKEN, name if name != other else ""):
        if not other.startswith(token[0], length) or re.match(r"\w\w", other[token.end() - 1 : token.end() + 1]):
            break
        length = token.end()
    return length


def _start_of(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - len(_CUT)] + _CUT
