"""Recognises a saved JSON report by its content, and parses it."""

import re
from typing import Any

from ...parsers.binary.files import open_regular, text_encoding
from ...parsers.errors import ReadError
from ...parsers.limits import Limits
from ...parsers.sentences import FilePath, ForeignText, sentence
from ..errors import UsageError
from ..inputs.files import InputFile

Json = dict[str, Any]

_SCHEMA = 1
_HEAD = 4096
_LARGEST = 1 << 30  # Parsing takes several times the document's size in memory.
_OUR_START = r'\s*\{\s*"schema"\s*:\s*\d+\s*,\s*"version"'
_FENCE = r"(?m)^[ \t]*(?:```|~~~).*\n"
_OUR_KEY = '"missing_libraries"'  # This tells a report whose keys another tool has sorted.


def is_json_object(file: InputFile) -> bool:
    """Return whether the file starts like a JSON object."""
    return _head(file).lstrip().startswith("{")


def refuse_fenced_report(file: InputFile) -> None:
    """Raise `UsageError` if the file is Markdown with a report in a code fence, as when it is copied from a ticket."""
    head = _head(file)
    if "\0" not in head and re.search(_FENCE + _OUR_START, head):
        raise refusal(
            file, "has a saved report inside a Markdown code fence; keep only the JSON between the fence's lines"
        )


def is_report(file: InputFile) -> bool:
    """Return whether the file looks like a document that debugaudit wrote. Other JSON may hold device code."""
    if not (head := _head(file)).lstrip().startswith("{"):
        return False
    if re.match(_OUR_START, head):
        return True
    spellings = (re.escape(_OUR_KEY.encode(encoding)) for encoding in ("ascii", "utf-16-le", "utf-16-be"))
    return any(re.search(spelling, open_regular(file.path)) for spelling in spellings)


def parsed(file: InputFile, limits: Limits) -> Json:
    """Return the report of an audit that the file holds. Raise `UsageError` if it holds anything else."""
    import json

    if file.size > (most := limits.unpacked or _LARGEST):
        raise refusal(file, f"is a report of more than {most:,} bytes; --max-unpacked raises that limit")
    try:
        document: Json = json.loads(bytes(open_regular(file.path)))  # This also knows UTF-16 and byte order marks.
    except (ValueError, RecursionError, ReadError) as error:
        raise malformed(file, ForeignText(error)) from None
    if "schema" not in document:
        raise malformed(file, "it lacks the key 'schema'")
    if type(schema := document["schema"]) is not int or schema < _SCHEMA:
        raise malformed(file, "its key 'schema' is not the number of a schema")
    if schema > _SCHEMA:
        raise refusal(file, f"is a report of schema {schema}, which needs a newer debugaudit")
    if "version" in document and "files" not in document:
        raise refusal(file, "is not the report of an audit; those of compare, where and extract cannot be read back")
    return document


def refusal(file: InputFile, predicate: str) -> UsageError:
    """Return the error that says why a saved report cannot be used."""
    return UsageError(sentence("{} {}", FilePath(file.shown), predicate))


def malformed(file: InputFile, reason: str) -> UsageError:
    """Return the error for a document that does not follow the schema."""
    return refusal(file, sentence("is not a debugaudit report: {}", reason))


def _head(file: InputFile) -> str:
    try:
        head = b"" if file.problem else bytes(open_regular(file.path)[:_HEAD])
    except ReadError:
        return ""
    return head.decode(text_encoding(head), "ignore")
