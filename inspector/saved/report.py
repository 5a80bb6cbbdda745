"""Turns a saved JSON report back into the scanned files that it was made from. Audits and `compare` share this."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...parsers.limits import Limits
from ...parsers.model import Level
from ...parsers.privacy import Sentence
from ...parsers.sentences import FilePath, FolderPath
from ...parsers.unpack.payload import ByteSource, Payload
from ..inputs.files import InputFile
from ..model.basis import FileBasis, Omission
from ..model.image import DeviceImage
from ..model.report import Severity, Status, Verdict
from ..model.supplier import Supplier
from ..scan.scan import ScannedFile
from .document import Json, malformed, parsed
from .facts import Input
from .images import ImageReader
from .records import Malformed, RecordReader

_SKIPPED = {"host_only_files": "host-only file", "other_files": "other file", "debug_companions": "debug companion"}


class SavedFinding(NamedTuple):
    """A finding as the report states it."""

    path: str
    rule: str
    severity: Severity
    message: Sentence
    fix: Sentence


class SavedPolicy(NamedTuple):
    """The flags that would give the policy of a report, if it had no exemption and no override."""

    require: Level | None
    max: Level | None
    fail_on: tuple[str, ...]
    allow_empty: bool


class SavedReport(NamedTuple):
    """The content of a saved report."""

    file: InputFile
    version: str
    verdict: Verdict | None
    summary: Sentence
    policy: SavedPolicy | None
    """The policy, or None if flags alone cannot repeat it."""
    inputs: tuple[str, ...]
    files: list[ScannedFile]
    findings: list[SavedFinding]
    skipped: Counter[str]
    missing_libraries: list[str]
    omissions: frozenset[Omission]
    suppliers: dict[tuple[str, tuple[str, ...]], Supplier]
    """Who built the programs that are not the user's, by the path and the members that lead to each."""


def load(file: InputFile, limits: Limits) -> SavedReport:
    """Return the report that a file holds, or raise `UsageError` with the reason why it cannot be used."""
    try:
        return _Loader(file, parsed(file, limits)).report()
    except Malformed as error:
        raise malformed(file, str(error)) from None


class _Loader:
    def __init__(self, file: InputFile, document: Json) -> None:
        self._file, self._document = file, document
        self._records = RecordReader()
        self._key = self._records.key
        self._suppliers: dict[tuple[str, tuple[str, ...]], Supplier] = {}
        self._named_files: set[str] = set()
        self._files: Sequence[Json] = self._key(tuple[Json, ...], document, "files")
        self._facts: Json | None = self._key(dict, document, "facts", None)
        self._images = ImageReader(self._records, self._key(tuple[Json, ...], self._facts or {}, "shared", ()))

    def report(self) -> SavedReport:
        key, document, facts = self._key, self._document, self._facts
        inputs: tuple[str, ...]
        if facts is None:
            inputs = (FilePath(self._file.shown),)
            files = [self._scanned(file, FileBasis((0,)), None) for file in self._files]
            counts = key(dict, document, "skipped", {})
            skipped = [(kind, key(int, counts, name)) for name, kind in _SKIPPED.items() if name in counts]
        else:
            named = key(tuple[Input, ...], facts, "inputs")
            inputs = tuple((FolderPath if is_folder else FilePath)(path) for path, is_folder in named)
            self._named_files = {path for path, is_folder in named if not is_folder}
            files = list(self._files_with_facts(facts))
            skipped = key(tuple[tuple[str, int], ...], facts, "skipped")
        ids = [image.id for file in files for image in file.images]
        if len(set(ids)) < len(ids) or not inputs:
            raise Malformed("two images have one id" if inputs else "it names no input")
        version = key(str, document, "version", "")
        return SavedReport(
            file=self._file,
            version=version if re.fullmatch(r"[\w.+]{1,30}", version) else "",
            verdict=key(Verdict | None, document, "verdict", None),
            summary=key(Sentence, document, "summary", ""),
            policy=self._policy(key(dict, document, "policy", {})),
            inputs=inputs,
            files=files,
            findings=[finding for file in self._files for finding in self._findings(file)],
            skipped=Counter(dict(skipped)),
            missing_libraries=list(key(tuple[str, ...], document, "missing_libraries", ())),
            omissions=frozenset(self._omissions(files)),
            suppliers=self._suppliers,
        )

    def _files_with_facts(self, facts: Json) -> Iterator[ScannedFile]:
        known = self._key(tuple[Json, ...], facts, "files")
        images = [self._key(tuple[Json, ...], file, "images") for file in known]
        if list(map(len, images)) != [len(self._key(list, file, "images")) for file in self._files]:
            raise Malformed("files or images were added or removed after it was saved")
        for file, own, of_images in zip(self._files, known, images, strict=True):
            basis = self._records.read(FileBasis, {name: value for name, value in own.items() if name != "images"})
            yield self._scanned(file, basis, of_images)

    def _scanned(self, saved: Json, basis: FileBasis, facts: Sequence[Json] | None) -> ScannedFile:
        path, status = self._key(str, saved, "path"), self._key(Status, saved, "status")
        images = self._images.images(saved, facts)
        problem = self._key(Sentence | None, saved, "problem", None)
        if status not in (Status.OK, Status.NO_DEVICE_CODE) and not any(image.damage for image in images):
            problem = problem or f"was {status} when the report was saved"
        self._suppliers |= {(path, members): supplier for members, supplier in basis.supplied}
        size, named = self._key(int, saved, "size", 0), facts is None or path in self._named_files
        return ScannedFile(
            file=InputFile(path=self._file.path, shown=path, size=size, named=named, arguments=set(basis.arguments)),
            status=status,
            description=self._key(str, saved, "description", ""),
            images=images,
            payloads=[Payload(ByteSource(""), members=image.members, packaged=image.packaged) for image in images],
            hosts=[(members, host) for members, host in basis.hosts],
            problem=problem,
        )

    def _policy(self, saved: Json) -> SavedPolicy | None:
        if not saved or saved.get("exemptions") or saved.get("overrides"):
            return None
        return self._records.read(SavedPolicy, {name: saved[name] for name in SavedPolicy._fields if name in saved})

    def _findings(self, file: Json) -> Iterator[SavedFinding]:
        for saved in self._key(tuple[Json, ...], file, "findings", ()):
            fields = {name: saved[name] for name in SavedFinding._fields if name in saved}
            yield self._records.read(SavedFinding, fields | {"path": file["path"]})

    def _omissions(self, files: Sequence[ScannedFile]) -> Iterator[Omission]:
        if any("functions" not in image for file in self._files for image in file["images"]):
            yield Omission.FUNCTIONS
        if any(self._key(int, file, "left_out", 0) for file in self._files):
            yield Omission.FILTERED
        if self._facts is None:
            yield Omission.EARLIER_RELEASE
            yield from _signs_of_redaction(files)
            return
        for word in self._key(tuple[str, ...], self._facts, "omissions"):
            yield Omission(word) if word in list(Omission) else Omission.LATER_RELEASE
        if self._records.saw_unknown_field:
            yield Omission.LATER_RELEASE


def _signs_of_redaction(files: Sequence[ScannedFile]) -> Iterator[Omission]:
    """Yield what a report that does not say so may have lost. A redacted one has no path with a folder."""
    images: list[DeviceImage] = [image for file in files for image in file.images]
    paths = [*(file.file.shown for file in files), *(p for i in images for p in (*i.members, *i.content.sources))]
    if not any("/" in path or "\\" in path for path in paths):
        yield Omission.PATHS
    if any(re.match(r"file-[0-9a-f]{10}\b", path) for path in paths):
        yield Omission.NAMES
