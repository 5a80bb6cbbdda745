"""The members of a package as a tree of files, in which links lead where they would once it is unpacked."""

from typing import Generic, TypeVar

from .payload import from_root

_MOST_LINKS = 40  # as in Linux

Content = TypeVar("Content")


class MemberTree(Generic[Content]):
    def __init__(self) -> None:
        self.files: dict[str, Content] = {}  # by the path from the root
        self.links: dict[str, str] = {}

    def resolve(self, path: str) -> str:
        """Return the path from the root that is left once every link in `path` has been followed."""
        path = from_root(path)
        for _ in range(_MOST_LINKS):
            parts = path.split("/")
            count = next((n for n in range(1, len(parts) + 1) if "/".join(parts[:n]) in self.links), None)
            if count is None or path in self.files:
                break
            path = from_root("/".join((self.links["/".join(parts[:count])], *parts[count:])))
        return path
