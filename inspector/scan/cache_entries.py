"""Recognises the file names in a JIT's cache. This affects the wording of a report, and never a verdict."""

import re

# The entry or its folder is named by a digest, in hex, base32 or base64.
_DIGEST = r"[0-9a-f]{32}|[A-Za-z2-7]{51}|(?:^|/)(?=[\w-]*[A-Z])(?=[\w-]*\d)[\w-]{43}/"
_SHORT_DIGEST = r"_(?=[a-f]*\d)[0-9a-f]{7}[./]|/[0-9a-f]{12,16}$"
_DATABASE_VALUE = r"^\d+/[a-z]+$"  # A value in a database is named by its row and its column.


def is_cache_entry(path: str) -> bool:
    """Return whether the path looks like that of an entry in a JIT's cache."""
    folder_and_name = "/".join(path.replace("\\", "/").split("/")[-2:])
    return bool(re.search(f"{_DIGEST}|{_SHORT_DIGEST}|{_DATABASE_VALUE}", folder_and_name))
