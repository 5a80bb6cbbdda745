"""Lists the programs and libraries inside a package, so that `--follow-libs` can follow what they need."""

import os
from contextlib import suppress
from functools import cached_property

from ...parsers.errors import ReadError
from ...parsers.formats import elf
from ...parsers.host.dynamic import LinkedElf, read_linked
from ...parsers.limits import Limits
from ...parsers.unpack.kinds import Kind, identify
from ...parsers.unpack.loader import Loader
from ...parsers.unpack.member_tree import MemberTree
from ...parsers.unpack.payload import ByteSource, Payload, from_root
from ...parsers.unpack.walk import ContainerWalk

_PACKAGES = (
    Kind.TAR,
    Kind.DEB,
    Kind.AR,
    Kind.ZIP,
    Kind.PREFIXED_ZIP,
    Kind.RPM,
    Kind.CPIO,
    Kind.SCRIPT,
    Kind.COMPRESSED,
)


class PackageContents:
    """The linked ELF files inside one input.

    The archives in one file form one tree, as do the layers of a container image once they are unpacked. A member's
    path is written as if the file were a folder: `/dist/a.whl/pkg/ext.so`. No file on disk has such a path.
    """

    def __init__(self, path: str, size: int, limits: Limits) -> None:
        self.path, self._root = path, os.path.realpath(path)
        self.unread: dict[str, str] = {}  # This maps a member to the reason why its needs cannot be read.
        self._tree = MemberTree[list[LinkedElf]]()
        self._loader = Loader(limits)
        self._walk = ContainerWalk(self._loader, size, hold=lambda payload: True)
        self._add(Payload(ByteSource(path)))
        self._loader.close()

    def members(self) -> list[tuple[str, LinkedElf]]:
        """Return each program and library in the package, with its path."""
        return [
            (os.path.join(self._root, name), linked) for name, alike in self._tree.files.items() for linked in alike
        ]

    def holds(self, path: str) -> bool:
        """Return whether `path` lies inside the package."""
        return path.startswith(self._root + os.sep)

    def library_at(self, path: str, abi: object) -> tuple[str, LinkedElf] | None:
        """Return the member that `path` leads to, from another member or once the package is installed."""
        if not os.path.isabs(path := os.path.normpath(path)):
            return None
        name = from_root(path.removeprefix(self._root + os.sep).replace(os.sep, "/"))
        alike = self._tree.files.get(self._tree.resolve(name), [])
        return next(((os.path.join(self._root, name), linked) for linked in reversed(alike) if linked.abi == abi), None)

    @cached_property
    def provides(self) -> set[tuple[str | None, object]]:
        """Each file name and soname of a library, with the ABI of that library."""
        tree = self._tree
        return {
            (name, linked.abi)
            for path in (*tree.files, *tree.links)
            for linked in tree.files.get(tree.resolve(path), [])
            for name in (path.rpartition("/")[2], linked.dynamic.soname)
        }

    def _add(self, payload: Payload) -> None:
        name = from_root(payload.members[-1]) if payload.members else os.path.basename(self._root)
        if payload.leads_to is not None:
            self._tree.links[name] = payload.leads_to
        elif not (payload.problem or payload.label) and self._may_hold_members(payload, name):
            for inner in self._walk(payload):
                if inner.depth > payload.depth:  # The walk ends with the host itself.
                    self._add(inner)

    def _may_hold_members(self, payload: Payload, name: str) -> bool:
        """Note the payload if it is a linked file, and return whether further files can lie inside it."""
        with suppress(ReadError, MemoryError):  # The audit of the package reports what cannot be unpacked.
            data = self._loader.load(
                payload.source, self._walk.meter.count_unpacked if payload.source.is_stream else None
            )
            kind = payload.kind or identify(data)
            if kind is not Kind.HOST_ELF:
                return kind in _PACKAGES
            try:
                if payload.source.spans and (linked := read_linked(data)):
                    self._tree.files.setdefault(name, []).append(linked)
            except ReadError as error:
                self.unread[name] = error.message
            return elf.Elf(data).extent() < len(data)  # An installer has its archive after the ELF data.
        return False
