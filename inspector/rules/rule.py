"""What a rule is, what it is given, and what it reports."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, Flag, auto
from typing import Any, NamedTuple, TypeVar

from ...parsers.model import Host, Level
from ...parsers.sentences import FilePath, sentence
from ..model.image import DeviceImage, Groups, Role
from ..model.report import Severity
from ..model.selection import possible_sources
from ..model.source_names import ambiguous_base_names, short_names
from ..toolchains.advice import Advice
from ..wording import listed

NEEDS_DEEP = "it needs --deep"
_Fact = TypeVar("_Fact")


class Subject:
    """One program or library: a file, or a member of a zip or tar archive."""

    def __init__(
        self,
        images: Sequence[DeviceImage],
        hosts: Sequence[Host],
        deep: bool,
        members: tuple[str, ...] = (),
        floor: Level | None = None,
        ceiling: Level | None = None,
    ) -> None:
        self._floor, self._ceiling = floor or Level.NONE, ceiling or Level.FULL
        self.members = members
        self.images = images
        self.hosts = hosts
        self.deep = deep
        self.readable = [image for image in images if image.content.level is not Level.UNKNOWN]
        self.code = [image for image in self.readable if image.role is Role.CODE and image.user_groups]
        # With a line in any function. Most libraries have none, and most rules then have nothing to look at.
        self.lined_code = [image for image in self.code if image.level is not Level.NONE]
        self._facts: dict[object, Any] = {}

    def once(self, work_out: "Callable[[Subject], _Fact]") -> _Fact:
        """A fact that several rules need, worked out for whichever asks first."""
        if work_out not in self._facts:
            self._facts[work_out] = work_out(self)
        fact: _Fact = self._facts[work_out]
        return fact

    def name_of(self, image: DeviceImage, groups: Groups = ()) -> str:
        """Such as `the sm_80 cubin of a.cu`. With `groups`, the other sources of a linked image are left out."""
        sources = image.content.sources
        if groups:
            sources = tuple(source for group in groups for source in possible_sources(image, group))
        kind = f"{image.arch} {image.format}" if image.arch else f"{image.format} image"
        short = self.once(_short_names)
        names = listed(short.get(source) or FilePath(source) for source in sources)
        return sentence("the {} of {}", kind, names) if sources else f"the {kind}"

    def allows(self, level: Level) -> bool:
        """Whether the policy does, leaving its overrides aside."""
        return self._floor <= level <= self._ceiling


def _short_names(subject: Subject) -> dict[str, str]:
    unplaced = {
        name: sentence("{} (of several; -p finds its folder)", FilePath(name))
        for name in ambiguous_base_names(subject.images)
    }
    return {source: FilePath(name) for source, name in short_names(subject.images).items()} | unplaced


class Hit(NamedTuple):
    """A rule firing once. Hits with the same message and advice become one finding.

    `message` holds no text from the binary. It may use {targets}, {functions}, {images}, {sources}, {parts} and
    {bytes}, which stand for the whole finding, {has} and {is} for their verb, and the first hit's {example}.
    """

    image: DeviceImage | None
    message: str
    seen: str
    advice: Advice
    groups: Groups = ()
    severity: Severity | None = None  # where it is not the rule's own
    bound: Level | None = None  # the floor or ceiling that was broken
    example: str = ""
    members: tuple[str, ...] = ()  # of a hit without an image; the judge fills this in
    source: str = ""  # of a hit that is about one source file
    hinders: "Use | None" = None  # where it is not what the rule hinders


class Topic(Enum):
    LOSS = auto()  # of the rules with this topic, only the first that fits an image fires
    LEVEL = auto()
    ROUTINE = auto()  # true of most debug builds, so one line is enough
    INPUT = auto()  # about what could not be read, so an unknown image leaves no doubt
    OTHER = auto()


class Use(Flag):
    """What people want debug info for."""

    NOTHING = 0
    PROFILE = auto()
    BREAKPOINTS = auto()
    VARIABLES = auto()
    DEBUGGER = BREAKPOINTS | VARIABLES
    ALL = PROFILE | DEBUGGER


def by_the_judge(subject: Subject) -> Iterable[Hit]:
    """In place of a check that needs the policy."""
    return ()


def no_doubt(image: DeviceImage, subject: Subject) -> str | None:
    return None


class Rule(NamedTuple):
    id: str
    severity: Severity
    topic: Topic
    summary: str
    explanation: str  # true of every producer; each adds its own paragraphs in toolchains/
    check: Callable[[Subject], Iterable[Hit]] = by_the_judge
    doubt: Callable[[DeviceImage, Subject], str | None] = no_doubt  # why a `code` image cannot be decided
    hinders: Use | None = None  # what may fail where it fires, although the level would allow it
    names_functions: bool = False  # it is about some functions of an image, so a report lists them

    @property
    def hindered(self) -> Use:
        """The other topics only explain a level. A rule of this one is taken to hinder all, unless it says less."""
        if self.hinders is not None:
            return self.hinders
        return Use.ALL if self.topic is Topic.OTHER else Use.NOTHING


class Ruling(NamedTuple):
    """A hit once the policy has had its say."""

    rule: Rule
    hit: Hit
    severity: Severity
    exempt: str | None = None

    def with_advice(self, given: Advice) -> "Ruling":
        return self if given is self.hit.advice else self._replace(hit=self.hit._replace(advice=given))
