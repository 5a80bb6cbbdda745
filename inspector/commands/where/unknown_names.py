"""Explains why a name was not found, with similar names or a likely reason."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

from ....parsers.model import Level
from ...errors import EXIT_BROKEN, EXIT_UNDECIDED
from ...symbols.matching import name_pattern
from ...symbols.suggestions import NameSuggestions
from ...toolchains import toolchain_of
from ...wording import listed
from .answers import CandidateImage
from .results import Lookup


class UnknownNames:
    """What the searched images have to say about any name that none of their functions has."""

    def __init__(self, images: Sequence[CandidateImage], inlined: Iterable[str] = ()) -> None:
        self._images = images
        symbols = (name for candidate in images for group in candidate.image.content.groups for name in group.names)
        self._suggestions = NameSuggestions(chain(inlined, symbols))
        self._unread_formats = listed(candidate.image.format for candidate in images if candidate.image.content.problem)

    def answer(self, text: str, name: str) -> Lookup:
        """Return the answer to the query `text`, which asks for this name."""
        near = tuple(self._suggestions.near(name_pattern(name)))
        if self._unread_formats:
            reason = f"no function of this name is to be seen, but the {self._unread_formats} code could not be read"
            return Lookup(text, (), EXIT_UNDECIDED, reason=reason, near=near)
        if not self._images:
            return Lookup(text, (), EXIT_BROKEN, reason="no device code was found, or the filters select none")
        reason = "no function has this name" + ("" if near else self._doubt_about_inlining)
        return Lookup(text, (), EXIT_BROKEN, reason=reason, near=near)

    @cached_property
    def _doubt_about_inlining(self) -> str:
        """A clause that says why an inlined function may have left no name, or nothing if it would have left one."""
        groups = [(candidate.image, group.level) for candidate in self._images for group in candidate.image.user_groups]
        if any(level is Level.NONE for _, level in groups):
            return ", and one that was inlined leaves no name in code without line info"
        with_directives = (image for image, level in groups if level is Level.LINE_DIRECTIVES)
        if not all(toolchain_of(image).marks_inlining_in_lines() for image in with_directives):
            return ", and this compiler's line directives may not name one that was inlined; ask for its FILE:LINE"
        return ""
