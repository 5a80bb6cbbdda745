"""Decides which files of a folder and which members of a package `--exclude` and the `exclude` key leave unread."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ...parsers.unpack.payload import Payload
from ..errors import UsageError
from ..model.globs import FileNames, Globs, matches_file, names_of

EXCLUDED = "excluded file"  # Such files are counted under this name among the skipped ones.


class Exclusion(NamedTuple):
    """Globs for what is not to be read, each with the folder from which it starts."""

    globs: tuple[tuple[str, str], ...] = ()
    from_flags: Globs = ()
    """Those of the globs that the command line gave."""

    def excludes_member(self, member: Payload) -> bool:
        """Return whether a member of a package is left out."""
        return bool(self.matching(member.source.path, member.members))

    def matching(self, path: str, members: Sequence[str] = ()) -> set[str]:
        """Return the globs that leave out the file at `path`, or its member with these names.

        A package that a glob matches is read only because it was named. That glob must match a member's own name.
        """
        globs = self._matching(path, members)
        if not (globs and members):
            return globs
        own_names = FileNames(tuple(members))
        return globs - {glob for glob in self._matching(path, ()) if not matches_file(own_names, (glob,))}

    def _matching(self, path: str, members: Sequence[str]) -> set[str]:
        return {
            glob
            for folder, glob in self.globs
            if matches_file(names_of(path, tuple(members), folder, os.getcwd()), (glob,))
        }


NO_EXCLUSION = Exclusion()


def exclusion_from(flags: Sequence[str], configured: Globs, config: str | None) -> Exclusion:
    """Return the globs of the command line together with those that the file `config` has."""
    if not all(map(str.strip, flags)):
        raise UsageError("--exclude needs a glob, and was given an empty one")
    project = os.path.dirname(config or "")
    return Exclusion((*(("", glob) for glob in flags), *((project, glob) for glob in configured)), tuple(flags))
