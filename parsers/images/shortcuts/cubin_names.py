"""Tells from the first few percent of a compressed cubin that it lacks a function.

ptxas and nvlink put the section names and the symbol names first. For one lookup in libxgboost.so this takes 0.02 s,
where unpacking and outlining every cubin of the target takes 0.2 s.
"""

from collections.abc import Sequence

from ...binary.cursor import bytes_of
from ...errors import ReadError
from ...unpack.loader import Loader
from ...unpack.payload import Payload
from .cubin_head import ELF_HEADER_SIZE, NAME_TABLE, Head

_FIRST_SYMBOL = bytes(24)


def lacks(texts: Sequence[str], loader: Loader, payload: Payload) -> bool:
    """True only if no symbol's name has any of `texts` in it."""
    try:
        head = Head(loader, payload)
        end = head.find(_FIRST_SYMBOL, head.find(NAME_TABLE, ELF_HEADER_SIZE + 1))
    except ReadError:
        return False
    return all(head.data.find(bytes_of(text), 0, end) < 0 for text in texts)
