"""Groups like hits into findings, so that 3,000 images with one fault read as one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

from ...parsers.sentences import FilePath, join, replaced, sentence
from ..model import kernels
from ..model.debug_size import debug_size_of
from ..model.report import Finding, Severity
from ..model.selection import Selector
from ..rules import RULES
from ..rules.rule import Hit, Ruling
from ..toolchains.advice import SOURCES
from ..wording import counted, listed, natural_order

_MOST_SEEN, _MOST_SOURCES = 10, 20
_SEVERITIES, _RULE_IDS = list(Severity), list(RULES)


def group_findings(path: str, rulings: Iterable[Ruling]) -> tuple[Finding, ...]:
    """Those of one file."""
    return findings_across([(path, rulings)], names_files=False)


def findings_across(files: Iterable[tuple[str, Iterable[Ruling]]], names_files: bool = True) -> tuple[Finding, ...]:
    """Those of several files, each given with its path."""
    alike: dict[object, list[tuple[str, Ruling]]] = {}
    for path, rulings in files:
        for ruling in rulings:
            rule, hit, severity, exempt = ruling
            key = (rule.id, severity, exempt, hit.message, hit.advice.cause, hit.advice.fix, hit.advice.flags)
            alike.setdefault(key, []).append((path, ruling))
    findings = (_finding(group, names_files) for group in alike.values())
    return tuple(sorted(findings, key=lambda f: (f.exempt is not None, importance(f.rule, f.severity))))


def importance(rule_id: str, severity: Severity) -> tuple[int, int]:
    """Lower is more important."""
    return _SEVERITIES.index(severity), _RULE_IDS.index(rule_id)


def _finding(group: Sequence[tuple[str, Ruling]], names_files: bool) -> Finding:
    rule, first, severity, exempt = group[0][1]
    hits = [ruling.hit for _, ruling in group]
    places: dict[tuple[str, tuple[str, ...]], dict[str, None]] = {}
    for path, hit in _each_source_first(group):
        members = hit.image.members if hit.image else hit.members
        is_digest = hit.image and hit.image.cached and hit.image.content.groups  # a name that would tell nothing
        places.setdefault((path if names_files and not is_digest else "", members), {})[hit.seen] = None
    paths = {path for path, _ in group}
    paste = tuple(dict.fromkeys(line for hit in hits for line in hit.advice.paste))
    fix = first.advice.fix
    if first.advice.source:
        fix = replaced(fix, SOURCES, listed((FilePath(hit.advice.source) for hit in hits), most=_MOST_SOURCES))
    return Finding(
        rule.id,
        severity,
        _message(first, hits, len(paths)),
        _seen({_joined(path, *members): list(seen) for (path, members), seen in places.items()}),
        first.advice.cause,
        join("\n", filter(None, (fix, *paste))),
        () if first.advice.drop else first.advice.flags,
        images=tuple(dict.fromkeys(hit.image.id for hit in hits if hit.image)),
        kernels=tuple(sorted(set().union(*(group.names for hit in hits for group in hit.groups)))),
        exempt=exempt,
        members=tuple(dict.fromkeys(_joined(*members) for _, members in places if members)),
        suggested_exemption=_way_out(group) if first.advice.exempt else None,
        paste=paste,
        build_files=first.advice.files,
    )


def _each_source_first(group: Sequence[tuple[str, Ruling]]) -> Iterator[tuple[str, Hit]]:
    """A source has a hit for every target and format, which would crowd the other sources out."""
    by_source: dict[object, list[tuple[str, Hit]]] = {}
    for path, (_, hit, _, _) in group:
        by_source.setdefault((path, hit.image and (hit.image.members, hit.image.content.sources)), []).append(
            (path, hit)
        )
    return (item for turn in zip_longest(*by_source.values()) for item in turn if item)


def _way_out(group: Sequence[tuple[str, Ruling]]) -> Selector:
    from .suggested_exemption import way_out

    return way_out([(path, ruling.hit) for path, ruling in group])


def _joined(*names: str) -> str:
    return join("!", map(FilePath, filter(None, names)))


def _seen(by_place: dict[str, list[str]]) -> tuple[str, ...]:
    """Every file or member is named once before any is named twice."""
    lines = [[sentence("{}: {}", place, text) if place else text for text in seen] for place, seen in by_place.items()]
    shown = tuple(islice((line for turn in zip_longest(*lines) for line in turn if line), _MOST_SEEN))
    rest = sum(map(len, lines)) - len(shown)
    return (*shown, f"and {rest:,} more like these") if rest else shown


def _message(first: Hit, hits: Sequence[Hit], files: int) -> str:
    template = first.message
    images = list({hit.image.id: hit.image for hit in hits if hit.image}.values())
    targets = sorted({image.target for image in images}, key=natural_order)
    names_functions = "{functions}" in template
    functions = len(kernels.distinct((hit.image, hit.groups) for hit in hits if hit.image and names_functions))
    noun = "kernel" if all(group.kernel for hit in hits for group in hit.groups) else "function"
    count = len(targets) if "{targets}" in template else functions if names_functions else len(images)
    sources = len({hit.source for hit in hits if hit.source})
    count = sources if "{sources}" in template else count
    message = sentence(
        template,
        **{
            "targets": listed(targets) if len(targets) <= 3 else counted(len(targets), "target"),
            "functions": counted(functions, noun),
            "images": counted(len(images), "image") + (f" in {files:,} files" if 1 < files < len(images) else ""),
            "sources": counted(sources, "source file"),
            "parts": counted(len(images), "part"),
            "bytes": debug_size_of(images),
            "example": first.example,
            "has": "has" if count == 1 else "have",
            "is": "is" if count == 1 else "are",
        },
    )
    return sentence("{} (in {:,} files)", message, files) if files > 1 and "{images}" not in template else message
