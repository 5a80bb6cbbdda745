"""Keeps an image's details as bytes until they are asked for. As objects, those of 88,000 kernels take 30 MB more."""

import pickle
from collections.abc import Iterator, Mapping
from functools import lru_cache

from ..model.image_details import FunctionDetail


class PackedDetails(Mapping[str, FunctionDetail]):
    """A mapping from function names to their details, which are stored pickled."""

    def __init__(self, details: Mapping[str, FunctionDetail]) -> None:
        self._places = {name: place for place, name in enumerate(details)}  # The groups share these strings.
        self._packed = pickle.dumps(list(details.values()))

    def __getitem__(self, name: str) -> FunctionDetail:
        return _unpacked(self._packed)[self._places[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


@lru_cache(maxsize=1)  # Images are looked at one after the other.
def _unpacked(packed: bytes) -> list[FunctionDetail]:
    return list(pickle.loads(packed))
