"""Finds the file that a member names, such as its .dwp, among the other members of its package."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from ..errors import ReadError
from ..paths import base_name
from .loader import Loader
from .payload import ByteSource, Payload

_MOST_CANDIDATES = 64


class SiblingMembers:
    """A finder of package members.

    It keeps the last listing and file, as every image of a library asks for the same.
    """

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._listed: ByteSource | None = None
        self._by_base_name: dict[str, list[tuple[str, ByteSource]]] = {}
        self._loaded: tuple[ByteSource, memoryview] | None = None

    def named(self, asker: Payload, path: str) -> Iterator[memoryview]:
        """Yield the members with the base name of `path`, starting with those in the folder of `asker`.

        A recorded folder is that of the build, so it is ignored. The caller picks the right file by its id.
        """
        if asker.package is None:
            return
        if asker.package.source != self._listed:
            self._list(asker.package)
        folder = posixpath.dirname(asker.members[asker.packaged - 1])
        candidates = self._by_base_name.get(base_name(path), [])
        for _, source in sorted(candidates, key=lambda found: found[0] != folder)[:_MOST_CANDIDATES]:
            with suppress(ReadError):
                if self._loaded is None or self._loaded[0] != source:
                    self._loaded = source, self._loader.load_aside(source)
                yield self._loaded[1]

    def _list(self, package: Payload) -> None:
        assert package.kind
        self._listed, self._by_base_name = package.source, {}
        with suppress(ReadError):  # The walk through the package reports its damage.
            for member in package.kind.module.unpack(self._loader.load_aside(package.source), package):
                if member.members != package.members and not member.problem and member.leads_to is None:
                    name = member.members[-1]
                    self._by_base_name.setdefault(base_name(name), []).append((posixpath.dirname(name), member.source))
