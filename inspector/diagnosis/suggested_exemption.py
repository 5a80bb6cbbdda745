"""Works out the exemption that would cover a finding, and as little else as it can."""

import glob
from collections.abc import Iterable, Sequence

from ...parsers.model import Format
from ...parsers.paths import base_name
from ...parsers.sentences import SectionName, sentence
from ..model.selection import Selector, plain_name
from ..rules.rule import Hit
from ..toolchains.advice import Exempt

_MOST_PATHS = 8  # beyond that, as in a cache, the files' names are no help


def way_out(hits: Sequence[tuple[str, Hit]]) -> Selector:
    """The hits share their advice. Each comes with the path of its file."""
    given = hits[0][1].advice
    images = [hit.image for _, hit in hits if hit.image]
    formats = sorted({image.format for image in images})
    selector = Selector(format=() if Format.UNKNOWN in formats else tuple(formats))
    if given.exempt is Exempt.SECTION:
        sections = _literal(image.location_in_member.partition("+")[0] for image in images)
        selector = Selector(location=tuple(sentence("{}+*", SectionName(section)) for section in sections))
    elif given.exempt is Exempt.KERNELS and all(hit.groups for _, hit in hits):
        names = (name for _, hit in hits for group in hit.groups for name in group.names)
        selector = Selector(kernel=_literal(map(plain_name, names)))
    paths = _literal(
        hit.image.members[-1] if hit.image and hit.image.members else base_name(path) for path, hit in hits
    )
    is_narrow = any(selector) and (len(paths) > _MOST_PATHS or "-" in paths)
    return selector if is_narrow else selector._replace(path=paths)


def _literal(texts: Iterable[str]) -> tuple[str, ...]:
    """Globs for just these texts. What cannot be typed into a file is left open."""
    escaped = map(glob.escape, sorted(set(texts)))
    return tuple("".join(character if character.isprintable() else "?" for character in text) for text in escaped)
