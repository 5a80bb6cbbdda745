"""Reads the inputs and describes their images. Every command starts here."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ...parsers.errors import ProblemKind, ReadError
from ...parsers.limits import Limits
from ...parsers.model import LLVM_IR, Format, Host, Level, ReadOptions
from ...parsers.read import LabelFilter, PayloadContents, PayloadReader
from ...parsers.sentences import FilePath, as_path, join, sentence
from ...parsers.unpack.kinds import Kind
from ...parsers.unpack.loader import Loader
from ...parsers.unpack.payload import Payload
from ..inputs.files import InputFile, Inputs
from ..model.image import DeviceImage, LlvmCheck, Role
from ..model.report import Status
from .device_image import make_device_image
from .scheduler import Progress, SpoolKeeper, read_files

# This maps a file's name and one of its members to a key. The policy treats names with equal keys alike.
PolicyKey = Callable[[str, Sequence[str]], Hashable]


class ScanOptions(NamedTuple):
    """The options for reading the inputs."""

    read_options: ReadOptions = ReadOptions()
    limits: Limits = Limits()
    jobs: int = 1
    progress: Progress | None = None
    skips: LabelFilter | None = None
    keep_spools: SpoolKeeper | None = None

    def for_verdict(self) -> "ScanOptions":
        """Return options under which reading finds all the damage that `--no-shortcuts` would."""
        return self._replace(read_options=self.read_options._replace(decides=True))


class ScannedFile(NamedTuple):
    """One input file with the images that were read from it, before any rule is applied."""

    file: InputFile
    status: Status
    description: str
    images: list[DeviceImage]
    payloads: list[Payload]
    """The payload of each image, in the order of `images`."""
    hosts: list[tuple[tuple[str, ...], Host]]
    """Each host binary, preceded by the names of the zip or tar members that lead to it."""
    problem: str | None = None
    answers: Sequence[object] = ()
    """What `ReadOptions.visitor` returned for each image."""
    has_links: bool = False
    """Whether the file or one of its members has further names."""

    @property
    def troubles(self) -> list[str]:
        """One message for each part of the file that could not be read."""
        return list(troubles_of(self.file.shown, self.problem, self.images))


def troubles_of(path: str, problem: str | None, images: Iterable[DeviceImage]) -> Iterator[str]:
    """Yield a message for each part that could not be read. It names the file, the location and the problem."""
    if problem:
        yield sentence("{} {}", as_path(path), problem)
    for image in images:
        if found := image.damage:
            yield join(": ", filter(None, ("" if image.members else FilePath(path), image.location, found.reason)))


def scan_inputs(
    inputs: Inputs, scan_options: ScanOptions, policy_key: PolicyKey | None = None
) -> Iterator[ScannedFile]:
    """Read the inputs, and yield a `ScannedFile` for each.

    A file that the user did not name and that has no device code is only counted in `inputs.skipped`. A file with
    several names is yielded once for each distinct `policy_key` among them.
    """
    number = 1
    excludes = inputs.exclusion.excludes_member if inputs.exclusion.globs else None
    new_reader = partial(PayloadReader, scan_options.limits, scan_options.read_options, scan_options.skips, excludes)
    files = read_files(inputs.files, new_reader, scan_options.jobs, scan_options.progress, scan_options.keep_spools)
    for file, read in files:
        if any(payload.is_excluded for payload in read.links):
            from .excluded_members import without_excluded

            read = without_excluded(file, read, inputs)
        for name, contents in _under_each_name(file, read, policy_key):
            scanned = _scan_file(name, contents, number, inputs.skipped if name.path == file.path else Counter())
            if scanned:
                number += 1
                scanned = _with_lto_only_lines(scanned, scan_options)
                yield _with_llvm_checks(scanned, scan_options.limits) if scan_options.read_options.deep else scanned


def _under_each_name(
    file: InputFile, contents: PayloadContents, policy_key: PolicyKey | None
) -> Iterable[tuple[InputFile, PayloadContents]]:
    if not (policy_key and contents.links):
        return ((name, contents) for name in _distinct_names(file, contents, (), policy_key))
    from .member_links import LinkedNames

    linked = LinkedNames(contents)
    names = _distinct_names(file, contents, (new for _, new in linked.pairs), policy_key)
    return ((name, linked.contents(partial(policy_key, name.shown))) for name in names)


def _distinct_names(
    file: InputFile, contents: PayloadContents, linked: Iterable[tuple[str, ...]], policy_key: PolicyKey | None
) -> Iterable[InputFile]:
    """Return one name of the file for each way in which the policy treats its names."""
    if not file.other_names:
        return [file]
    members = dict.fromkeys([(), *(found.payload.members for found in contents.images), *linked])
    first: dict[Hashable, InputFile] = {}
    for name in (file, *file.other_names):
        key = tuple(policy_key(name.shown, member) for member in members) if policy_key else None
        alike = first.get(key, name)
        first[key] = alike._replace(arguments=alike.arguments | name.arguments)
    return first.values()


def _scan_file(file: InputFile, contents: PayloadContents, number: int, skipped: Counter[str]) -> ScannedFile | None:
    """Describe one file, or count it in `skipped` and return None if it does not belong in the report."""
    payloads = [found.payload for found in contents.images]
    whole = next((payload.problem for payload in payloads if not payload.source.spans and not payload.depth), None)
    if whole and whole.kind is ProblemKind.UNREADABLE and len(payloads) == 1:
        return ScannedFile(
            file=file, status=Status.UNREADABLE, description="", images=[], payloads=[], hosts=[], problem=whole.reason
        )
    hosts, companions = [], 0
    for payload, host in contents.hosts:
        if host.external_code and not host.external_code.kpack and (payload.packaged or not file.named):
            companions += 1
        else:
            hosts.append((payload.members[: payload.packaged], host))
    if companions:
        skipped["debug companion"] += companions
    if contents.kind and contents.kind.row.is_source and not file.named:
        payloads = []
    is_relevant = payloads or any(host.external_code or host.offload_kernels for _, host in hosts)
    if not is_relevant and not file.named:
        if not companions:
            skipped["host-only file" if contents.hosts else "other file"] += 1
        return None
    if file.named and (problem := _unrecognized(file, contents.kind, payloads)):
        return ScannedFile(
            file=file, status=Status.UNRECOGNIZED, description="", images=[], payloads=[], hosts=[], problem=problem
        )
    images = make_device_image(contents.images, file.shown, number)
    if any(image.damage for image in images):
        status = Status.DAMAGED
    else:
        status = Status.OK if images or any(host.external_code for _, host in hosts) else Status.NO_DEVICE_CODE
    answers = [found.answer for found in contents.images]
    return ScannedFile(
        file=file,
        status=status,
        description=_description(contents, images),
        images=images,
        payloads=payloads,
        hosts=hosts,
        answers=answers,
        has_links=bool(file.other_names or contents.links),
    )


def _unrecognized(file: InputFile, kind: Kind | None, payloads: list[Payload]) -> str | None:
    """Return the problem if the file is of no known kind. Naming such a file is an error, even without a policy."""
    unknown = "is not a binary, archive or device image of any known kind"
    if kind is Kind.OTHER and not file.size:
        return "is empty"
    if kind is Kind.OTHER and len(payloads) == 1 and not payloads[0].label and (problem := payloads[0].problem):
        return sentence("{}: {}; {}", unknown, problem.reason, problem.remedy) if problem.remedy else None
    return unknown if not payloads and kind in (Kind.OTHER, Kind.SCRIPT) else None


def _description(contents: PayloadContents, images: list[DeviceImage]) -> str:
    if own := [host for payload, host in contents.hosts if not payload.members]:
        return own[0].description
    if len(images) == 1 and not images[0].location_in_member and not images[0].members:
        if images[0].format is not Format.UNKNOWN:
            return f"{images[0].format} image"
        if contents.kind is Kind.DEVICE_RUN:
            return ""
    return contents.kind.row.description if contents.kind else ""


def _with_lto_only_lines(scanned: ScannedFile, scan_options: ScanOptions) -> ScannedFile:
    if not any(image.role is Role.PRELINK for image in scanned.images):
        return scanned
    from .lto_without_lines import with_lto_only_lines

    return scanned._replace(
        images=with_lto_only_lines(scanned.images, scanned.payloads, scan_options.limits, scan_options.read_options)
    )


def _with_llvm_checks(scanned: ScannedFile, limits: Limits) -> ScannedFile:
    loader = Loader(limits)
    for index, (image, payload) in enumerate(zip(scanned.images, scanned.payloads, strict=True)):
        is_checked = image.details.statistics is not None  # The images that `--arch` leaves out are not.
        if is_checked and image.format in LLVM_IR and image.level > Level.NONE:
            from .llvm_verifier import check

            try:
                answer = check(loader.load(payload.source), is_text=image.format is Format.LLVM_TEXT)
            except ReadError as error:
                answer = LlvmCheck(None, error.message)
            scanned.images[index] = image._replace(llvm_check=answer)
    return scanned
