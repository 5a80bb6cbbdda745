"""Resolves links among the members of a package as they would resolve once it is unpacked."""

from typing import Generic, TypeVar

from .payload import from_root

_MOST_LINKS = 40  # Linux has the same limit.

Content = TypeVar("Content")


class MemberTree(Generic[Content]):
    """The files and links of a package, by their paths from its root."""

    def __init__(self) -> None:
        self.files: dict[str, Content] = {}  # The key is the path from the root.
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
