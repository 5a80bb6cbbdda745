"""Turns the advice of single rules, which see one image each, into advice that can be followed as a whole."""

from collections.abc import Sequence

from ...parsers.sentences import sentence
from ..model.report import Severity
from ..policy.policy import Policy
from ..rules import opaque_image
from ..rules.rule import Ruling, Topic
from ..toolchains.advice import Advice, Exempt
from .direction import aimed, direction_of

_Files = Sequence[tuple[str, Sequence[Ruling]]]  # each path, with its rulings


def followable(files: _Files, policy: Policy, is_blocked: bool) -> _Files:
    """`is_blocked` says that the gate failed or is undecided."""
    if policy.is_gate:
        files = [(path, [_aimed(path, ruling, policy) for ruling in rulings]) for path, rulings in files]
    direction = direction_of((ruling for _, rulings in files for ruling in rulings), policy.general)
    return [(path, [_finished(direction.kept(r), is_blocked) for r in rulings]) for path, rulings in files]


def _aimed(path: str, ruling: Ruling, policy: Policy) -> Ruling:
    hit, terms = ruling.hit, policy.general
    if policy.overrides and hit.image:  # the judge has divided the hit, so that one set of terms applies
        terms = policy.terms_by_part(policy.names_of(path, hit.image.members), hit.image, hit.groups)[0][0]
    return ruling.with_advice(aimed(ruling, terms))


def _finished(ruling: Ruling, is_blocked: bool) -> Ruling:
    rule, hit, severity, exempt = ruling
    given = hit.advice
    needs_a_compile = given.raises_to or given.lowers_to or (rule.topic is Topic.ROUTINE and not given.is_withdrawn)
    if hit.image and hit.image.is_prebuilt and needs_a_compile:
        given = _for_prebuilt(given, says_how=severity is Severity.ERROR or hit.image.compiler is not None)
    stands_in_the_way = is_blocked and not exempt and (severity is Severity.ERROR or rule is opaque_image.RULE)
    return ruling.with_advice(given._replace(exempt=None) if given.exempt and not stands_in_the_way else given)


def _for_prebuilt(given: Advice, says_how: bool) -> Advice:
    cause = "it is a prebuilt image, stored as data: no flag that compiles this file reaches it"
    how = sentence(". Where it is generated, {}", given.fix) if says_how else ""
    return Advice(cause, sentence("regenerate or exempt it{}", how), exempt=Exempt.SECTION)
