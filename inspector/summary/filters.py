"""Lists what a filter could have selected, when it selects nothing."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ...parsers.sentences import FilePath, SymbolName, sentence
from ..model.image import DeviceImage
from ..model.selection import Selector, plain_name
from ..model.source_names import short_names
from ..symbols.openmp import target_region
from ..wording import listed, natural_order

_MOST_NAMES = 8
_MOST_DEMANGLED = 1000


def what_is_there(fruitless: Selector, images: Sequence[DeviceImage]) -> Iterator[str]:
    """Yield a sentence for each kind of filter in `fruitless`, with the values that `images` offer for it."""
    if fruitless.arch and (targets := {image.arch for image in images if image.arch}):
        yield f"--arch can select {listed(sorted(targets, key=natural_order), most=2 * _MOST_NAMES, joint='or')}."
    if fruitless.kernel and (symbols := dict.fromkeys(name for image in images for name in image.kernels)):
        names = sorted({_as_a_filter(symbol) for symbol in islice(symbols, _MOST_DEMANGLED)})
        if len(names) > _MOST_NAMES or len(symbols) > _MOST_DEMANGLED:
            examples = listed(map(SymbolName, names[:3]), joint="or")
            yield sentence("--kernel can select {}, for example; --functions lists all {:,}.", examples, len(symbols))
        else:
            yield sentence("--kernel can select {}.", listed(map(SymbolName, names), most=_MOST_NAMES, joint="or"))
    if fruitless.unit and (sources := sorted(set(short_names(images).values()))):
        yield sentence("--unit can select {}.", listed(map(FilePath, sources), most=_MOST_NAMES, joint="or"))


def _as_a_filter(symbol: str) -> str:
    """Return a short name that selects the kernel. An OpenMP kernel goes by its function and line."""
    if region := target_region(symbol):
        return plain_name(region.function) + (f":{region.line}" if region.line else "")
    return plain_name(symbol)
