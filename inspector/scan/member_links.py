"""Finds the other names that links give the members of an archive. A policy can treat each name differently."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice

from ...parsers.errors import Problem, ProblemKind
from ...parsers.read import PayloadContents, error_record
from ...parsers.unpack.payload import Payload, from_root

MOST_NAMES = 100_000  # A dozen folders that link to each other give a billion names.
_TOO_MANY = Problem(
    ProblemKind.OPAQUE, f"its links give more than {MOST_NAMES:,} names", "unpack it, and audit the folder"
)

Members = tuple[str, ...]


class LinkedNames:
    """The names that links give the members of one input. `pairs` holds each as (real name, name through links)."""

    def __init__(self, contents: PayloadContents) -> None:
        self._contents = contents
        self._links: dict[Members, list[str]] = defaultdict(list)  # The key is the target of the links.
        for link in contents.links:
            if link.label:  # Inside a device container, members have no names of their own.
                continue
            name, target = from_root(link.members[-1]), link.leads_to or ""
            if not name.startswith(target + "/"):  # As on disk, a link to an ancestor is not followed.
                self._links[(*link.members[:-1], target)].append(name)
        payloads = (*(found.payload for found in contents.images), *(payload for payload, _ in contents.hosts))
        real = dict.fromkeys(payload.members for payload in payloads) if self._links else ()
        self.pairs = list(islice(((old, new) for old in real for new in self._further(old)), MOST_NAMES + 1))

    def contents(self, policy_key: Callable[[Members], Hashable]) -> PayloadContents:
        """Return the contents, with a member repeated under each linked name that has a new `policy_key`."""
        names: dict[Members, dict[Hashable, Members]] = {}
        for old, new in self.pairs:
            names.setdefault(old, {policy_key(old): old}).setdefault(policy_key(new), new)

        def renamed(payload: Payload) -> Iterable[Payload]:
            further = list(names.get(payload.members, {}).values())[1:]
            return (payload._replace(members=members) for members in further)

        images, hosts = self._contents.images, self._contents.hosts
        more = [found._replace(payload=payload) for found in images for payload in renamed(found.payload)]
        more.sort(key=lambda found: found.payload.members)
        if len(self.pairs) > MOST_NAMES:
            more.append(error_record(_TOO_MANY))
        more_hosts = [(payload, host) for original, host in hosts for payload in renamed(original)]
        return self._contents._replace(images=images + more, hosts=hosts + more_hosts)

    def _further(self, members: Members) -> Iterator[Members]:
        """Yield the other names of a member, breadth first. No name uses the same link twice."""
        pending = deque([(members, frozenset[Members]())])
        while pending:
            known, used = pending.popleft()
            for link, new in self._through_one_link(known):
                if link not in used:
                    yield new
                    pending.append((new, used | {link}))

    def _through_one_link(self, members: Members) -> Iterator[tuple[Members, Members]]:
        for depth, name in enumerate(members):
            outer, parts = members[:depth], from_root(name).split("/")
            for count in range(1, len(parts) + 1):
                for link in self._links.get((*outer, "/".join(parts[:count])), ()):
                    yield (*outer, link), (*outer, "/".join((link, *parts[count:])), *members[depth + 1 :])
